//! What each operator does to its operands.

use std::cmp::Ordering;

use jiff::{SignedDuration, Zoned};

use super::{Context, access};
use crate::error::{Error, Result};
use crate::limits::Meter;
use crate::syntax::{Operator, Prefix};
use crate::value::Value::{self, Bool, Duration, Float, Int, List, Map, Named, Nil, Packed, Text, Time, Zone};

pub fn prefix(prefix: Prefix, operand: Value) -> Result<Value> {
    match (prefix, operand) {
        (Prefix::Not, operand) => Ok(Bool(!operand.bool()?)),
        (Prefix::Plus, operand) => Ok(operand),
        (Prefix::Minus, Int(int)) => Ok(Int(int.wrapping_neg())),
        (Prefix::Minus, operand) => Ok(Float(-operand.number()?)),
    }
}

/// For `||`, `&&` and `??`, the caller has found that the left side does not settle the matter.
pub fn binary(operator: Operator, left: &Value, right: &Value, context: &mut Context) -> Result<Value> {
    let meter = &mut context.meter;
    let mut ordered = |holds: fn(Ordering) -> bool| {
        meter.spend(left.weight().min(right.weight()))?;
        Ok(Bool(order(operator, left, right)?.is_some_and(holds)))
    };
    match operator {
        Operator::Or | Operator::And | Operator::Coalesce => Ok(right.clone()),
        Operator::Less => ordered(Ordering::is_lt),
        Operator::LessOrEqual => ordered(Ordering::is_le),
        Operator::Greater => ordered(Ordering::is_gt),
        Operator::GreaterOrEqual => ordered(Ordering::is_ge),
        Operator::Equal => equal(left, right, meter).map(Bool),
        Operator::NotEqual => equal(left, right, meter).map(|equal| Bool(!equal)),
        Operator::In => holds(right, left, meter).map(Bool),
        Operator::Matches | Operator::Contains | Operator::StartsWith | Operator::EndsWith => {
            search(operator, left, right, context).map(Bool)
        }
        Operator::Range => {
            let (from, to) = (left.int()?, right.int()?);
            meter.allocate(usize::try_from(to.saturating_sub(from)).unwrap_or(0) + 1)?;
            Ok((from..=to).map(Int).collect())
        }
        _ => arithmetic(operator, left, right, meter),
    }
}

fn invalid(operator: Operator, left: &Value, right: &Value) -> Error {
    Error::Type(format!("invalid operation: {} {operator} {}", left.type_of(), right.type_of()))
}

/// NaN has no order. `operator` is for the message.
pub fn order(operator: Operator, left: &Value, right: &Value) -> Result<Option<Ordering>> {
    match (left, right) {
        (Int(left), Int(right)) | (Duration(left), Duration(right)) => Ok(Some(left.cmp(right))),
        (Int(_) | Float(_), Int(_) | Float(_)) => Ok(left.number()?.partial_cmp(&right.number()?)),
        (Text(left), Text(right)) => Ok(Some(left.cmp(right))),
        (Time(left), Time(right)) => Ok(Some(left.cmp(right))),
        _ => Err(invalid(operator, left, right)),
    }
}

pub fn equal(left: &Value, right: &Value, meter: &mut Meter) -> Result<bool> {
    meter.spend(left.weight().min(right.weight()))?;
    same(left, right, false, meter)
}

/// Inside a map, an int never equals a float.
fn same(left: &Value, right: &Value, in_map: bool, meter: &mut Meter) -> Result<bool> {
    Ok(match (left, right) {
        (Nil, Nil) => true,
        (Bool(left), Bool(right)) => left == right,
        (Int(left), Int(right)) | (Duration(left), Duration(right)) => left == right,
        (Float(left), Float(right)) => left == right,
        (Int(int), Float(float)) | (Float(float), Int(int)) => !in_map && *int as f64 == *float,
        (Text(left), Text(right)) => left == right,
        (Time(left), Time(right)) => left == right,
        (Zone(left), Zone(right)) => left == right,
        (Named(left), Named(right)) => left == right,
        (List(left), List(right)) => {
            left.items.len() == right.items.len() && all_same(left.items.iter().zip(&right.items), in_map, meter)?
        }
        (Map(_) | Packed { .. }, Map(_) | Packed { .. }) => {
            meter.spend([left, right].iter().filter(|it| it.packed().is_some()).map(|it| it.weight()).sum())?;
            let (left, right) = (left.map()?, right.map()?);
            left.keys().eq(right.keys()) && all_same(left.values().zip(right.values()), true, meter)?
        }
        _ => false,
    })
}

