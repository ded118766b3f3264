//! The `matches` of a rule: building them, intersecting them, and which of two a gateway prefers.

use rollweir_plugin_sdk::routes::{Kind, json};
use rollweir_plugin_sdk::v1::string_match::Kind as Text;
use rollweir_plugin_sdk::v1::{HeaderMatch, RequestMatch, StringMatch};
use serde_json::{Value, json};

use crate::kinds::HTTP_ROUTE;

const EXACT: &str = "Exact";
const PREFIX: &str = "PathPrefix";
const REGEX: &str = "RegularExpression";

/// What Gateway API cannot say, or a gateway cannot do.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Inexpressible {
    #[error("Gateway API matches a method only with `exact`")]
    InexactMethod,
    #[error("one match cannot hold both {0} and {1}")]
    TwoConditions(String, String),
    #[error("a rule that replaces its path prefix can be copied only whole, under one match")]
    ReplacedPrefix,
    #[error("it would draw requests from a rule whose weights are not this Rollout's")]
    ForeignSplit,
    #[error("GatewayClass {class} does not list {feature} among its supportedFeatures")]
    Unsupported { class: String, feature: &'static str },
    #[error("its gateway, {controller}, {outcome}")]
    KnownGap { controller: &'static str, outcome: &'static str },
    #[error("that makes {count} {what}, and Gateway API allows {most}")]
    TooMany { count: usize, most: usize, what: &'static str },
    #[error("the route and the steps have too many matches to compare; mirror by fewer")]
    TooIntricate,
}

/// A rule's matches. One without any takes every request.
pub fn of(rule: &Value, kind: &Kind) -> Vec<Value> {
    match json::items(&rule["matches"]) {
        [] if *kind == HTTP_ROUTE => vec![json!({"path": {"type": PREFIX, "value": "/"}})],
        [] => vec![json!({})],
        matches => matches.to_vec(),
    }
}

pub fn header(wanted: &HeaderMatch) -> Value {
    let (kind, value) = match text_of(&wanted.value) {
        Some(Text::Exact(value)) => (EXACT, value.clone()),
        Some(Text::Prefix(prefix)) => (REGEX, format!("{}.*", escape(prefix))),
        Some(Text::Regex(regex)) => (REGEX, regex.clone()),
        None => (REGEX, ".*".into()),
    };
    json!({"name": wanted.name, "type": kind, "value": value})
}

pub fn request(wanted: &RequestMatch) -> Result<Value, Inexpressible> {
    let (kind, value) = match text_of(&wanted.path) {
        Some(Text::Exact(path)) => (EXACT, path.as_str()),
        Some(Text::Prefix(path)) => (PREFIX, path.as_str()),
        Some(Text::Regex(path)) => (REGEX, path.as_str()),
        None => (PREFIX, "/"),
    };
    let headers = Vec::from_iter(wanted.headers.iter().map(header));
    let mut request = json!({"path": {"type": kind, "value": value}, "headers": headers});
    match text_of(&wanted.method) {
        Some(Text::Exact(method)) => request["method"] = json!(method),
        Some(_) => return Err(Inexpressible::InexactMethod),
        None => {}
    }
    Ok(request)
}

fn text_of(wanted: &Option<StringMatch>) -> Option<&Text> {
    wanted.as_ref()?.kind.as_ref()
}

fn escape(literal: &str) -> String {
    literal.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

pub fn same_name(a: &Value, b: &Value) -> bool {
    json::text(&a["name"]).eq_ignore_ascii_case(json::text(&b["name"]))
}

/// The HTTP requests that fit both, as `base` with what `other` adds to it. None if there are none.
pub fn narrow(base: &Value, other: &Value) -> Result<Option<Value>, Inexpressible> {
    let mut both = base.clone();
    match (base["method"].as_str(), other["method"].as_str()) {
        (Some(ours), Some(theirs)) if ours != theirs => return Ok(None),
        (_, Some(method)) => both["method"] = json!(method),
        (_, None) => {}
    }
    let (our_path, their_path) = (Path::of(base), Path::of(other));
    if !their_path.covers(&our_path) {
        if !our_path.covers(&their_path) {
            return disjoint_unless_regex((our_path.kind, our_path.value), (their_path.kind, their_path.value));
        }
        both["path"] = other["path"].clone();
    }
    for list in ["headers", "queryParams"] {
        for theirs in json::items(&other[list]) {
            match json::items(&base[list]).iter().find(|ours| same_name(ours, theirs)) {
                Some(ours) if condition(ours) == condition(theirs) => {}
                Some(ours) => return disjoint_unless_regex(condition(ours), condition(theirs)),
                None => both[list] = json::items(&both[list]).iter().chain([theirs]).cloned().collect(),
            }
        }
    }
    Ok(Some(both))
}

fn condition(entry: &Value) -> (&str, &str) {
    (entry["type"].as_str().unwrap_or(EXACT), json::text(&entry["value"]))
}

fn disjoint_unless_regex(a: (&str, &str), b: (&str, &str)) -> Result<Option<Value>, Inexpressible> {
    if a.0 == REGEX || b.0 == REGEX {
        return Err(Inexpressible::TwoConditions(format!("{} {}", a.0, a.1), format!("{} {}", b.0, b.1)));
    }
    Ok(None)
}

/// Of two matches that fit a request, a gateway takes the greater; of equal ones, that of the earlier rule.
pub fn precedence(request: &Value) -> impl Ord + use<> {
    let path = Path::of(request);
    let count = |list: &str| json::items(&request[list]).len();
    (path.kind == EXACT, path.value.len(), !request["method"].is_null(), count("headers"), count("queryParams"))
}

#[derive(PartialEq)]
pub struct Path<'a> {
    kind: &'a str,
    value: &'a str,
}

impl<'a> Path<'a> {
    pub fn of(request: &'a Value) -> Self {
        let path = &request["path"];
        Self { kind: path["type"].as_str().unwrap_or(PREFIX), value: path["value"].as_str().unwrap_or("/") }
    }

    /// A prefix matches whole segments.
    fn covers(&self, inner: &Path) -> bool {
        let prefix = self.value.trim_end_matches('/');
        let is_below = inner.value.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self == inner || (self.kind == PREFIX && (prefix.is_empty() || (inner.kind != REGEX && is_below)))
    }
}
