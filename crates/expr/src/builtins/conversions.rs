//! Conversions between types, and Argo's tests for nil.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Builtin, Parameter as P, Returns, builtin};
use crate::error::{Error, Result};
use crate::eval::Context;
use crate::json::{Document, NotADocument};
use crate::value::{Value, packed, print};

pub const FUNCTIONS: &[Builtin] = &[
    builtin("int", &[P::Numeric], Returns::Int, |args, _| to_int(&args[0])),
    builtin("float", &[P::Numeric], Returns::Float, |args, _| to_float(&args[0])),
    builtin("asInt", &[P::Any], Returns::Int, |args, _| to_int(&args[0])),
    builtin("asFloat", &[P::Any], Returns::Float, |args, _| to_float(&args[0])),
    builtin("type", &[P::Any], Returns::Text, |args, _| Ok(args[0].type_of().to_string().into())).constant_cost(),
    builtin("string", &[P::Any], Returns::Text, |args, context| {
        context.meter.allocate(args[0].weight())?;
        Ok(print::plain(&args[0]).into())
    }),
    builtin("toJSON", &[P::Any], Returns::Text, |args, context| {
        context.meter.allocate(args[0].weight().saturating_mul(1 + args[0].depth() / 4))?;
        Ok(print::json(&args[0], Some(0))?.into())
    }),
    builtin("fromJSON", &[P::Text], Returns::Any, from_json),
    builtin("toBase64", &[P::Text], Returns::Text, |args, _| Ok(BASE64_STANDARD.encode(args[0].text()?).into())),
    builtin("fromBase64", &[P::Text], Returns::Text, |args, _| {
        let decoded = BASE64_STANDARD.decode(args[0].text()?.replace(['\r', '\n'], ""));
        Ok(String::from_utf8_lossy(&decoded.map_err(|error| Error::Value(error.to_string()))?).into_owned().into())
    }),
    // In Argo both ignore their first argument and look at the whole result.
    builtin("isNil", &[P::Any], Returns::Bool, |_, context| Ok(Value::Bool(result(context)?.is_nil()))).constant_cost(),
    builtin("default", &[P::Any, P::Any], Returns::Any, |args, context| {
        Ok(Some(result(context)?).filter(|result| !result.is_nil()).unwrap_or(&args[1]).clone())
    })
    .constant_cost(),
];

fn result(context: &Context) -> Result<&Value> {
    context.result.as_ref().ok_or_else(|| Error::Type("only a condition has a result".to_owned()))
}

fn to_int(value: &Value) -> Result<Value> {
    match value {
        Value::Text(text) => text.parse().map(Value::Int).map_err(|_| unreadable(text, "an int")),
        Value::Duration(nanoseconds) => Ok(Value::Int(*nanoseconds)),
        Value::Named(named) => Ok(Value::Int(named.number.into())),
        number => number.int().map(Value::Int),
    }
}

fn to_float(value: &Value) -> Result<Value> {
    let Value::Text(text) = value else { return value.number().map(Value::Float) };
    let overflowed = |float: &f64| float.is_infinite() && text.contains(|character: char| character.is_ascii_digit());
    text.parse().ok().filter(|float| !overflowed(float)).map(Value::Float).ok_or_else(|| unreadable(text, "a float"))
}

/// Long text is left out whole, since a secret that is cut short could no longer be masked.
pub fn unreadable(text: &str, kind: &str) -> Error {
    Error::Value(if text.len() <= 100 {
        format!("cannot read \"{text}\" as {kind}")
    } else {
        format!("cannot read {} bytes of text as {kind}", text.len())
    })
}

fn from_json(args: &[Value], context: &mut Context) -> Result<Value> {
    let text = args[0].text()?;
    context.meter.allocate_text(text.len())?;
    match Document::parse(text.to_owned()) {
        Ok(document) => {
            let (value, bytes) = packed::read(&document, &mut context.meter)?;
            context.meter.allocate_text(bytes).map(|()| value)
        }
        Err(NotADocument::TooDeep) => Err(Error::Value("the JSON is nested too deep".to_owned())),
        Err(NotADocument::Text(_)) => Err(unreadable(text, "JSON")),
    }
}
