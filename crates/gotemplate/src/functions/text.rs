//! Functions of text. Lengths count characters, so that none is cut in two.

use gotmpl::{Result, Value};

use super::{Function, exact, flag, text};
use crate::arguments::{Arguments, text_of};
use crate::json::{list, map};
use crate::limits::{ELEMENT_BYTES, spend};

pub const FUNCTIONS: &[Function] = &[
    exact("upper", 1, |it| text(it.text(0).to_uppercase())),
    exact("lower", 1, |it| text(it.text(0).to_lowercase())),
    exact("title", 1, |it| text(title(&it.text(0)))),
    exact("camelcase", 1, |it| text(words(&it.text(0)).iter().map(|word| title(word)).collect::<String>())),
    exact("snakecase", 1, |it| text(words(&it.text(0)).join("_"))),
    exact("kebabcase", 1, |it| text(words(&it.text(0)).join("-"))),
    exact("trim", 1, |it| text(it.text(0).trim())),
    exact("trimAll", 2, |it| {
        let marks: std::collections::BTreeSet<char> = it.text(0).chars().collect();
        text(it.text(1).trim_matches(|letter| marks.contains(&letter)))
    }),
    exact("trimPrefix", 2, |it| text(it.text(1).strip_prefix(&*it.text(0)).unwrap_or(&it.text(1)))),
    exact("trimSuffix", 2, |it| text(it.text(1).strip_suffix(&*it.text(0)).unwrap_or(&it.text(1)))),
    exact("nospace", 1, |it| text(it.text(0).replace(char::is_whitespace, ""))),
    exact("contains", 2, |it| flag(it.text(1).contains(&*it.text(0)))),
    exact("hasPrefix", 2, |it| flag(it.text(1).starts_with(&*it.text(0)))),
    exact("hasSuffix", 2, |it| flag(it.text(1).ends_with(&*it.text(0)))),
    exact("trunc", 2, |it| {
        let (count, whole) = (usize::try_from(it.int(0).unsigned_abs()).unwrap_or(usize::MAX), it.text(1));
        let start = if it.int(0) < 0 { whole.chars().count().saturating_sub(count) } else { 0 };
        part(&whole, start, count)
    }),
    exact("substr", 3, |it| {
        part(&it.text(2), it.size(0), if it.int(1) < 0 { usize::MAX } else { it.size(1).saturating_sub(it.size(0)) })
    }),
    exact("abbrev", 2, |it| match (it.size(0), it.text(1)) {
        (width @ 4.., whole) if whole.chars().count() > width => text(format!("{}...", part(&whole, 0, width - 3)?)),
        (_, whole) => text(whole),
    }),
    exact("replace", 3, |it| replace(&it.text(2), &it.text(0), &it.text(1))),
    exact("repeat", 2, |it| text(repeat(&it.text(1), it.size(0))?)),
    exact("indent", 2, |it| text(indent(it)?)),
    exact("nindent", 2, |it| text(format!("\n{}", indent(it)?))),
    exact("plural", 3, |it| text(it.text(usize::from(it.int(2) != 1)))),
    exact("splitList", 2, |it| Ok(list(split(&it.text(1), &it.text(0), usize::MAX)?))),
    exact("split", 2, |it| Ok(numbered(split(&it.text(1), &it.text(0), usize::MAX)?))),
    exact("splitn", 3, |it| Ok(numbered(split(&it.text(2), &it.text(0), it.int(1).try_into().unwrap_or(usize::MAX))?))),
    exact("join", 2, |it| {
        let Ok(items) = it.list(1) else { return text(it.text(1)) };
        spend(items.len().saturating_mul(it.text(0).len()))?;
        text(Arguments(items).texts().collect::<Vec<_>>().join(&it.text(0)))
    }),
    exact("toStrings", 1, |it| Ok(list(it.list(0)?.iter().map(|item| text_of(item).into_owned())))),
    exact("base", 1, |it| text(it.text(0).trim_end_matches('/').rsplit('/').next().unwrap_or_default())),
    exact("dir", 1, |it| text(it.text(0).rsplit_once('/').map_or(".", |(it, _)| if it.is_empty() { "/" } else { it }))),
];

fn part(whole: &str, start: usize, count: usize) -> Result<Value> {
    text(whole.chars().skip(start).take(count).collect::<String>())
}

fn title(whole: &str) -> String {
    let is_inside_word = |before: char| before.is_alphanumeric() || before == '_';
    let pairs = std::iter::once(' ').chain(whole.chars()).zip(whole.chars());
    pairs.map(|(before, it)| if is_inside_word(before) { it } else { it.to_uppercase().next().unwrap_or(it) }).collect()
}

/// In lower case. `HTTPServer` and `http-server` both have two.
fn words(whole: &str) -> Vec<String> {
    let (letters, mut spaced) = (whole.chars().collect::<Vec<_>>(), String::new());
    for (index, letter) in letters.iter().enumerate() {
        let follows_capital = index > 0 && letters[index - 1].is_uppercase();
        let leads_word = !follows_capital || letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        spaced.extend((letter.is_uppercase() && leads_word).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split([' ', '-', '_']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn replace(whole: &str, old: &str, new: &str) -> Result<Value> {
    spend(whole.matches(old).count().saturating_mul(new.len()))?;
    text(whole.replace(old, new))
}

fn repeat(once: &str, count: usize) -> Result<String> {
    spend(count.saturating_mul(once.len())).map(|()| once.repeat(count))
}

fn indent(arguments: Arguments) -> Result<String> {
    let margin = repeat(" ", arguments.size(0))?;
    Ok(format!("{margin}{}", replace(&arguments.text(1), "\n", &format!("\n{margin}"))?))
}

fn split(whole: &str, mark: &str, most: usize) -> Result<Vec<String>> {
    spend(whole.matches(mark).count().saturating_mul(ELEMENT_BYTES))?;
    let parts = whole.splitn(most, mark).filter(|part| !mark.is_empty() || !part.is_empty());
    Ok(parts.map(str::to_owned).collect())
}

fn numbered(parts: Vec<String>) -> Value {
    map(parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), part.into())))
}
