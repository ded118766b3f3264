//! Reads numbers and strings. Each function returns the value at the start of its input, and its length in bytes.

use std::str::Chars;

use super::lexer::word;
use crate::value::Value;

type Read = Result<(Value, usize), String>;

const UNTERMINATED: &str = "string not terminated";

pub fn number(source: &str) -> Read {
    let radix = match source.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ => 10,
    };
    let text = if radix == 10 { decimal_extent(source) } else { word(source) };
    let digits = text.replace('_', "");
    let value = if radix != 10 {
        i64::from_str_radix(&digits[2..], radix).ok().map(Value::Int)
    } else if digits.contains(['.', 'e', 'E']) {
        digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Value::Float)
    } else {
        digits.parse().ok().map(Value::Int)
    };
    value.map(|value| (value, text.len())).ok_or_else(|| format!("bad number {text}"))
}

/// Takes in any letters that follow the digits, so that `5m` is one bad number.
fn decimal_extent(source: &str) -> &str {
    let mut end = word(source).len();
    if source[end..].starts_with('.') && !source[end..].starts_with("..") {
        end += 1 + word(&source[end + 1..]).len();
    }
    if source[..end].ends_with(['e', 'E']) && source[end..].starts_with(['+', '-']) {
        end += 1 + word(&source[end + 1..]).len();
    }
    &source[..end]
}

pub fn quoted(source: &str, quote: char) -> Read {
    let mut characters = source[1..].chars();
    let mut text = String::new();
    loop {
        match characters.next() {
            None | Some('\n') => return Err(UNTERMINATED.to_owned()),
            Some('\\') => text.push(escape(&mut characters, quote).ok_or("invalid escape in string")?),
            Some(end) if end == quote => return Ok((text.into(), source.len() - characters.as_str().len())),
            Some(character) => text.push(character),
        }
    }
}

fn escape(characters: &mut Chars<'_>, quote: char) -> Option<char> {
    let rest = characters.as_str();
    let (digits, radix, length) = match characters.next()? {
        'a' => return Some('\x07'),
        'b' => return Some('\x08'),
        'f' => return Some('\x0c'),
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'v' => return Some('\x0b'),
        '\\' => return Some('\\'),
        '0'..='3' => (rest.get(..3)?, 8, 3),
        'x' => (rest.get(1..3)?, 16, 3),
        'u' if rest.starts_with("u{") => rest.find('}').map(|end| (&rest[2..end], 16, end + 1))?,
        'u' => (rest.get(1..5)?, 16, 5),
        'U' => (rest.get(1..9)?, 16, 9),
        other => return (other == quote).then_some(quote),
    };
    *characters = rest[length..].chars();
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}

/// Between backticks nothing is escaped, and two backticks stand for one.
pub fn raw(source: &str) -> Read {
    let mut end = 0;
    while source[end..].starts_with('`') {
        end += 2 + source[end + 1..].find('`').ok_or(UNTERMINATED)?;
    }
    Ok((source[1..end - 1].replace("``", "`").into(), end))
}
