//! Go's functions that print. The library does the work, once it has been paid for.

use gotmpl::{Result, Value};

use super::{Function, at_least, exact, text};
use crate::arguments::Arguments;
use crate::json::list;
use crate::limits::{spend, spend_on};

/// The library pads no further.
const WIDEST_FIELD: usize = 1 << 16;

pub const FUNCTIONS: &[Function] = &[
    at_least("print", 0, |it| by_library("print", it.0)),
    at_least("println", 0, |it| by_library("println", it.0)),
    at_least("printf", 1, printf),
    exact("html", 1, |it| text(gotmpl::html_escape(&it.text(0)))),
    exact("js", 1, |it| text(gotmpl::js_escape(&it.text(0)))),
    exact("urlquery", 1, |it| text(gotmpl::url_encode(&it.text(0)))),
    exact("toString", 1, |it| text(it.0[0].to_string())),
    at_least("quote", 0, |it| {
        let quoted = it.texts().map(|word| Ok(by_library("printf", &["%q".into(), (*word).into()])?.to_string()));
        text(quoted.collect::<Result<Vec<_>>>()?.join(" "))
    }),
    at_least("squote", 0, |it| text(it.texts().map(|word| format!("'{word}'")).collect::<Vec<_>>().join(" "))),
    at_least("cat", 0, |it| text(it.texts().collect::<Vec<_>>().join(" "))),
];

fn printf(arguments: Arguments) -> Result<Value> {
    let format = arguments.text(0);
    let sizes = arguments.0[1..].iter().map(spend_on).collect::<Result<Vec<_>>>()?;
    // `%[1]s` prints an argument again, and a width pads each element of a list.
    let repeats = format.matches('[').count();
    let stated = format.split('%').skip(1).flat_map(|verb| {
        let flags = verb.split(char::is_alphabetic).next().unwrap_or_default();
        flags.split(|it: char| !it.is_ascii_digit()).filter(|digits| !digits.is_empty())
    });
    let widths = stated.map(|digits| digits.parse().unwrap_or(WIDEST_FIELD).min(WIDEST_FIELD));
    let padding = widths.sum::<usize>() + format.matches('*').count() * WIDEST_FIELD;
    let largest = sizes.into_iter().max().unwrap_or(0);
    let has_elements = arguments.0.iter().any(|value| matches!(value, Value::List(_) | Value::Map(_)));
    spend(repeats.saturating_mul(largest).saturating_add(padding.saturating_mul(if has_elements {
        largest
    } else {
        1
    })))?;
    by_library("printf", arguments.0)
}

fn by_library(function: &str, values: &[Value]) -> Result<Value> {
    let operands: String = (0..values.len()).map(|index| format!(" (index . {index})")).collect();
    text(gotmpl::execute(&format!("{{{{{function}{operands}}}}}"), &list(values.iter().cloned()))?)
}
