//! Keeps an object that is small to store and huge to parse from taking the memory of all others (rule L).
//!
//! The API server takes 1.5 MB of `[{"a":1},…]`, which is over 100 MB as parsed JSON.

use std::collections::BTreeMap;

use rollweir_api::SpecError;
use serde_json::value::{RawValue, to_raw_value};

const MAX_OBJECTS: usize = 20_000;
const MAX_VALUES: usize = 100_000;
/// Half of what the parser takes, as a spec's parts are nested again in what we write.
const MAX_DEPTH: usize = 64;

type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// An object without the fields that took it past the limits.
pub struct Cut {
    pub json: String,
    /// For the first field of the spec that was left out.
    pub error: Option<SpecError>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Size {
    objects: usize,
    values: usize,
    depth: usize,
}

impl Size {
    fn of(json: &str) -> Self {
        let (mut size, mut depth, mut in_text) = (Self::default(), 0, false);
        let mut bytes = json.bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => in_text = !in_text,
                b'\\' => _ = bytes.next(),
                _ if in_text => {}
                b'{' | b'[' => {
                    depth += 1;
                    size.depth = size.depth.max(depth);
                    size.objects += usize::from(byte == b'{');
                    size.values += 1;
                }
                b'}' | b']' => depth = depth.saturating_sub(1),
                b',' => size.values += 1,
                _ => {}
            }
        }
        size
    }

    fn plus(self, other: Self) -> Self {
        Self { objects: self.objects + other.objects, values: self.values + other.values, depth: other.depth }
    }

    fn fits(self, leeway: usize) -> bool {
        self.objects <= MAX_OBJECTS * leeway && self.values <= MAX_VALUES * leeway && self.depth <= MAX_DEPTH
    }
}

/// None if each of these top-level `parts` is within `leeway` times the limits.
pub fn cut(json: &str, parts: &[&str], leeway: usize) -> Option<Cut> {
    if Size::of(json).fits(leeway) {
        return None;
    }
    let object: Fields = serde_json::from_str(json).ok()?;
    let (mut smaller, mut error) = (BTreeMap::new(), None);
    for (part, contents) in object.iter().filter(|(part, _)| parts.contains(&part.as_str())) {
        let mut fields: Fields = serde_json::from_str(contents.get()).unwrap_or_default();
        let Some(field) = keep_smallest(&mut fields, leeway) else { continue };
        smaller.insert(part, to_raw_value(&fields).ok()?);
        if part == "spec" {
            let limits = format!("{MAX_OBJECTS} objects, {MAX_VALUES} values and {MAX_DEPTH} levels");
            error = Some(SpecError::new(format!("spec.{field}"), format!("Too large: a spec has at most {limits}")));
        }
    }
    let rest: BTreeMap<_, _> =
        object.iter().map(|(part, whole)| (part, smaller.get(part).map_or(*whole, |it| &**it))).collect();
    Some(Cut { json: serde_json::to_string(&rest).ok()?, error })
}

/// Keeps the fields that fit together, and names one that does not.
fn keep_smallest(fields: &mut Fields, leeway: usize) -> Option<String> {
    let mut sized: Vec<_> = fields.iter().map(|(name, field)| (Size::of(field.get()), name.clone())).collect();
    sized.sort_by_key(|(size, _)| size.values);
    let (mut total, mut left_out) = (Size::default(), None);
    for (size, name) in sized {
        let with_it = total.plus(Size { values: size.values + 1, ..size });
        if with_it.fits(leeway) {
            total = with_it;
        } else {
            fields.remove(&name);
            left_out = Some(name);
        }
    }
    left_out
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn rollout(template: &str) -> String {
        format!(
            r#"{{"metadata":{{"name":"a"}},"spec":{{"replicas":2,"template":{template}}},"status":{{"abort":true}}}}"#
        )
    }

    #[test]
    fn only_the_field_that_is_too_large_or_deep_goes() {
        let list = |item: &str, count| format!("[{}]", vec![item; count].join(","));
        for template in [list(r#"{"a":1}"#, 20_001), list("1", 100_001), "[".repeat(200) + &"]".repeat(200)] {
            let Cut { json, error } = cut(&rollout(&template), &["spec", "status"], 1).unwrap();
            let rest = json!({"metadata": {"name": "a"}, "spec": {"replicas": 2}, "status": {"abort": true}});
            assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), rest);
            assert_eq!(error.unwrap().path, "spec.template");
        }
    }

    #[test]
    fn text_counts_as_one_value_whatever_is_in_it() {
        assert!(cut(&rollout(&json!(r#"\"{[,"#.repeat(100_000)).to_string()), &["spec"], 1).is_none());
    }
}
