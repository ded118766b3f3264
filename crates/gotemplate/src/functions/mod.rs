//! The functions, each declared once with its name, its number of arguments and its work.
//!
//! Every call pays for its arguments and its result. One that can outgrow its arguments also pays beforehand.

mod collections;
mod encoding;
mod logic;
mod numbers;
mod patterns;
mod printing;
mod text;
mod time;

use gotmpl::{Result, TemplateError, Value};

pub use self::time::time_package;
use crate::arguments::{Arguments, fault};
use crate::limits;

/// Go's own functions that make nothing new.
const LEFT_TO_LIBRARY: [&str; 6] = ["and", "or", "not", "len", "index", "call"];

pub struct Function {
    name: &'static str,
    least: usize,
    takes_more: bool,
    run: Run,
}

type Run = fn(Arguments) -> Result<Value>;

const fn exact(name: &'static str, count: usize, run: Run) -> Function {
    Function { name, least: count, takes_more: false, run }
}

const fn at_least(name: &'static str, least: usize, run: Run) -> Function {
    Function { name, least, takes_more: true, run }
}

fn all() -> impl Iterator<Item = &'static Function> {
    let tables = [
        collections::FUNCTIONS,
        encoding::FUNCTIONS,
        logic::FUNCTIONS,
        numbers::FUNCTIONS,
        patterns::FUNCTIONS,
        printing::FUNCTIONS,
        text::FUNCTIONS,
        time::FUNCTIONS,
        time::METHODS,
    ];
    tables.into_iter().flatten()
}

pub fn is_left_to_library(name: &str) -> bool {
    LEFT_TO_LIBRARY.contains(&name)
}

/// A method's name begins with a dot. sprig's `mustToJson` is `toJson`, as all of ours report their failures.
pub fn find(name: &str) -> Option<&'static Function> {
    let plain = name.strip_prefix("must").filter(|rest| rest.starts_with(|it: char| it.is_ascii_uppercase()));
    let plain = plain.map(|rest| rest[..1].to_lowercase() + &rest[1..]);
    all().find(|function| function.name == plain.as_deref().unwrap_or(name))
}

/// Of all functions and methods.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    all().map(|function| function.name).chain(LEFT_TO_LIBRARY)
}

impl Function {
    pub fn call(&self, values: &[Value]) -> Result<Value> {
        let Self { name, least, takes_more, run } = *self;
        // `$labels.Year` is a field after all.
        if let (Some(field), [map @ Value::Map(_)]) = (name.strip_prefix('.'), values) {
            return Ok(map.field(field).cloned().unwrap_or(Value::Nil));
        }
        if values.len() < least || (values.len() > least && !takes_more) {
            return Err(TemplateError::ArgCount { name: name.to_owned(), expected: least, got: values.len() });
        }
        limits::check_time()?;
        values.iter().try_for_each(|value| limits::spend_on(value).map(drop))?;
        let result = run(Arguments(values)).map_err(|error| fault(format!("{name}: {}", crate::Error::from(error))))?;
        limits::spend_on(&result).map(|_| result)
    }
}

fn text(text: impl Into<String>) -> Result<Value> {
    Ok(text.into().into())
}

fn flag(flag: bool) -> Result<Value> {
    Ok(Value::Bool(flag))
}

fn int(whole: impl Into<i64>) -> Result<Value> {
    Ok(Value::Int(whole.into()))
}
