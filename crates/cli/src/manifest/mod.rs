//! Reads manifest files as kubectl does, and remembers the line of every field.

mod files;
mod node;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rollweir_api::{ResourceKind, names};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

pub use self::files::{Files, Input};
use self::node::{Lines, Node};

const LARGEST_FILE_MIB: u64 = 32;

/// One object of a file.
pub struct Document {
    pub file: String,
    pub object: Value,
    lines: Lines,
}

#[derive(Debug)]
pub struct Unreadable {
    pub file: String,
    pub line: Option<u64>,
    pub reason: String,
}

fn name_of(path: &Path) -> String {
    if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub fn read_file(path: &Path) -> Result<Vec<Document>, Unreadable> {
    let file = name_of(path);
    match read_bytes(path) {
        Ok(bytes) => parse(&file, &encoding_rs::UTF_8.decode(&bytes).0),
        Err(error) => Err(Unreadable { file, line: None, reason: error.to_string() }),
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let (mut bytes, limit) = (Vec::new(), LARGEST_FILE_MIB << 20);
    if source.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("the file is larger than {LARGEST_FILE_MIB} MiB; split it")));
    }
    Ok(bytes)
}

pub fn parse(file: &str, text: &str) -> Result<Vec<Document>, Unreadable> {
    // The library's own limits are sized for a config file, not for a rendered fleet.
    let budget = serde_saphyr::budget! {
        max_documents: 100_000, max_nodes: 4_000_000, max_events: 8_000_000, enforce_alias_anchor_ratio: false,
    };
    let mut options = serde_saphyr::options! {
        budget: budget, legacy_octal_numbers: true, emit_comments: false, with_snippet: false,
    };
    options.alias_limits.max_total_replayed_events = 100_000;
    let roots: Vec<Spanned<Node>> =
        serde_saphyr::from_multiple_with_options(text, options).map_err(|error| syntax_error(file, text, &error))?;
    let objects = roots.into_iter().map(Node::placed).flat_map(Node::into_objects);
    Ok(objects.map(|Node { value, lines }| Document { file: file.to_owned(), object: value, lines }).collect())
}

fn syntax_error(file: &str, text: &str, error: &serde_saphyr::Error) -> Unreadable {
    let line = error.location().map(|location| location.line());
    // Text pasted from a web page has these, and they cannot be seen.
    let is_near = |number: u64| line.is_some_and(|line| line.abs_diff(number) <= 1);
    let pasted = (1..).zip(text.lines()).find(|(number, content)| is_near(*number) && content.contains('\u{a0}'));
    let hint = pasted.map(|(number, _)| format!("; line {number} has a no-break space (U+00A0)")).unwrap_or_default();
    Unreadable { file: file.to_owned(), line, reason: error.render_with_formatter(&UserMessageFormatter) + &hint }
}

impl Document {
    /// The line of a field such as `spec.steps[1].pause` or, if it is missing, of the nearest field around it.
    pub fn line_of(&self, path: &str) -> u64 {
        self.lines.find(&format!(".{path}"))
    }

    pub fn kind(&self) -> &str {
        self.object["kind"].as_str().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// Its kind, if it is one of ours or a misspelling of one. Other projects have a Rollout too, and Argo's other
    /// projects share our group.
    pub fn resource_kind(&self) -> Option<ResourceKind> {
        let group = self.object["apiVersion"].as_str()?.split('/').next()?;
        let is_our_group = !group.contains('.') || is_spelt_like(group, names::GROUP);
        ResourceKind::ALL.into_iter().find(|kind| is_our_group && is_spelt_like(self.kind(), kind.name()))
    }
}

/// Whether two words differ by no more than case and a slip or two of the keyboard.
pub fn is_spelt_like(typed: &str, known: &str) -> bool {
    typed.len().abs_diff(known.len()) <= 2
        && strsim::damerau_levenshtein(&typed.to_lowercase(), &known.to_lowercase()) <= 2
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.file, self.reason)
    }
}

impl std::error::Error for Unreadable {}
