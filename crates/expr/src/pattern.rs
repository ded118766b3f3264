//! Regular expressions in Go's dialect, rewritten where Rust's is another. Compiling and searching are paid for.

use std::str::Chars;

use regex_automata::meta::{Config, Regex};
use regex_automata::nfa::thompson::WhichCaptures;

use crate::error::{Error, Result};
use crate::limits::Meter;

const MAX_COMPILED_BYTES: usize = 1 << 19;
const MAX_CACHE_BYTES: usize = 1 << 17;
/// A state is compiled twice, to search forwards and backwards.
const BYTES_PER_STATE: usize = 64;

/// Allows an expression up to a hundred different patterns, and pays for the memory of their searches.
const STEPS_PER_PATTERN: usize = 100_000;
const STEPS_PER_SOURCE_BYTE: usize = 100;
const STEPS_PER_UNICODE_CLASS: usize = 10_000;
/// To ignore case in a class, the compiler visits each of its characters, of which there can be a million.
const STEPS_PER_FOLDED_CLASS: usize = 500_000;

pub struct Pattern(Kind);

enum Kind {
    Literal(String),
    /// With about how many states a search may have to follow at once, which sets its price.
    Compiled(Regex, usize),
}

impl Pattern {
    pub fn compile(source: &str, meter: &mut Meter) -> Result<Self> {
        if !source.contains(|character| r"\.+*?()|[]{}^$".contains(character)) {
            meter.allocate_text(source.len())?;
            return Ok(Self(Kind::Literal(source.to_owned())));
        }
        meter.spend(source.len().saturating_mul(STEPS_PER_SOURCE_BYTE).saturating_add(STEPS_PER_PATTERN))?;
        let source = rewrite(source);
        meter.spend(price_of_classes(&source))?;
        let config = Config::new()
            .nfa_size_limit(Some(MAX_COMPILED_BYTES))
            .hybrid_cache_capacity(MAX_CACHE_BYTES)
            .which_captures(WhichCaptures::Implicit)
            .auto_prefilter(false)
            .onepass(false)
            .backtrack(false);
        let regex = Regex::builder().configure(config).build(&source).map_err(|error| {
            let report = error.syntax_error().map_or("it is too large".to_owned(), ToString::to_string);
            let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Error::Value(format!("invalid regular expression: {cause}"))
        })?;
        let bytes = regex.memory_usage();
        meter.allocate_text(bytes)?;
        Ok(Self(Kind::Compiled(regex, 1 + bytes / BYTES_PER_STATE)))
    }

    pub fn is_found_in(&self, text: &str, meter: &mut Meter) -> Result<bool> {
        match &self.0 {
            Kind::Literal(part) => meter.read_text(text).map(|()| text.contains(part)),
            Kind::Compiled(regex, width) => {
                meter.scan(text.len().saturating_mul(*width)).map(|()| regex.is_match(text))
            }
        }
    }
}

fn price_of_classes(source: &str) -> usize {
    let count = |marks: &[&str]| marks.iter().map(|mark| source.matches(mark).count()).sum::<usize>();
    let unicode = count(&[r"\p", r"\P"]);
    let mut flags = source.split("(?").skip(1).filter_map(|group| group.split([':', ')', '<']).next());
    if !flags.any(|flags| flags.contains('i')) {
        return unicode * STEPS_PER_UNICODE_CLASS;
    }
    let ranges = source.split('-').skip(1).filter(|end| end.starts_with(|it: char| !it.is_ascii())).count();
    (unicode + ranges + count(&["[^", "[:^", r"-\x{", r"-\u", r"-\U"])) * STEPS_PER_FOLDED_CLASS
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
        'Q' => regex_syntax::escape(until(characters, r"\E")),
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
