//! Regular expressions in Go's dialect, rewritten where the `regex` crate reads them otherwise.

use std::str::Chars;

use regex::{Regex, RegexBuilder};

use crate::error::{Error, Result};

const MAX_COMPILED_BYTES: usize = 1 << 19;
const BYTES_PER_STATE: usize = 64;

pub struct Pattern {
    pub regex: Regex,
    /// About how many states a search may have to follow at once, which sets its price.
    pub width: usize,
}

pub fn compile(source: &str) -> Result<Pattern> {
    let mut builder = RegexBuilder::new(&rewrite(source));
    builder.dfa_size_limit(MAX_COMPILED_BYTES);
    // The crate does not tell a pattern's size, only whether it fits.
    let mut size = 1024;
    loop {
        match builder.size_limit(size).build() {
            Ok(regex) => return Ok(Pattern { regex, width: size / BYTES_PER_STATE }),
            Err(regex::Error::CompiledTooBig(_)) if size < MAX_COMPILED_BYTES => size *= 2,
            Err(error) => {
                let report = error.to_string();
                let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
                return Err(Error::Value(format!("invalid regular expression: {cause}")));
            }
        }
    }
}

fn rewrite(source: &str) -> String {
    let mut output = String::new();
    let mut characters = source.chars();
    let mut class_start = None;
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match (character, class_start) {
            ('\\', _) => output.push_str(&escape(&mut characters)),
            ('[', None) => {
                output.push('[');
                class_start = Some(output.len());
            }
            ('[', Some(_)) if rest.starts_with(':') => output.push_str(&format!("[{}]", until(&mut characters, "]"))),
            ('[' | '&' | '~', Some(_)) => output.extend(['\\', character]),
            (']', Some(start)) if !matches!(&output[start..], "" | "^") => {
                output.push(']');
                class_start = None;
            }
            ('{', None) if !starts_with_count(rest) => output.push_str("\\{"),
            _ => output.push(character),
        }
    }
    output
}

/// Go's `\d`, `\w`, `\s` and `\b` know only ASCII.
fn escape(characters: &mut Chars<'_>) -> String {
    let Some(letter) = characters.next() else { return "\\".to_owned() };
    let negation = if letter.is_uppercase() { "^" } else { "" };
    match letter {
        'd' | 'D' => format!("[{negation}0-9]"),
        'w' | 'W' => format!("[{negation}0-9A-Za-z_]"),
        's' | 'S' => format!(r"[{negation}\t\n\f\r ]"),
        'b' | 'B' => format!(r"(?-u:\{letter})"),
        '<' | '>' => letter.to_string(),
        'Q' => regex::escape(until(characters, r"\E")),
        'p' | 'P' | 'x' if characters.as_str().starts_with('{') => format!(r"\{letter}{}}}", until(characters, "}")),
        _ => format!(r"\{letter}"),
    }
}

/// Consumes the text up to and including `end`, and returns it without `end`.
fn until<'a>(characters: &mut Chars<'a>, end: &str) -> &'a str {
    let rest = characters.as_str();
    let (before, after) = rest.split_once(end).unwrap_or((rest, ""));
    *characters = after.chars();
    before
}

fn starts_with_count(rest: &str) -> bool {
    rest.starts_with(|first: char| first.is_ascii_digit())
        && rest.trim_start_matches(|next: char| next.is_ascii_digit() || next == ',').starts_with('}')
}
