//! A provider's reply, and the ways in which it can be unreadable.

use http::StatusCode;
use rollweir_expr::{Document, MetricValue};
use serde::Deserialize;

use crate::Error;

/// A refusal is short, so there is no need to search a long reply for one.
const MAX_REFUSAL_BYTES: usize = 16 << 10;

pub struct Reply {
    pub status: StatusCode,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn require_success(&self) -> Result<(), Error> {
        if self.status.is_success() { Ok(()) } else { Err(Error::Status(self.status.as_u16())) }
    }

    /// The body of a success. A failure is given in the server's own words.
    pub(crate) fn accepted(&self) -> Result<&[u8], Error> {
        let body = self.body.trim_ascii();
        match self.require_success() {
            Ok(()) => Ok(&self.body),
            Err(error) if body.is_empty() => Err(error),
            Err(error) if is_html(body) => Err(Error::refused(error, "the reply is an HTML page, as from a proxy")),
            Err(error) => Err(Error::refused(error, String::from_utf8_lossy(body))),
        }
    }

    pub(crate) fn json<'a, T: Deserialize<'a>>(&'a self, expected: &str) -> Result<T, Error> {
        parse_json(self.accepted()?, expected)
    }

    pub(crate) fn mentions(&self, sign: &str) -> bool {
        self.body.len() <= MAX_REFUSAL_BYTES && String::from_utf8_lossy(&self.body).contains(sign)
    }
}

/// Leaves out the parser's own message, which can quote part of a secret that the server echoed.
pub(crate) fn parse_json<'a, T: Deserialize<'a>>(json: &'a [u8], expected: &str) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(|error| {
        let line = json.split(|byte| *byte == b'\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
        let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
        if rest.starts_with(b"NaN") || rest.starts_with(b"Infinity") {
            return Error::NotANumber;
        }
        unreadable(json, error.is_eof(), &format!("{expected} (line {}, column {})", error.line(), error.column()))
    })
}

pub(crate) fn unreadable(body: &[u8], ends_early: bool, expected: &str) -> Error {
    let cause = match body.trim_ascii() {
        [] => "it is empty, and ",
        body if is_html(body) => "it is an HTML page, as from a proxy or a login, and ",
        _ if ends_early => "it is cut short, and ",
        _ => "",
    };
    Error::Unparsable(format!("{cause}it is not {expected}"))
}

fn is_html(body: &[u8]) -> bool {
    let start = body[..body.len().min(16)].to_ascii_lowercase();
    start.starts_with(b"<!doctype html") || start.starts_with(b"<html")
}

pub(crate) fn too_deep() -> Error {
    Error::Unparsable(format!("it is nested deeper than the limit of {} levels", Document::MAX_DEPTH))
}

/// `json` is known to be JSON.
pub(crate) fn document(json: &str) -> Result<MetricValue, Error> {
    Document::parse(json.to_owned()).map(MetricValue::Json).map_err(|_| too_deep())
}

pub(crate) fn finite(text: &str) -> Result<f64, Error> {
    let number: f64 = text.trim().parse().map_err(|_| Error::Unparsable("a value is not a number".to_owned()))?;
    Some(number).filter(|number| number.is_finite()).ok_or(Error::NotANumber)
}
