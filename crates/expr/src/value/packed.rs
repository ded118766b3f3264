//! Turns JSON into values within a bound on memory. In a large document, small objects stay text until they are read.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::{Key, Value};
use crate::error::{Error, Result};
use crate::json::{Document, Json, Shape};
use crate::limits::{MAX_RESULT_BYTES, Meter};

/// A document whose values fit in this is unpacked whole, which makes reading it cheapest.
const UNPACKED_BYTES: usize = 8 << 20;
/// Reading a field of a packed object is a scan of its text.
const LONGEST_PACKED: usize = 16 << 10;

/// What the allocator takes for each thing, about.
const SLOT_BYTES: usize = size_of::<Value>();
const SHARED_BYTES: usize = 80;
const MAP_BYTES: usize = 450;
const ENTRY_BYTES: usize = 140;

/// A JSON object that is still text.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    pub document: &'a Arc<String>,
    pub json: Json<'a>,
}

/// The value, and the bytes that it takes.
pub fn read(document: &Document, meter: &mut Meter) -> Result<(Value, usize)> {
    let attempt = |packs, room, meter: &mut Meter| {
        let mut reader = Reader { document: &document.0, packs, room, bytes: 0, scanned: 0 };
        let value = reader.value(document.root());
        meter.scan(reader.scanned).map(|()| (reader.bytes <= room).then_some((value, reader.bytes)))
    };
    match attempt(false, UNPACKED_BYTES, meter)? {
        Some(read) => Ok(read),
        None => attempt(true, MAX_RESULT_BYTES, meter)?.ok_or(Error::ResultTooLarge),
    }
}

impl<'a> Packed<'a> {
    pub fn field(self, name: &str, meter: &mut Meter) -> Result<Option<Value>> {
        meter.scan(self.json.0.len())?;
        let mut reader = self.reader();
        let value = self.json.field(name).map(|field| reader.value(field));
        meter.scan(reader.scanned)?;
        meter.unpack(reader.bytes)?;
        Ok(value)
    }

    pub fn entries(self) -> BTreeMap<Key, Value> {
        self.reader().entries(self.json)
    }

    fn reader(self) -> Reader<'a> {
        Reader { document: self.document, packs: true, room: usize::MAX, bytes: 0, scanned: 0 }
    }
}

/// Once `bytes` exceeds `room` it reads no further, and what it gives is of no use.
struct Reader<'a> {
    document: &'a Arc<String>,
    packs: bool,
    room: usize,
    bytes: usize,
    scanned: usize,
}

impl Reader<'_> {
    fn value(&mut self, json: Json<'_>) -> Value {
        self.scanned += json.0.len();
        match json.shape() {
            Shape::Null => Value::Nil,
            Shape::Bool(flag) => Value::Bool(flag),
            Shape::Number(number) => Value::Float(number),
            Shape::Text(text) => {
                self.bytes += SHARED_BYTES + text.len();
                text.into_owned().into()
            }
            Shape::Array => {
                self.bytes += SHARED_BYTES;
                let items = json.parts().map_while(|item| self.take(SLOT_BYTES).then(|| self.value(item)));
                let mut items: Vec<_> = items.collect();
                items.shrink_to_fit();
                items.into_iter().collect()
            }
            Shape::Object if self.packs && json.0.len() <= LONGEST_PACKED => Value::Packed {
                document: self.document.clone(),
                start: (json.0.as_ptr().addr() - self.document.as_ptr().addr()) as u32,
                length: json.0.len() as u16,
                depth: json.depth() as u8,
            },
            Shape::Object => self.entries(json).into(),
        }
    }

    fn entries(&mut self, object: Json<'_>) -> BTreeMap<Key, Value> {
        self.bytes += MAP_BYTES;
        let mut entries = BTreeMap::new();
        entries.extend(object.pairs().map_while(|(name, field)| {
            self.take(ENTRY_BYTES + name.len()).then(|| (Key::Text(Rc::new(name.into_owned())), self.value(field)))
        }));
        entries
    }

    fn take(&mut self, bytes: usize) -> bool {
        self.bytes += bytes;
        self.bytes <= self.room
    }
}
