//! The expression language of analysis conditions, with the meaning it has in Argo Rollouts (Go's expr 1.17).
//!
//! An expression is parsed, checked against the type of `result`, and only then evaluated, so a mistake in a branch
//! that is not taken is still an error. Nothing here does I/O or reads a clock.

mod builtins;
mod check;
mod error;
mod eval;
mod limits;
mod metric_value;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use jiff::Timestamp;

pub use error::Error;
pub use metric_value::MetricValue;
use value::Value;

/// Evaluates a `successCondition` or `failureCondition`.
pub fn condition(source: &str, result: &MetricValue, now: Timestamp) -> Result<bool, Error> {
    match evaluate(source, Some(result), now)? {
        Value::Bool(outcome) => Ok(outcome),
        other => Err(Error::Type(format!("expected bool, but got {}", other.type_of()))),
    }
}

/// Evaluates the `start` or `end` of a range query.
pub fn time(source: &str, now: Timestamp) -> Result<Timestamp, Error> {
    match evaluate(source, None, now)? {
        Value::Time(time) => Ok(time.timestamp()),
        other => Err(Error::Type(format!("expected a time, but got {}", other.type_of()))),
    }
}

fn evaluate(source: &str, result: Option<&MetricValue>, now: Timestamp) -> Result<Value, Error> {
    let expression = syntax::parse(source)?;
    let mut context = eval::Context::new(result.map(MetricValue::to_value), now);
    check::check(&expression, result.map(MetricValue::type_of), &mut context)?;
    eval::evaluate(&expression, context)
}
