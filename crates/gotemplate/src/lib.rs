//! Go's `text/template` with those of sprig's functions that messages have a use for.
//!
//! Templates come from users, so a rendering is bounded in time, memory and output. Nothing here does I/O.

mod arguments;
mod functions;
mod json;
mod limits;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt;

use gotmpl::parse::Parser;
use gotmpl::{TemplateError, Value};
use jiff::Timestamp;

pub use crate::functions::function_names;
pub use crate::json::Numbers;
use crate::limits::{MAX_ELSE_IFS, MAX_SOURCE_BYTES, Output};

/// No `define` can have this name by accident.
const MAIN: &str = "\0";

pub struct Template(gotmpl::Template);

/// What `.` stands for: a JSON object, with `time` added.
#[derive(Clone)]
pub struct Data {
    value: Value,
    now: Timestamp,
}

#[derive(Debug)]
pub struct Error(String);

impl Template {
    /// Fails on a function that does not exist, wherever it stands.
    pub fn parse(source: &str) -> Result<Self, Error> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(Error(format!("it is longer than the limit of {} KiB", MAX_SOURCE_BYTES >> 10)));
        }
        // The library limits all nesting but this.
        let chained = source
            .split("else")
            .skip(1)
            .map(str::trim_start)
            .filter(|it| it.starts_with("if") || it.starts_with("with"));
        if chained.count() > MAX_ELSE_IFS {
            return Err(Error(format!("it has more than the limit of {MAX_ELSE_IFS} `else if`")));
        }
        let (main, defined) = Parser::new(source, "{{", "}}")?.parse()?;
        let (mut template, mut survey) = (gotmpl::Template::new(""), tree::Survey::default());
        for (name, mut body) in defined.into_iter().map(|it| (it.name, it.body)).chain([(MAIN.into(), main)]) {
            survey.prepare(&mut body);
            template = template.add_parse_tree(&name, body);
        }
        if survey.is_too_deep {
            return Err(Error("its parentheses and methods are nested too deep".to_owned()));
        }
        let mut missing = Vec::new();
        for name in survey.called.iter().filter(|name| !functions::is_left_to_library(name)) {
            match functions::find(name) {
                Some(function) => template = template.func(name, move |values| function.call(values)),
                None => missing.push(name.as_str()),
            }
        }
        match missing[..] {
            [] => Ok(Self(template)),
            _ => Err(Error(format!("there is no function {}", missing.join(" or ")))),
        }
    }

    pub fn render(&self, data: &Data) -> Result<String, Error> {
        limits::begin(data.now);
        let mut output = Output::default();
        let outcome = self.0.execute_template_fmt(&mut output, MAIN, &data.value);
        match output.refusal {
            Some(refusal) => Err(refusal.into()),
            None => Ok(outcome.map(|()| output.text)?),
        }
    }
}

impl Data {
    pub fn new(fields: &[(&str, &serde_json::Value)], numbers: Numbers, now: Timestamp) -> Self {
        let fields = fields.iter().map(|(name, json)| (*name, json::to_value(json, numbers)));
        Self { value: json::map(fields.chain([("time", functions::time_package())])), now }
    }

    /// With one more field. The others are shared.
    pub fn with(&self, name: &str, text: &str) -> Self {
        let mut value = self.value.clone();
        if let Value::Map(fields) = &mut value {
            std::sync::Arc::make_mut(fields).insert(name.into(), text.into());
        }
        Self { value, now: self.now }
    }
}

impl From<TemplateError> for Error {
    fn from(error: TemplateError) -> Self {
        match error {
            TemplateError::Exec(message) => Self(message),
            other => Self(other.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
