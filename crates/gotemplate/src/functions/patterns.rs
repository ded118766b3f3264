//! Regular expressions.

use gotmpl::{Result, Value};
use regex::{Captures, Regex, RegexBuilder};

use super::{Function, exact, flag, text};
use crate::arguments::{Arguments, fault};
use crate::json::list;
use crate::limits::{check_time, spend};

/// A search cannot be interrupted, and takes time in proportion to both of these.
const MAX_COMPILED_BYTES: usize = 1 << 20;
const MAX_TEXT_BYTES: usize = 16 << 10;

pub const FUNCTIONS: &[Function] = &[
    exact("regexMatch", 2, |it| flag(compile(it)?.is_match(&it.text(1)))),
    exact("regexFind", 2, |it| text(compile(it)?.find(&it.text(1)).map_or("", |found| found.as_str()))),
    exact("regexFindAll", 3, |it| {
        let (pattern, whole) = (compile(it)?, it.text(1));
        in_time(pattern.find_iter(&whole).take(most(it)).map(|found| found.as_str()))
    }),
    exact("regexSplit", 3, |it| in_time(compile(it)?.splitn(&it.text(1), most(it)))),
    exact("regexReplaceAll", 3, |it| replace(it, |found, new, into| found.expand(new, into))),
    exact("regexReplaceAllLiteral", 3, |it| replace(it, |_, new, into| into.push_str(new))),
    exact("regexQuoteMeta", 1, |it| text(regex::escape(&it.text(0)))),
];

fn compile(arguments: Arguments) -> Result<Regex> {
    if arguments.text(0).len().max(arguments.text(1).len()) > MAX_TEXT_BYTES {
        return Err(fault(format!("the pattern and the text may each have {} KiB", MAX_TEXT_BYTES >> 10)));
    }
    let compiled = RegexBuilder::new(&arguments.text(0)).size_limit(MAX_COMPILED_BYTES).build();
    compiled.map_err(|error| fault(error.to_string().lines().last().unwrap_or_default()))
}

fn most(arguments: Arguments) -> usize {
    arguments.int(2).try_into().unwrap_or(usize::MAX)
}

fn in_time<'a>(parts: impl Iterator<Item = &'a str>) -> Result<Value> {
    parts.map(|part| check_time().map(|()| part)).collect::<Result<Vec<_>>>().map(list)
}

fn replace(arguments: Arguments, write: fn(&Captures, &str, &mut String)) -> Result<Value> {
    let (pattern, whole, new) = (compile(arguments)?, arguments.text(1), arguments.text(2));
    let (mut result, mut copied) = (String::new(), 0);
    for found in pattern.captures_iter(&whole) {
        let span = found.get_match().range();
        check_time()?;
        spend(new.len() + new.matches('$').count().saturating_mul(span.len()))?;
        result.push_str(&whole[copied..span.start]);
        write(&found, &new, &mut result);
        copied = span.end;
    }
    text(result + &whole[copied..])
}
