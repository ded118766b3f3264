//! Fields, indexes and slices.

use crate::error::{Error, Result};
use crate::limits::Meter;
use crate::value::{Key, Value, print};

/// `base[index]`: a missing key gives nil, but an index past the end is an error.
pub fn fetch(base: &Value, index: &Value, meter: &mut Meter) -> Result<Value> {
    match (base, lookup(base, index, meter)?) {
        (_, Some(found)) => Ok(found),
        (Value::Map(_) | Value::Packed { .. }, None) => Ok(Value::Nil),
        (Value::List(list), None) => {
            Err(Error::Value(format!("index out of range: {} (array length is {})", index.int()?, list.items.len())))
        }
        _ if index.depth() > 0 => Err(index.is_not("an index")),
        _ => Err(Error::Value(format!("cannot fetch {} from {}", print::plain(index), base.type_of()))),
    }
}

/// A negative index counts from the end. The elements of a string are its bytes.
pub fn lookup(base: &Value, index: &Value, meter: &mut Meter) -> Result<Option<Value>> {
    if let Some(packed) = base.packed().filter(|_| !index.is_nil()) {
        return packed.field(index.text().map_err(|_| index.is_not("a string as key"))?, meter);
    }
    let position = |length: usize| Ok::<_, Error>(usize::try_from(from_start(index.int()?, length)).ok());
    Ok(match base {
        Value::List(list) => position(list.items.len())?.and_then(|at| list.items.get(at)).cloned(),
        Value::Text(text) => {
            position(text.len())?.and_then(|at| text.as_bytes().get(at)).map(|byte| Value::Int((*byte).into()))
        }
        Value::Map(map) => {
            let keyed_by_text = matches!(map.items.keys().next(), Some(Key::Text(_)));
            if keyed_by_text && !matches!(index, Value::Text(_) | Value::Nil) {
                return Err(index.is_not("a string as key"));
            }
            map.items.get(&index.key()?).cloned()
        }
        _ => None,
    })
}

/// Bounds outside the list or string are moved to its ends.
pub fn slice(base: &Value, from: i64, to: i64, meter: &mut Meter) -> Result<Value> {
    let range = |length: usize| {
        let clamp = |bound| from_start(bound, length).clamp(0, length as i64) as usize;
        clamp(from).min(clamp(to))..clamp(to)
    };
    if let Value::Text(text) = base {
        let bytes = &text.as_bytes()[range(text.len())];
        meter.allocate_text(bytes.len())?;
        return Ok(String::from_utf8_lossy(bytes).into_owned().into());
    }
    let items = base.list()?;
    let items = &items[range(items.len())];
    meter.allocate(items.len() + 1)?;
    Ok(items.iter().cloned().collect())
}

fn from_start(index: i64, length: usize) -> i64 {
    if index < 0 { index + length as i64 } else { index }
}
