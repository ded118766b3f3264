//! Fills `{{args.name}}` into the strings of a metric.

use std::collections::{BTreeMap, BTreeSet};

use rollweir_queries::{Field, KINDS, Kind};
use serde_json::{Map, Value};

use super::syntax::{Quotes, Syntax};
use super::url_path;

/// How much text the arguments may add to one run.
pub(super) const MAX_FILLED_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlaceholderError {
    #[error("failed to resolve {{{{{0}}}}}")]
    Unknown(String),
    #[error("argument \"{0}\" was not supplied")]
    NotSupplied(String),
    #[error("a `{{{{` has no closing `}}}}`")]
    Unclosed,
    #[error("the value of {{{{{0}}}}} would not stay text where it is used")]
    NotText(String),
    #[error("the value of {{{{{0}}}}} would climb out of its place in the URL's path with `..`")]
    Climbs(String),
    #[error("the arguments add more than the limit of {} MiB to the metrics", MAX_FILLED_BYTES >> 20 )]
    TooLarge,
}

/// Values by placeholder, such as `args.service`.
pub(crate) type Values = BTreeMap<String, String>;

pub(crate) fn fill_text(text: &str, values: &Values) -> Result<String, PlaceholderError> {
    Filler::new(values, MAX_FILLED_BYTES).text(text, Syntax::Plain)
}

pub(super) struct Filler<'a> {
    values: &'a Values,
    /// How many bytes the arguments may still add.
    pub room: usize,
    /// Whether the request's body is declared to be a form.
    sends_form: bool,
    pub used: BTreeSet<&'a str>,
}

impl<'a> Filler<'a> {
    pub fn new(values: &'a Values, room: usize) -> Self {
        Self { values, room, sends_form: false, used: BTreeSet::new() }
    }

    pub fn metric(&mut self, metric: &Value) -> Result<Value, PlaceholderError> {
        let with_body = KINDS.iter().filter(|provider| provider.has(Field::Body));
        let mut headers =
            with_body.filter_map(|provider| metric["provider"][provider.key]["headers"].as_array()).flatten();
        self.sends_form =
            headers.any(|header| header["value"].as_str().is_some_and(|it| it.contains("x-www-form-urlencoded")));
        self.tree(metric, &mut Vec::new())
    }

