//! Expressions over named JSON values, as the conditions of notifications are.

use jiff::Timestamp;
use serde_json::Value as Json;

use crate::builtins::TIME_PACKAGE;
use crate::check;
use crate::error::Result;
use crate::eval::{self, Context};
use crate::limits::Meter;
use crate::syntax::{self, Expr};
use crate::value::{Key, Value, print};

/// The variables given, and `time`.
pub struct Variables {
    named: Vec<(&'static str, Value)>,
    now: Timestamp,
}

impl Variables {
    pub fn new(given: &[(&'static str, &Json)], now: Timestamp) -> Self {
        let named = given.iter().map(|(name, json)| (*name, value_of(json)));
        Self { named: named.chain([("time", Value::Named(&TIME_PACKAGE))]).collect(), now }
    }

    /// Finds the mistakes that an expression has whatever the variables hold.
    pub fn check(&self, source: &str) -> Result<()> {
        self.checked(source).map(drop)
    }

    /// Whether it gives `true`.
    pub fn holds(&self, source: &str) -> Result<bool> {
        Ok(matches!(self.evaluate(source)?, Value::Bool(true)))
    }

    /// Its value as Go's `%v` prints it.
    pub fn text(&self, source: &str) -> Result<String> {
        let (value, mut meter) = (self.evaluate(source)?, Meter::QUICK);
        meter.spend(value.weight())?;
        Ok(print::plain(&value))
    }

    fn evaluate(&self, source: &str) -> Result<Value> {
        let (expression, context) = self.checked(source)?;
        eval::evaluate(&expression, context)
    }

    fn checked<'a>(&self, source: &'a str) -> Result<(Expr<'a>, Context)> {
        let (expression, mut context) = (syntax::parse(source)?, Context::new(None, self.now, Meter::QUICK));
        context.named.clone_from(&self.named);
        check::check(&expression, None, &mut context)?;
        Ok((expression, context))
    }
}

fn value_of(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => number.as_i64().map_or(Value::Float(number.as_f64().unwrap_or_default()), Value::Int),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(value_of).collect(),
        Json::Object(fields) => {
            fields.iter().map(|(name, it)| (Key::Text(name.clone().into()), value_of(it))).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn conditions_read_the_variables_and_the_clock() {
        let rollout = json!({"step": 2, "at": "2026-01-01T00:00:00Z", "images": ["a", "b"]});
        let variables = Variables::new(&[("rollout", &rollout)], "2026-01-01T00:10:00Z".parse().unwrap());
        assert!(
            variables.holds("time.Now().Sub(time.Parse(rollout.at)).Minutes() >= 10 && rollout.step % 2 == 0").unwrap()
        );
        assert!(!variables.holds("rollout.step").unwrap());
        assert_eq!(variables.text("[rollout.images, rollout.absent, rollout.step]").unwrap(), "[[a b] <nil> 2]");
        assert!(variables.check("app.status").unwrap_err().to_string().contains("unknown name app"));
    }
}
