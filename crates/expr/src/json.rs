//! JSON that stays text, and is read in place. As a tree, a reply can take a hundred times its size.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IgnoredAny;

/// Text that is known to be one JSON value.
#[derive(Clone, Debug, PartialEq)]
pub struct Document(pub(crate) Arc<String>);

pub enum NotADocument {
    /// It is not JSON, and is handed back.
    Text(String),
    TooDeep,
}

/// One value of a [`Document`], with no space around it.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a>(pub &'a str);

pub(crate) enum Shape<'a> {
    Null,
    Bool(bool),
    Number(f64),
    Text(Cow<'a, str>),
    Array,
    Object,
}

impl Document {
    pub const MAX_DEPTH: usize = 127;

    pub fn parse(text: String) -> Result<Self, NotADocument> {
        if serde_json::from_str::<IgnoredAny>(&text).is_err() {
            return Err(NotADocument::Text(text));
        }
        let document = Self(Arc::new(text));
        if document.root().depth() > Self::MAX_DEPTH { Err(NotADocument::TooDeep) } else { Ok(document) }
    }

    pub(crate) fn root(&self) -> Json<'_> {
        Json(self.0.trim_ascii())
    }

    /// One of this document's own values, as a document.
    pub(crate) fn part(&self, part: Json<'_>) -> Self {
        if part.0.len() == self.root().0.len() { self.clone() } else { Self(Arc::new(part.0.to_owned())) }
    }
}

impl From<serde_json::Value> for Document {
    fn from(value: serde_json::Value) -> Self {
        Self(Arc::new(value.to_string()))
    }
}

impl<'a> Json<'a> {
    pub fn shape(self) -> Shape<'a> {
        match self.0.as_bytes()[0] {
            b'n' => Shape::Null,
            b't' | b'f' => Shape::Bool(self.0 == "true"),
            b'"' => Shape::Text(self.text()),
            b'[' => Shape::Array,
            b'{' => Shape::Object,
            _ => Shape::Number(self.0.parse().unwrap_or(f64::NAN)),
        }
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// The elements of an array, or the names and values of an object by turns. A scalar has none.
    pub fn parts(self) -> impl Iterator<Item = Json<'a>> {
        let mut rest = self.0.strip_prefix(['[', '{']).unwrap_or("]");
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
            if rest.starts_with([']', '}']) {
                return None;
            }
            let (part, after) = rest.split_at(measure(rest).0);
            rest = after;
            Some(Json(part))
        })
    }

    /// An object's fields as they are written, repeated names included.
    pub fn pairs(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let mut parts = Json(if self.is_object() { self.0 } else { "{}" }).parts();
        std::iter::from_fn(move || Some((parts.next()?.text(), parts.next()?)))
    }

    /// Of two fields with one name, the later counts.
    pub fn fields(self) -> BTreeMap<Cow<'a, str>, Json<'a>> {
        let mut fields = BTreeMap::new();
        fields.extend(self.pairs());
        fields
    }

    pub fn field(self, name: &str) -> Option<Json<'a>> {
        self.pairs().filter(|(key, _)| key == name).last().map(|(_, value)| value)
    }

    pub fn depth(self) -> usize {
        measure(self.0).1
    }

    /// A string with half of a surrogate pair keeps its escapes.
    fn text(self) -> Cow<'a, str> {
        let inner = &self.0[1..self.0.len() - 1];
        let decoded = inner.contains('\\').then(|| serde_json::from_str::<String>(self.0).ok()).flatten();
        decoded.map_or(Cow::Borrowed(inner), Cow::Owned)
    }
}

/// The length and the depth of the value that `json` starts with.
fn measure(json: &str) -> (usize, usize) {
    let (mut depth, mut deepest, mut in_string, mut escaped) = (0, 0, false, false);
    for (at, byte) in json.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'"' if in_string && depth == 0 => return (at + 1, 0),
            b'"' => in_string = !in_string,
            _ if in_string => escaped = byte == b'\\',
            b'[' | b'{' => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b']' | b'}' | b',' | b' ' | b'\t' | b'\r' | b'\n' if depth == 0 => return (at, 0),
            b']' | b'}' if depth == 1 => return (at + 1, deepest),
            b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    (json.len(), deepest)
}
