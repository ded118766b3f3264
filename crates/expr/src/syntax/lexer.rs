//! Splits an expression into tokens.

use super::literal;
use crate::error::{Error, Result};
use crate::value::Value;

const KEYWORDS: [&str; 11] =
    ["not", "in", "or", "and", "matches", "contains", "startsWith", "endsWith", "let", "if", "else"];
const PAIRS: [&str; 11] = ["&&", "||", "==", "!=", "<=", ">=", "**", "??", "?.", "..", "::"];
const SINGLES: &str = "()[]{},;:?.|+-*/%^!=<>";

#[derive(Clone)]
pub enum Kind {
    Literal(Value),
    Name,
    /// An operator, a bracket or a keyword.
    Symbol,
    /// `#`, with any name that follows it.
    Pointer,
    End,
}

#[derive(Clone)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

pub fn syntax_error(source: &str, offset: usize, message: impl Into<String>) -> Error {
    Error::Syntax { message: message.into(), position: source[..offset].chars().count() + 1 }
}

/// The last token is always `End`.
pub fn tokenize(source: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = source;
    loop {
        rest = skip_blanks(rest);
        let offset = source.len() - rest.len();
        let (kind, length) = next(rest).map_err(|message| syntax_error(source, offset, message))?;
        tokens.push(Token { kind, text: &rest[..length], offset });
        if length == 0 {
            return Ok(tokens);
        }
        rest = &rest[length..];
    }
}

fn skip_blanks(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_start_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
        if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after;
        } else {
            return rest;
        }
    }
}

fn next(rest: &str) -> Result<(Kind, usize), String> {
    let Some(first) = rest.chars().next() else { return Ok((Kind::End, 0)) };
    let literal = |(value, length)| (Kind::Literal(value), length);
    match first {
        '"' | '\'' => literal::quoted(rest, first).map(literal),
        '`' => literal::raw(rest).map(literal),
        _ if rest.strip_prefix('.').unwrap_or(rest).starts_with(|next: char| next.is_ascii_digit()) => {
            literal::number(rest).map(literal)
        }
        '#' => Ok((Kind::Pointer, 1 + word(&rest[1..]).len())),
        _ if rest.starts_with("/*") => Err("unclosed comment".to_owned()),
        _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => Ok((Kind::Symbol, 2)),
        _ if SINGLES.contains(first) => Ok((Kind::Symbol, 1)),
        _ => match word(rest) {
            "" => Err(format!("unexpected character {first:?}")),
            word if KEYWORDS.contains(&word) => Ok((Kind::Symbol, word.len())),
            word => Ok((Kind::Name, word.len())),
        },
    }
}

/// The name that `text` starts with, which may be empty.
pub fn word(text: &str) -> &str {
    let end = text.find(|character: char| !character.is_alphanumeric() && !matches!(character, '_' | '$'));
    &text[..end.unwrap_or(text.len())]
}
