//! Functions on strings. Positions count bytes.

use super::{Builtin, Parameter as P, Returns, builtin};
use crate::error::{Error, Result};
use crate::eval::Context;
use crate::value::{Type, Value};

const TWO: &[P] = &[P::Text, P::Text];
const SPLIT: &[P] = &[P::Text, P::Text, P::Int];
const TEXTS: Returns = Returns::Derived(|_| Ok(Type::list_of(Type::Text)));

pub const FUNCTIONS: &[Builtin] = &[
    builtin("upper", &[P::Text], Returns::Text, |args, _| recase(&args[0], char::to_uppercase)),
    builtin("lower", &[P::Text], Returns::Text, |args, _| recase(&args[0], char::to_lowercase)),
    builtin("trim", TWO, Returns::Text, trim).last_optional(1),
    builtin("trimPrefix", TWO, Returns::Text, |args, _| strip(args, |text, part| text.strip_prefix(part)))
        .last_optional(1),
    builtin("trimSuffix", TWO, Returns::Text, |args, _| strip(args, |text, part| text.strip_suffix(part)))
        .last_optional(1),
    builtin("hasPrefix", TWO, Returns::Bool, |args, _| Ok(Value::Bool(args[0].text()?.starts_with(args[1].text()?)))),
    builtin("hasSuffix", TWO, Returns::Bool, |args, _| Ok(Value::Bool(args[0].text()?.ends_with(args[1].text()?)))),
    builtin("indexOf", TWO, Returns::Int, |args, _| Ok(position(args[0].text()?.find(args[1].text()?)))),
    builtin("lastIndexOf", TWO, Returns::Int, |args, _| Ok(position(args[0].text()?.rfind(args[1].text()?)))),
    builtin("split", SPLIT, TEXTS, |args, context| split(args, context, false)).last_optional(1),
    builtin("splitAfter", SPLIT, TEXTS, |args, context| split(args, context, true)).last_optional(1),
    builtin("replace", &[P::Text, P::Text, P::Text, P::Int], Returns::Text, replace).last_optional(1),
    builtin("repeat", &[P::Text, P::Int], Returns::Text, repeat),
    builtin("join", &[P::List, P::Text], Returns::Text, join).last_optional(1),
];

/// One character for one, so `ß` stays as it is.
fn recase<I: ExactSizeIterator<Item = char>>(value: &Value, convert: fn(char) -> I) -> Result<Value> {
    let converted = value.text()?.chars().map(|character| {
        Some(convert(character)).filter(|mapped| mapped.len() == 1).and_then(Iterator::last).unwrap_or(character)
    });
    Ok(converted.collect::<String>().into())
}

fn trim(args: &[Value], context: &mut Context) -> Result<Value> {
    let text = args[0].text()?;
    let Some(characters) = args.get(1) else { return Ok(text.trim().into()) };
    context.meter.spend(args[0].weight().saturating_mul(characters.weight()))?;
    let characters = characters.text()?;
    Ok(text.trim_matches(|character| characters.contains(character)).into())
}

fn strip(args: &[Value], without: for<'a> fn(&'a str, &str) -> Option<&'a str>) -> Result<Value> {
    let text = args[0].text()?;
    Ok(without(text, args.get(1).map_or(Ok(" "), Value::text)?).unwrap_or(text).into())
}

fn position(found: Option<usize>) -> Value {
    found.map_or(Value::Int(-1), Value::from)
}

/// A limit that is absent or negative is no limit.
fn limit(argument: Option<&Value>) -> Result<usize> {
    Ok(usize::try_from(argument.map_or(Ok(-1), Value::int)?).unwrap_or(usize::MAX))
}

/// An empty separator splits between characters.
fn split(args: &[Value], context: &mut Context, keep_separator: bool) -> Result<Value> {
    let (text, separator, limit) = (args[0].text()?, args[1].text()?, limit(args.get(2))?);
    let cuts = text.match_indices(separator).filter(|(at, _)| !separator.is_empty() || (1..text.len()).contains(at));
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, _) in cuts.take(limit.saturating_sub(1)) {
        context.meter.allocate(4)?;
        let next = at + separator.len();
        parts.push(&text[start..if keep_separator { next } else { at }]);
        start = next;
    }
    if limit > 0 && !(text.is_empty() && separator.is_empty()) {
        parts.push(&text[start..]);
    }
    context.meter.allocate_text(text.len())?;
    Ok(parts.into_iter().map(Value::from).collect())
}

fn replace(args: &[Value], context: &mut Context) -> Result<Value> {
    let (text, old, new) = (args[0].text()?, args[1].text()?, args[2].text()?);
    let count = text.matches(old).take(limit(args.get(3))?).count();
    context.meter.spend(count)?;
    context.meter.allocate_text(count.saturating_mul(new.len()))?;
    Ok(text.replacen(old, new, count).into())
}

fn repeat(args: &[Value], context: &mut Context) -> Result<Value> {
    let text = args[0].text()?;
    let count = usize::try_from(args[1].int()?).map_err(|_| Error::Value("the count is negative".to_owned()))?;
    context.meter.allocate_text(count.saturating_mul(text.len()))?;
    Ok(text.repeat(count).into())
}

fn join(args: &[Value], context: &mut Context) -> Result<Value> {
    let parts = args[0].list()?.iter().map(Value::text).collect::<Result<Vec<_>>>()?;
    let glue = args.get(1).map_or(Ok(""), Value::text)?;
    parts.iter().try_for_each(|part| context.meter.allocate_text(part.len() + glue.len()))?;
    Ok(parts.join(glue).into())
}