    fn tree<'v>(&mut self, value: &'v Value, path: &mut Vec<&'v str>) -> Result<Value, PlaceholderError> {
        Ok(match value {
            Value::String(text) => {
                let filled = self.text(text, self.syntax_at(path, text))?;
                // A Secret made with `echo` ends in a newline, which no header can carry.
                let is_header = matches!(path[..], ["provider", _, "headers", _]);
                if is_header { filled.trim().into() } else { filled.into() }
            }
            Value::Array(items) => items.iter().map(|item| self.tree(item, path)).collect::<Result<_, _>>()?,
            Value::Object(fields) => {
                let mut filled = Map::new();
                for (key, field) in fields {
                    path.push(key);
                    filled.insert(self.text(key, Syntax::Plain)?, self.tree(field, path)?);
                    path.pop();
                }
                filled.into()
            }
            scalar => scalar.clone(),
        })
    }

    fn syntax_at(&self, path: &[&str], text: &str) -> Syntax {
        match path {
            ["successCondition" | "failureCondition"] => Syntax::Code(Quotes::default()),
            ["provider", key, field @ ..] => match Kind::named(key).and_then(|kind| kind.field(field)) {
                Some(Field::Url) => Syntax::URL,
                Some(Field::Code) => Syntax::Code(Quotes::default()),
                Some(Field::Body) => Syntax::of_body(text, self.sends_form),
                Some(Field::Form) => Syntax::of_body(text, true),
                None => Syntax::Plain,
            },
            _ => Syntax::Plain,
        }
    }

    fn text(&mut self, mut rest: &str, mut syntax: Syntax) -> Result<String, PlaceholderError> {
        let (mut filled, mut in_path) = (String::new(), Vec::new());
        while let Some((before, opened)) = rest.split_once("{{") {
            let (tag, after) = opened.split_once("}}").ok_or(PlaceholderError::Unclosed)?;
            let found = self.values.get_key_value(tag.trim());
            let (name, value) = found.ok_or_else(|| PlaceholderError::Unknown(tag.to_owned()))?;
            syntax.read(before);
            let may_climb = syntax.is_in_host_or_path();
            let value = syntax.escape(value, after).ok_or_else(|| PlaceholderError::NotText(name.clone()))?;
            self.room = self.room.checked_sub(value.len()).ok_or(PlaceholderError::TooLarge)?;
            syntax.read(&value);
            filled.extend([before, &value]);
            in_path.extend(may_climb.then(|| (filled.len() - value.len()..filled.len(), name)));
            self.used.insert(name);
            rest = after;
        }
        filled.push_str(rest);
        url_path::climber(&filled, &in_path).map_or(Ok(filled), |name| Err(PlaceholderError::Climbs(name.clone())))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fill(metric: Value, value: &str) -> Result<Value, PlaceholderError> {
        Filler::new(&[("args.x".to_owned(), value.to_owned())].into(), MAX_FILLED_BYTES).metric(&metric)
    }

    fn web(field: &str, text: &str, value: &str) -> Value {
        fill(json!({"provider": {"web": {field: text}}}), value).unwrap()["provider"]["web"][field].clone()
    }

    #[test]
    fn an_argument_stays_in_its_part_of_a_url() {
        for (url, value, expected) in [
            ("http://a/?v={{args.x}}&w=1", "1&w=2#é +", "http://a/?v=1%26w%3D2%23%C3%A9%20%2B&w=1"),
            ("http://a/{{ args.x }}/b", "c?d#e\\f\t", "http://a/c%3Fd%23e%5Cf%09/b"),
            ("http://a/{{args.x}}", "v1/ready", "http://a/v1/ready"),
            ("http://a/{{args.x}}", "g%2Fp/100%/a:b,c@..d", "http://a/g%2Fp/100%25/a:b,c@..d"),
            ("http://a/../{{args.x}}", "//other/b", "http://a/..///other/b"),
            ("http://a{{args.x}}?v=1", "/b/c?d", "http://a/b/c%3Fd?v=1"),
            ("http://{{args.x}}/b", "web:80/v1", "http://web:80/v1/b"),
            ("http://u:{{args.x}}@a/b", "p/w%41", "http://u:p%2Fw%2541@a/b"),
            ("http://{{args.x}}/b", "web.prod:8080", "http://web.prod:8080/b"),
            ("http://{{args.x}}.svc/b", "u@other/", "http://u%40other%2F.svc/b"),
            ("{{args.x}}/b", "https://a:1/c", "https://a:1/c/b"),
            ("http://a{{args.x}}", "/b?c=d", "http://a/b?c=d"),
        ] {
            assert_eq!(web("url", url, value), expected);
        }
    }

    #[test]
    fn an_argument_cannot_climb_a_path_however_it_is_spelled() {
        let alone = ["..", "a/../b", "%2e%2E/a", ".%2e", "..%2fa", "a%5c..", "%252e%252e", "..;x/a"];
        let alone = alone.map(|value| ("http://a/b/{{args.x}}/c", value));
        let joined =
            [("http://a/b/.{{args.x}}", "."), ("http://a/b/{{args.x}}{{args.x}}", "."), ("http://a/.{{args.x}}.", "")];
        for (url, value) in alone.into_iter().chain(joined) {
            let filled = fill(json!({"provider": {"web": {"url": url}}}), value);
            assert_eq!(filled, Err(PlaceholderError::Climbs("args.x".into())), "{value} in {url}");
        }
    }

    #[test]
    fn an_argument_stays_one_value_in_json() {
        let odd = "a\", \"admin\": \"b\\\n";
        for (body, value, expected) in [
            (r#"{"v": "{{args.x}}"}"#, odd, json!({"v": odd})),
            (r#"{"v": {{args.x}} }"#, "12", json!({"v": 12})),
            (r#"{"v": {{args.x}} }"#, "1, \"w\": 2", json!({"v": "1, \"w\": 2"})),
            ("{{args.x}}", "[1]", json!([1])),
        ] {
            assert_eq!(serde_json::from_str::<Value>(web("body", body, value).as_str().unwrap()).unwrap(), expected);
        }
        let metric = json!({"provider": {"web": {"jsonBody": {"{{args.x}}": ["{{args.x}}", 1]}}}});
        assert_eq!(fill(metric, odd).unwrap()["provider"]["web"]["jsonBody"], json!({odd: [odd, 1]}));
    }

    #[test]
    fn an_argument_stays_one_field_of_a_form() {
        let headers = json!([{"key": "Content-Type", "value": "application/x-www-form-urlencoded"}]);
        let metric = json!({"provider": {"web": {"headers": headers, "body": "a={{args.x}}"}}});
        assert_eq!(fill(metric, "1&b=2").unwrap()["provider"]["web"]["body"], "a=1%26b%3D2");
    }

    #[test]
    fn an_argument_cannot_end_a_quoted_string_of_a_query() {
        for (query, value, expected) in [
            (r#"up{job="{{args.x}}"}"#, r#"a"} or up{b="\"#, r#"up{job="a\"} or up{b=\"\\"}"#),
            (r#"up{job=~"{{args.x}}"}"#, r"a\\.b", r#"up{job=~"a\\.b"}"#),
            (r#"up{a="b", {{args.x}} }"#, r#"c="d""#, r#"up{a="b", c="d" }"#),
        ] {
            let filled = fill(json!({"provider": {"prometheus": {"query": query}}}), value).unwrap();
            assert_eq!(filled["provider"]["prometheus"]["query"], expected);
        }
    }

    #[test]
    fn a_value_is_not_searched_for_placeholders() {
        assert_eq!(fill(json!("{{args.x}}"), "{{args.y}}").unwrap(), "{{args.y}}");
    }

    #[test]
    fn refuses_what_it_cannot_fill() {
        assert_eq!(fill(json!("{{args.y}}"), "").unwrap_err().to_string(), "failed to resolve {{args.y}}");
        assert_eq!(fill(json!("{{args.x"), ""), Err(PlaceholderError::Unclosed));
        assert_eq!(fill(json!("{{args.x}}".repeat(2000)), &"a".repeat(1000)), Err(PlaceholderError::TooLarge));
    }
}
