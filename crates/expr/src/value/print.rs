//! Values as text, in the forms that Go and Prometheus print.

use super::{Value, duration, layout};
use crate::error::{Error, Result};
use crate::json::{Json, Shape};

/// A float with no exponent, as Prometheus prints a sample.
pub fn decimal(float: f64) -> String {
    match float {
        f64::INFINITY => "+Inf".to_owned(),
        f64::NEG_INFINITY => "-Inf".to_owned(),
        _ => float.to_string(),
    }
}

/// A float as `string()` gives it: a million is `1e+06`.
pub fn general(float: f64) -> String {
    match scientific(float) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => decimal(float),
    }
}

fn json_number(float: f64) -> Result<String> {
    match scientific(float) {
        Some((digits, exponent)) if !(-6..21).contains(&exponent) => Ok(format!("{digits}e{exponent:+}")),
        Some(_) => Ok(decimal(float)),
        None => Err(Error::Value(format!("JSON cannot hold {}", decimal(float)))),
    }
}

fn scientific(float: f64) -> Option<(String, i32)> {
    let text = format!("{float:e}");
    let (digits, exponent) = text.split_once('e')?;
    Some((digits.to_owned(), exponent.parse().ok()?))
}

/// What `string()` gives.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Nil => "<nil>".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(int) => int.to_string(),
        Value::Float(float) => general(*float),
        Value::Text(text) => text.to_string(),
        Value::List(list) => format!("[{}]", list.items.iter().map(plain).collect::<Vec<_>>().join(" ")),
        Value::Map(_) | Value::Packed { .. } => {
            let map = value.map().unwrap_or_default();
            let entries = map.iter().map(|(key, value)| format!("{}:{}", plain(&key.into()), plain(value)));
            format!("map[{}]", entries.collect::<Vec<_>>().join(" "))
        }
        Value::Time(time) => layout::format(time, "2006-01-02 15:04:05.999999999 -0700 MST"),
        Value::Duration(nanoseconds) => duration::format(*nanoseconds),
        Value::Zone(zone) => zone.iana_name().unwrap_or("UTC").to_owned(),
        Value::Named(named) => named.name.to_owned(),
    }
}

/// JSON with sorted keys: on one line, or indented from the given level.
pub fn json(value: &Value, level: Option<usize>) -> Result<String> {
    let inner = level.map(|level| level + 1);
    Ok(match value {
        Value::Nil => "null".to_owned(),
        Value::Bool(_) | Value::Int(_) => plain(value),
        Value::Float(float) => json_number(*float)?,
        Value::Text(text) => json_string(text),
        Value::List(list) => {
            let items = list.items.iter().map(|item| json(item, inner));
            enclose(['[', ']'], &items.collect::<Result<Vec<_>>>()?, level)
        }
        Value::Map(_) | Value::Packed { .. } => {
            let map = value.map()?;
            let colon = if level.is_some() { ": " } else { ":" };
            let fields = map.iter().map(|(key, value)| {
                Ok(format!("{}{colon}{}", json_string(Value::from(key).text()?), json(value, inner)?))
            });
            enclose(['{', '}'], &fields.collect::<Result<Vec<_>>>()?, level)
        }
        Value::Time(time) => json_string(&layout::format(time, "2006-01-02T15:04:05.999999999Z07:00")),
        Value::Duration(nanoseconds) => nanoseconds.to_string(),
        Value::Zone(_) => "{}".to_owned(),
        Value::Named(named) => named.number.to_string(),
    })
}

/// The same on one line, straight from JSON text. It stops soon after `text` has grown past `limit`.
pub fn json_start(json: Json<'_>, limit: usize, text: &mut String) {
    let mut each = |[open, close]: [char; 2], parts: &mut dyn Iterator<Item = (Option<&str>, Json<'_>)>| {
        text.push(open);
        for (index, (name, part)) in parts.enumerate() {
            if text.len() > limit {
                return;
            }
            text.extend((index > 0).then_some(','));
            text.extend(name.map(|name| json_string(start_of(name, limit)) + ":"));
            json_start(part, limit, text);
        }
        text.push(close);
    };
    match json.shape() {
        Shape::Array => each(['[', ']'], &mut json.parts().map(|item| (None, item))),
        Shape::Object => each(['{', '}'], &mut json.fields().iter().map(|(name, field)| (Some(&**name), *field))),
        Shape::Text(string) => text.push_str(&json_string(start_of(&string, limit))),
        Shape::Number(number) => text.push_str(&json_number(number).unwrap_or_else(|_| decimal(number))),
        Shape::Null | Shape::Bool(_) => text.push_str(json.0),
    }
}

/// All of `text`, or just more than `limit` bytes of it.
pub fn start_of(text: &str, limit: usize) -> &str {
    &text[..text.ceil_char_boundary(limit.saturating_add(1))]
}

fn enclose([open, close]: [char; 2], parts: &[String], level: Option<usize>) -> String {
    match level {
        Some(level) if !parts.is_empty() => {
            let margin = "  ".repeat(level);
            format!("{open}\n{margin}  {}\n{margin}{close}", parts.join(&format!(",\n{margin}  ")))
        }
        _ => format!("{open}{}{close}", parts.join(",")),
    }
}

/// Go also escapes the characters that are special in HTML and JavaScript.
fn json_string(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    for character in serde_json::Value::from(text).to_string().chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted
}
