//! Comparisons and defaults.

use std::cmp::Ordering;

use gotmpl::{Result, Value};

use super::{Function, at_least, exact, flag, text};
use crate::arguments::{Arguments, fault};

pub const FUNCTIONS: &[Function] = &[
    at_least("eq", 2, |it| flag(it.0[1..].iter().any(|other| are_equal(&it.0[0], other)))),
    exact("ne", 2, |it| flag(!are_equal(&it.0[0], &it.0[1]))),
    exact("deepEqual", 2, |it| flag(are_equal(&it.0[0], &it.0[1]))),
    exact("lt", 2, |it| flag(order(it)?.is_lt())),
    exact("le", 2, |it| flag(order(it)?.is_le())),
    exact("gt", 2, |it| flag(order(it)?.is_gt())),
    exact("ge", 2, |it| flag(order(it)?.is_ge())),
    at_least("default", 1, |it| Ok(it.0.get(1).filter(|given| given.is_truthy()).unwrap_or(&it.0[0]).clone())),
    exact("empty", 1, |it| flag(!it.0[0].is_truthy())),
    at_least("coalesce", 0, |it| Ok(it.0.iter().find(|value| value.is_truthy()).cloned().unwrap_or(Value::Nil))),
    at_least("all", 0, |it| flag(it.0.iter().all(Value::is_truthy))),
    at_least("any", 0, |it| flag(it.0.iter().any(Value::is_truthy))),
    exact("ternary", 3, |it| Ok(it.0[usize::from(!it.0[2].is_truthy())].clone())),
    exact("fail", 1, |it| Err(fault(it.text(0)))),
    exact("kindOf", 1, |it| text(kind(&it.0[0]))),
    exact("kindIs", 2, |it| flag(it.text(0) == kind(&it.0[1]))),
];

/// Unlike in Go, `3` equals `3.0`: whether a field is a float depends on what sent the message.
pub fn are_equal(left: &Value, right: &Value) -> bool {
    left == right || mixed_order(left, right).is_some_and(Ordering::is_eq)
}

fn mixed_order(left: &Value, right: &Value) -> Option<Ordering> {
    left.partial_cmp(right).or_else(|| left.as_float()?.partial_cmp(&right.as_float()?))
}

fn order(Arguments(values): Arguments) -> Result<Ordering> {
    let (left, right) = (&values[0], &values[1]);
    mixed_order(left, right)
        .ok_or_else(|| fault(format!("cannot compare {} with {}", left.type_name(), right.type_name())))
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Nil => "invalid",
        Value::List(_) => "slice",
        other => other.type_name(),
    }
}
