//! Reads the config file's text as people write it, and words each mistake with its key and its fix.

use rollweir_budget::ConfigError as KeyError;
use serde_json::{Number, Value};

use super::error::Fault;
use super::settings::Settings;

const NUMERIC_KEYS: [&str; 9] =
    ["qps", "burst", "concurrency", "minQps", "maxQps", "weight", "maxActive", "maxSurgePods", "failures"];
const STRAY_LIST: &str = "[...]";

pub fn parse(text: &str) -> Result<Settings, Fault> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let mut documents: Vec<Value> =
        serde_saphyr::from_multiple_with_options(text, options).map_err(|error| explain_syntax(&error, text))?;
    documents.retain(|document| !document.is_null());
    match documents.as_mut_slice() {
        [] => Ok(Settings::default()),
        [document] => {
            normalise(document);
            serde_path_to_error::deserialize(&*document).map_err(|error| explain(&error).into())
        }
        many => Err(Fault::ManyDocuments(many.len())),
    }
}

/// Makes `"40"` and `40.0` read as `40`, an argument `8080` as text, and a section left empty as one left out.
fn normalise(value: &mut Value) {
    match value {
        // Serde would fill a section's keys from a list by position, where this gets it refused.
        Value::Array(_) => *value = STRAY_LIST.into(),
        Value::Object(entries) => {
            entries.retain(|key, value| !value.is_null() || NUMERIC_KEYS.contains(&key.as_str()));
            for (key, value) in entries {
                match (key.as_str(), value) {
                    ("plugins" | "limits" | "windows", Value::Array(entries)) => entries.iter_mut().for_each(normalise),
                    ("command" | "routers" | "tenantHosts" | "namespaces", Value::Array(words)) => {
                        words.iter_mut().for_each(make_text)
                    }
                    ("name" | "socket", Value::String(text)) => *text = text.trim().to_owned(),
                    (key, value) if NUMERIC_KEYS.contains(&key) => make_number(value),
                    (_, value) => normalise(value),
                }
            }
        }
        _ => {}
    }
}

fn make_number(value: &mut Value) {
    let Some(number) = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) else { return };
    let whole = number as i64;
    if whole as f64 == number {
        *value = whole.into();
    } else if let Some(number) = Number::from_f64(number) {
        *value = number.into();
    }
}

/// A fraction is left to be refused: its text is lost, and `1.10` must not become `1.1`.
fn make_text(word: &mut Value) {
    if word.is_boolean() || word.is_i64() {
        *word = word.to_string().into();
    }
}

fn explain_syntax(error: &serde_saphyr::Error, text: &str) -> Fault {
    let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    // Text pasted from a web page has these, and they cannot be seen.
    Fault::Syntax(match text.lines().position(|line| line.contains('\u{a0}')) {
        Some(index) => format!("{message}; line {} has a no-break space, so retype its spaces", index + 1),
        None => message,
    })
}

fn explain(error: &serde_path_to_error::Error<serde_json::Error>) -> KeyError {
    let message = error.inner().to_string();
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let (problem, fix) = match quoted.as_slice() {
        [given, known @ ..] if message.starts_with("unknown field") => ("unknown key".into(), choose(given, known)),
        [given, known @ ..] if message.starts_with("unknown variant") => {
            (format!("unknown value `{given}`"), choose(given, known))
        }
        [key] if message.starts_with("missing field") => (format!("`{key}` is missing"), "add it".into()),
        _ => match (message.rsplit_once(", expected "), message.rsplit_once("; ")) {
            (Some((found, expected)), _) => {
                let found = found.split_once(": ").map_or(found, |(_, found)| found);
                let found = if found.contains(STRAY_LIST) || found == "sequence" { "a list" } else { found };
                (format!("cannot be {found}"), format!("use {}", in_plain_words(expected)))
            }
            (None, Some((problem, fix))) => (problem.into(), fix.into()),
            (None, None) => (message.clone(), "correct it".into()),
        },
    };
    let key = if error.path().iter().len() == 0 { "the top level".into() } else { error.path().to_string() };
    KeyError { key, problem, fix }
}

fn choose(given: &str, known: &[&str]) -> String {
    let likeness = |name: &str| strsim::jaro(&given.to_lowercase(), &name.to_lowercase());
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|name| likeness(name) > 0.75) {
        Some(name) => format!("did you mean `{name}`? The choices are {}", known.join(", ")),
        None => format!("remove it, or use one of {}", known.join(", ")),
    }
}

fn in_plain_words(expected: &str) -> &str {
    match expected {
        "f64" => "a number above zero, such as 40 or 0.5",
        "u32" => "a whole number of at least 1",
        "a boolean" => "true or false",
        "a sequence" => "a list, such as [a, b]",
        "a string" | "path string" => "text, in quotes if need be",
        _ if expected.starts_with("struct ") => "keys and their values",
        _ => expected,
    }
}
