//! Keeps an argument text: escapes it for the place in a URL, JSON body, query or condition where it lands.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::url_path;

/// All but the characters that mean nothing anywhere in a URL.
const URL_TEXT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const HOST_TEXT: &AsciiSet = &URL_TEXT.remove(b':').remove(b'[').remove(b']');

/// The language of a string, and how far into it we have read.
#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Plain,
    Url(UrlPart),
    Json(Quotes),
    /// A query or a condition. Outside quotes an argument is code, which is how thresholds and ranges are passed.
    Code(Quotes),
}

#[derive(Clone, Copy)]
pub(super) enum UrlPart {
    /// Before `//`. An argument here gives the URL itself, or its beginning.
    Start {
        slashes: u8,
    },
    Host,
    Path,
    Query,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Quotes {
    open: Option<char>,
    after_backslash: bool,
}

impl Syntax {
    pub const URL: Self = Self::Url(UrlPart::Start { slashes: 0 });

    pub fn of_body(body: &str, is_form: bool) -> Self {
        let body = body.trim_start();
        if body.starts_with(['{', '[']) && !body.starts_with("{{") {
            Self::Json(Quotes::default())
        } else if is_form && body.contains('=') {
            Self::Url(UrlPart::Query)
        } else {
            Self::Plain
        }
    }

    pub fn read(&mut self, text: &str) {
        match self {
            Self::Plain => {}
            Self::Url(part) => *part = text.chars().fold(*part, UrlPart::after),
            Self::Json(quotes) | Self::Code(quotes) => text.chars().for_each(|character| quotes.read(character)),
        }
    }

    pub fn is_in_host_or_path(self) -> bool {
        matches!(self, Self::Url(UrlPart::Host | UrlPart::Path))
    }

    /// `value` as it must be written here, before the text `after`; None if no spelling would keep it text.
    pub fn escape<'v>(self, value: &'v str, after: &str) -> Option<Cow<'v, str>> {
        Some(match self {
            Self::Plain | Self::Url(UrlPart::Start { .. }) => value.into(),
            // `http://web{{args.path}}` can only mean that the argument is the rest of the URL.
            Self::Url(UrlPart::Host) if after.is_empty() && value.starts_with('/') => value.into(),
            // The host ends with the argument anyway, so a slash in it cuts nothing off.
            Self::Url(UrlPart::Host) if after.is_empty() || after.starts_with(['/', '?', '#']) => {
                let (host, path) = value.split_at(value.find('/').unwrap_or(value.len()));
                format!("{}{}", utf8_percent_encode(host, HOST_TEXT), url_path::escape(path)).into()
            }
            Self::Url(UrlPart::Host) => utf8_percent_encode(value, HOST_TEXT).into(),
            Self::Url(UrlPart::Path) => url_path::escape(value).into(),
            Self::Url(UrlPart::Query) => utf8_percent_encode(value, URL_TEXT).into(),
            Self::Json(Quotes { open: Some(_), .. }) => inside_json_string(value).into(),
            Self::Json(_) if serde_json::from_str::<IgnoredAny>(value).is_ok() => value.into(),
            Self::Json(_) => Value::from(value).to_string().into(),
            Self::Code(Quotes { open: Some('`'), .. }) if value.contains('`') => return None,
            Self::Code(Quotes { open: Some('`') | None, .. }) => value.into(),
            Self::Code(Quotes { open: Some(quote), .. }) => inside_code_string(value, quote).into(),
        })
    }
}

impl UrlPart {
    fn after(self, character: char) -> Self {
        match (self, character) {
            (_, '?' | '#') => Self::Query,
            (Self::Start { slashes: 0 }, '/') => Self::Start { slashes: 1 },
            (Self::Start { .. }, '/') => Self::Host,
            (Self::Host, '/') => Self::Path,
            _ => self,
        }
    }
}

impl Quotes {
    fn read(&mut self, character: char) {
        match self.open {
            _ if self.after_backslash => self.after_backslash = false,
            Some(quote) if quote == character => self.open = None,
            Some(quote) => self.after_backslash = character == '\\' && quote != '`',
            None => self.open = Some(character).filter(|it| matches!(it, '"' | '\'' | '`')),
        }
    }
}

pub(super) fn inside_json_string(value: &str) -> String {
    let quoted = Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Escapes only what would end the string, so a regular expression's own backslashes keep their meaning.
fn inside_code_string(value: &str, quote: char) -> String {
    let mut escaped = String::with_capacity(value.len());
    let mut characters = value.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => escaped.extend(['\\', characters.next().unwrap_or('\\')]),
            '\n' => escaped.push_str("\\n"),
            _ if character == quote => escaped.extend(['\\', quote]),
            _ => escaped.push(character),
        }
    }
    escaped
}
