//! The expression language of analysis conditions, with the meaning it has in Argo Rollouts (Go's expr 1.17), and the
//! JSONPath that picks a result from a reply.
//!
//! An expression is parsed, checked against the type of `result`, and only then evaluated, so a mistake in a branch
//! that is not taken is still an error. Nothing here does I/O or reads a clock.

mod builtins;
mod check;
mod error;
mod eval;
mod json;
mod jsonpath;
mod limits;
mod metric_value;
mod pattern;
mod syntax;
#[cfg(test)]
mod tests;
mod value;
mod variables;

use jiff::Timestamp;

pub use error::Error;
pub use json::{Document, NotADocument};
pub use jsonpath::JsonPath;
pub use limits::Meter;
pub use metric_value::MetricValue;
pub use pattern::Pattern;
pub use value::print::general as go_float;
use value::{Type, Value};
pub use variables::Variables;

/// Times and durations as Go writes and reads them.
pub mod go_time {
    pub use crate::builtins::named_zone;
    pub use crate::value::duration::format as format_duration;
    pub use crate::value::layout::{format, parse};
}

/// Evaluates a `successCondition` or `failureCondition`.
pub fn condition(source: &str, result: &MetricValue, now: Timestamp) -> Result<bool, Error> {
    condition_within(Meter::FULL, source, result, now)
}

/// The same, with so many steps to spend.
pub fn condition_within(meter: Meter, source: &str, result: &MetricValue, now: Timestamp) -> Result<bool, Error> {
    match evaluate(source, Some(result), now, meter)? {
        Value::Bool(outcome) => Ok(outcome),
        other => Err(not_bool(&other.type_of())),
    }
}

/// Finds the mistakes that a condition has whatever the result is: in its syntax, its names and its types.
pub fn check_condition(source: &str) -> Result<(), Error> {
    let mut context = eval::Context::new(None, Timestamp::UNIX_EPOCH, Meter::FULL);
    let gives = check::check(&syntax::parse(source)?, Some(Type::Any), &mut context)?;
    if gives.may_be(&Type::Bool) { Ok(()) } else { Err(not_bool(&gives)) }
}

/// Evaluates the `start` or `end` of a range query.
pub fn time(source: &str, now: Timestamp) -> Result<Timestamp, Error> {
    match evaluate(source, None, now, Meter::QUICK) {
        Ok(Value::Time(time)) => Ok(time.timestamp()),
        Ok(other) => Err(Error::Type(format!("expected a time, but got {}", other.type_of()))),
        Err(Error::TooMuchWork) => Err(Error::Value("it is too much work for a time".to_owned())),
        Err(error) => Err(error),
    }
}

fn evaluate(source: &str, result: Option<&MetricValue>, now: Timestamp, mut meter: Meter) -> Result<Value, Error> {
    let expression = syntax::parse(source)?;
    let value = result.map(|result| result.to_value(&mut meter)).transpose()?;
    let mut context = eval::Context::new(value, now, meter);
    check::check(&expression, result.map(MetricValue::type_of), &mut context)?;
    eval::evaluate(&expression, context)
}

fn not_bool(found: &Type) -> Error {
    Error::Type(format!("expected bool, but got {found}"))
}