fn all_same<'v>(pairs: impl Iterator<Item = (&'v Value, &'v Value)>, in_map: bool, meter: &mut Meter) -> Result<bool> {
    for (left, right) in pairs {
        if !same(left, right, in_map, meter)? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn among(items: &[Value], wanted: &Value, meter: &mut Meter) -> Result<bool> {
    for item in items {
        if equal(item, wanted, meter)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn holds(collection: &Value, item: &Value, meter: &mut Meter) -> Result<bool> {
    match collection {
        Nil => Ok(false),
        List(list) => among(&list.items, item, meter),
        Map(_) | Packed { .. } => {
            meter.spend(item.weight())?;
            Ok(access::lookup(collection, item, meter)?.is_some())
        }
        _ => Err(invalid(Operator::In, item, collection)),
    }
}

fn search(operator: Operator, left: &Value, right: &Value, context: &mut Context) -> Result<bool> {
    let (text, part) = match (left, right) {
        (Nil, _) | (_, Nil) => return Ok(false),
        (Text(text), Text(part)) => (text.as_str(), part.as_str()),
        _ => return Err(invalid(operator, left, right)),
    };
    context.meter.spend(left.weight() + right.weight())?;
    Ok(match operator {
        Operator::Contains => text.contains(part),
        Operator::StartsWith => text.starts_with(part),
        Operator::EndsWith => text.ends_with(part),
        _ => {
            let pattern = context.pattern(part)?;
            pattern.is_found_in(text, &mut context.meter)?
        }
    })
}

/// Ints wrap around, and `/` always gives a float.
pub fn arithmetic(operator: Operator, left: &Value, right: &Value, meter: &mut Meter) -> Result<Value> {
    use Operator::{Add, Divide, Multiply, Power, Remainder, Subtract};
    Ok(match (operator, left, right) {
        (Add, Int(left), Int(right)) => Int(left.wrapping_add(*right)),
        (Subtract, Int(left), Int(right)) => Int(left.wrapping_sub(*right)),
        (Multiply, Int(left), Int(right)) => Int(left.wrapping_mul(*right)),
        (Remainder, Int(_), Int(0)) => return Err(Error::Value("integer divide by zero".to_owned())),
        (Remainder, Int(left), Int(right)) => Int(left.wrapping_rem(*right)),
        (Add, Int(_) | Float(_), Int(_) | Float(_)) => Float(left.number()? + right.number()?),
        (Subtract, Int(_) | Float(_), Int(_) | Float(_)) => Float(left.number()? - right.number()?),
        (Multiply, Int(_) | Float(_), Int(_) | Float(_)) => Float(left.number()? * right.number()?),
        (Divide, Int(_) | Float(_), Int(_) | Float(_)) => Float(left.number()? / right.number()?),
        (Power, Int(_) | Float(_), Int(_) | Float(_)) => Float(left.number()?.powf(right.number()?)),
        (Add, Text(left), Text(right)) => {
            meter.allocate_text(left.len() + right.len())?;
            format!("{left}{right}").into()
        }
        (Add, Time(time), Duration(length)) | (Add, Duration(length), Time(time)) => shift(time, *length)?,
        (Subtract, Time(time), Duration(length)) => shift(time, length.saturating_neg())?,
        (Subtract, Time(end), Time(start)) => {
            Duration(end.duration_since(start).as_nanos().clamp(i64::MIN.into(), i64::MAX.into()) as i64)
        }
        (Add, Duration(left), Duration(right)) => Duration(left.wrapping_add(*right)),
        (Subtract, Duration(left), Duration(right)) => Duration(left.wrapping_sub(*right)),
        (Multiply, Int(left) | Duration(left), Int(right) | Duration(right)) => Duration(left.wrapping_mul(*right)),
        (Multiply, Float(factor), Duration(length)) | (Multiply, Duration(length), Float(factor)) => {
            Float(factor * *length as f64)
        }
        _ => return Err(invalid(operator, left, right)),
    })
}

pub fn shift(time: &Zoned, nanoseconds: i64) -> Result<Value> {
    let shifted = time.checked_add(SignedDuration::from_nanos(nanoseconds));
    shifted.map(Value::from).map_err(|_| Error::Value("the time is out of range".to_owned()))
}
