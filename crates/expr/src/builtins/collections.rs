//! Functions on arrays and maps that take no predicate.

use std::cmp::Ordering;

use super::numbers::int;
use super::{Builtin, LIKE_FIRST, Parameter as P, Returns, builtin};
use crate::error::{Error, Result};
use crate::eval::operators::{among, order};
use crate::eval::{Context, access};
use crate::limits::Meter;
use crate::syntax::Operator;
use crate::value::{Type, Value};

const ELEMENT: Returns = Returns::Derived(|types| Ok(types[0].element()));

pub const FUNCTIONS: &[Builtin] = &[
    builtin("len", &[P::Sized], Returns::Int, len).constant_cost(),
    builtin("first", &[P::List], ELEMENT, |args, context| Ok(end(&args[0], 0, &mut context.meter))).constant_cost(),
    builtin("last", &[P::List], ELEMENT, |args, context| Ok(end(&args[0], -1, &mut context.meter))).constant_cost(),
    builtin("get", &[P::Any, P::Any], Returns::Derived(element_type), |args, context| {
        context.meter.spend(args[1].weight())?;
        Ok(access::lookup(&args[0], &args[1], &mut context.meter)?.unwrap_or(Value::Nil))
    })
    .constant_cost(),
    builtin("take", &[P::List, P::Int], LIKE_FIRST, |args, _| {
        let count = usize::try_from(int(&args[1])?).map_err(|_| Error::Value("the count is negative".to_owned()))?;
        Ok(args[0].list()?.iter().take(count).cloned().collect())
    }),
    builtin("reverse", &[P::List], Returns::List, |args, _| Ok(args[0].list()?.iter().rev().cloned().collect())),
    builtin("uniq", &[P::List], Returns::List, uniq),
    builtin("concat", &[P::List], Returns::List, |args, context| {
        let lists = args.iter().map(Value::list).collect::<Result<Vec<_>>>()?;
        context.meter.allocate(lists.iter().map(|list| list.len()).sum())?;
        Ok(lists.into_iter().flatten().cloned().collect())
    })
    .last_repeated(),
    builtin("flatten", &[P::List], Returns::List, |args, context| {
        context.meter.allocate(args[0].weight())?;
        Ok(leaves(args[0].list()?).cloned().collect())
    }),
    builtin("sort", &[P::List, P::Text], Returns::List, |args, context| {
        sort_by_key(args[0].list()?, args[0].list()?, args.get(1), &mut context.meter)
    })
    .last_optional(1),
    builtin("keys", &[P::Map], Returns::List, |args, _| Ok(args[0].map()?.keys().map(Value::from).collect())),
    builtin("values", &[P::Map], Returns::List, |args, context| {
        pay_to_unpack(&args[0], &mut context.meter)?;
        Ok(args[0].map()?.values().cloned().collect())
    }),
    builtin("toPairs", &[P::Map], Returns::List, |args, context| {
        pay_to_unpack(&args[0], &mut context.meter)?;
        context.meter.allocate(args[0].map()?.len() * 4)?;
        Ok(args[0].map()?.iter().map(|(key, value)| Value::from_iter([key.into(), value.clone()])).collect())
    }),
    builtin("fromPairs", &[P::List], Returns::Any, |args, _| {
        let entries = args[0].list()?.iter().map(|pair| match pair.list()? {
            [key, value] => Ok((key.key()?, value.clone())),
            _ => Err(Error::Value("a pair has two elements".to_owned())),
        });
        entries.collect()
    }),
];

/// The type of `base[index]`, given those of the two.
pub fn element_type(types: &[Type]) -> Result<Type> {
    let (base, index) = (&types[0], &types[1]);
    match base {
        Type::Any => Ok(Type::Any),
        Type::Map if index.may_be(&Type::Text) => Ok(Type::Any),
        Type::List(_) if index.may_be(&Type::Int) => Ok(base.element()),
        _ => Err(Error::Type(format!("cannot index {base} with {index}"))),
    }
}

/// The values that are not arrays, at any depth, in order.
pub fn leaves(values: &[Value]) -> impl Iterator<Item = &Value> {
    let mut levels = vec![values.iter()];
    std::iter::from_fn(move || {
        loop {
            match levels.last_mut()?.next() {
                Some(Value::List(list)) => levels.push(list.items.iter()),
                Some(leaf) => return Some(leaf),
                None => _ = levels.pop(),
            }
        }
    })
}

fn len(args: &[Value], context: &mut Context) -> Result<Value> {
    match &args[0] {
        Value::Text(text) => context.meter.spend(args[0].weight()).map(|()| text.chars().count().into()),
        Value::Map(map) => Ok(map.items.len().into()),
        packed @ Value::Packed { .. } => {
            context.meter.spend(packed.weight())?;
            Ok(packed.map()?.len().into())
        }
        other => Ok(other.list()?.len().into()),
    }
}

fn end(list: &Value, index: i64, meter: &mut Meter) -> Value {
    access::fetch(list, &Value::Int(index), meter).unwrap_or(Value::Nil)
}

fn pay_to_unpack(map: &Value, meter: &mut Meter) -> Result<()> {
    map.packed().map_or(Ok(()), |packed| meter.allocate(packed.json.0.len()))
}

fn uniq(args: &[Value], context: &mut Context) -> Result<Value> {
    let mut distinct = Vec::new();
    for item in args[0].list()? {
        if !among(&distinct, item, &mut context.meter)? {
            distinct.push(item.clone());
        }
    }
    Ok(distinct.into_iter().collect())
}

/// Sorts `items` by `keys`, which are all numbers, all strings, all times or all durations. NaN counts as lowest.
pub fn sort_by_key(items: &[Value], keys: &[Value], direction: Option<&Value>, meter: &mut Meter) -> Result<Value> {
    let descending = match direction.map_or(Ok("asc"), Value::text)? {
        "asc" => false,
        "desc" => true,
        _ => return Err(Error::Value("the order must be \"asc\" or \"desc\"".to_owned())),
    };
    for pair in keys.windows(2) {
        meter.spend(pair[1].weight().saturating_mul(keys.len().ilog2() as usize))?;
        order(Operator::Less, &pair[0], &pair[1])?;
    }
    let mut entries: Vec<_> = keys.iter().zip(items).collect();
    entries
        .sort_by(|(left, _), (right, _)| if descending { total_order(right, left) } else { total_order(left, right) });
    Ok(entries.into_iter().map(|(_, item)| item.clone()).collect())
}

/// Numbers are all compared as floats, because a sort panics on an order that is not transitive.
fn total_order(left: &Value, right: &Value) -> Ordering {
    if matches!(left, Value::Int(_) | Value::Float(_))
        && let (Ok(left), Ok(right)) = (left.number(), right.number())
    {
        return left.partial_cmp(&right).unwrap_or_else(|| right.is_nan().cmp(&left.is_nan()));
    }
    order(Operator::Less, left, right).ok().flatten().unwrap_or(Ordering::Equal)
}
