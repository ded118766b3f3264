//! Fills `{{args.name}}` into the strings of a metric.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::syntax::{Quotes, Syntax};

/// How much text the arguments may add to one metric.
const MAX_FILLED_BYTES: usize = 1 << 20;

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
    #[error("the arguments add more than {MAX_FILLED_BYTES} bytes to one metric")]
    TooLarge,
}

/// Values by placeholder, such as `args.service`.
pub(crate) type Values = BTreeMap<String, String>;

pub(crate) fn fill_text(text: &str, values: &Values) -> Result<String, PlaceholderError> {
    Filler::new(values).text(text, Syntax::Plain)
}

pub(super) struct Filler<'a> {
    values: &'a Values,
    room: usize,
    /// Whether the web provider's body is declared to be a form.
    sends_form: bool,
    pub used: Vec<&'a str>,
}

impl<'a> Filler<'a> {
    pub fn new(values: &'a Values) -> Self {
        Self { values, room: MAX_FILLED_BYTES, sends_form: false, used: Vec::new() }
    }

    pub fn metric(&mut self, metric: &Value) -> Result<Value, PlaceholderError> {
        let mut headers = metric["provider"]["web"]["headers"].as_array().into_iter().flatten();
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
            ["provider", "web", "url"]
            | ["provider", "prometheus", "address"]
            | ["provider", _, "authentication", "oauth2", "tokenUrl"] => Syntax::URL,
            ["provider", "web", "body"] => Syntax::of_body(text, self.sends_form),
            ["provider", "prometheus", "query"] | ["successCondition" | "failureCondition"] => {
                Syntax::Code(Quotes::default())
            }
            _ => Syntax::Plain,
        }
    }

    fn text(&mut self, mut rest: &str, mut syntax: Syntax) -> Result<String, PlaceholderError> {
        let mut filled = String::new();
        while let Some((before, opened)) = rest.split_once("{{") {
            let (tag, after) = opened.split_once("}}").ok_or(PlaceholderError::Unclosed)?;
            let found = self.values.get_key_value(tag.trim());
            let (name, value) = found.ok_or_else(|| PlaceholderError::Unknown(tag.to_owned()))?;
            syntax.read(before);
            let value =
                syntax.escape(value, after.is_empty()).ok_or_else(|| PlaceholderError::NotText(name.clone()))?;
            self.room = self.room.checked_sub(value.len()).ok_or(PlaceholderError::TooLarge)?;
            syntax.read(&value);
            filled.extend([before, &value]);
            self.used.push(name);
            rest = after;
        }
        Ok(filled + rest)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fill(metric: Value, value: &str) -> Result<Value, PlaceholderError> {
        Filler::new(&[("args.x".to_owned(), value.to_owned())].into()).metric(&metric)
    }

    fn web(field: &str, text: &str, value: &str) -> Value {
        fill(json!({"provider": {"web": {field: text}}}), value).unwrap()["provider"]["web"][field].clone()
    }

    #[test]
    fn an_argument_stays_in_its_part_of_a_url() {
        for (url, value, expected) in [
            ("http://a/?v={{args.x}}&w=1", "1&w=2#é +", "http://a/?v=1%26w%3D2%23%C3%A9%20%2B&w=1"),
            ("http://a/{{ args.x }}/b", "../c?d", "http://a/..%2Fc%3Fd/b"),
            ("http://{{args.x}}/b", "web.prod:8080", "http://web.prod:8080/b"),
            ("http://{{args.x}}.svc/b", "u@other/", "http://u%40other%2F.svc/b"),
            ("{{args.x}}/b", "https://a:1/c", "https://a:1/c/b"),
            ("http://a{{args.x}}", "/b?c=d", "http://a/b?c=d"),
        ] {
            assert_eq!(web("url", url, value), expected);
        }
        let climbing = fill(json!({"provider": {"web": {"url": "http://a/b/{{args.x}}/c"}}}), "..");
        assert_eq!(climbing, Err(PlaceholderError::NotText("args.x".into())));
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
