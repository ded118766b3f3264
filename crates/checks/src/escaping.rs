//! Finds the places where escaping an argument, as we do, means something else than pasting it, as Argo does.

use percent_encoding::percent_decode_str;
use rollweir_api::RawJson;
use rollweir_api::analysis::Argument;
use rollweir_engine::analysis::fill_metric;
use rollweir_queries::{Field, KINDS};
use serde_json::{Value, json};

use crate::metric::assume;
use crate::paste::{arguments_in, paste_arguments};
use crate::{Cause, Concern};

/// A Secret's value, if its author has encoded it for a URL.
const ENCODED: &str = "a%2Bb";

/// What a server or an evaluator makes of a text. None if it would refuse it.
type Meaning = fn(&str) -> Option<Value>;

/// The fields in which arguments are escaped.
fn places() -> impl Iterator<Item = (String, Meaning)> {
    let meaning = |field| match field {
        Field::Url => url as Meaning,
        Field::Code => code,
        Field::Body | Field::Form => body,
    };
    let fields = KINDS.iter().flat_map(|kind| kind.fields.iter().map(|(path, field)| (kind.key, path, *field)));
    let conditions = ["successCondition", "failureCondition"].map(|field| (field.to_owned(), code as Meaning));
    fields.map(move |(key, path, field)| (format!("provider.{key}.{path}"), meaning(field))).chain(conditions)
}

pub fn concerns(written: &RawJson, args: &[Argument]) -> Vec<Concern> {
    let certain = changed_fields(written, &assume(args, |_| "1"));
    let possible = changed_fields(written, &assume(args, |arg| if arg.secret().is_some() { ENCODED } else { "1" }));
    let possible = possible.into_iter().filter(|field| !certain.contains(field));
    let metric = written.to_value();
    let concern = |cause: &'static Cause, field: &str| {
        let names = Vec::from_iter(arguments_in(text_at(&metric, field)));
        cause.at(
            field,
            format!("it uses args.{}; give plain text, and write the syntax in the template", names.join(", args.")),
        )
    };
    let certain = certain.iter().map(|field| concern(Cause::ARGUMENT_ESCAPED, field));
    certain.chain(possible.map(|field| concern(Cause::SECRET_ESCAPED, &field))).collect()
}

fn changed_fields(written: &RawJson, args: &[Argument]) -> Vec<String> {
    let Ok(ours) = fill_metric(written, args) else { return Vec::new() };
    let argos = paste_arguments(&written.to_value(), args);
    let differs = |(field, meaning): &(String, Meaning)| {
        meaning(text_at(&argos, field)).is_some_and(|before| Some(before) != meaning(text_at(&ours, field)))
    };
    places().filter(differs).map(|(field, _)| field).collect()
}

fn text_at<'a>(metric: &'a Value, field: &str) -> &'a str {
    field.split('.').fold(metric, |value, key| &value[key]).as_str().unwrap_or_default()
}

fn url(text: &str) -> Option<Value> {
    let sent = text.split('#').next()?;
    let (path, query) = sent.split_once('?').unwrap_or((sent, ""));
    let segments = path.split('/').map(|segment| Vec::from_iter(segment.split('@').map(decoded)));
    // `@` means something only beside the host, which follows `http:` and an empty segment.
    let segments =
        segments.enumerate().map(|(index, parts)| if index == 2 { json!(parts) } else { json!(parts.join("@")) });
    Some(json!([Vec::from_iter(segments), form(query)]))
}

fn body(text: &str) -> Option<Value> {
    if text.trim_start().starts_with(['{', '[']) { serde_json::from_str(text).ok() } else { Some(form(text)) }
}

fn form(text: &str) -> Value {
    text.replace('+', " ").split('&').map(|pair| Vec::from_iter(pair.splitn(2, '=').map(decoded))).collect()
}

fn code(text: &str) -> Option<Value> {
    Some(text.into())
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
