//! Makes JSON merge patches (RFC 7386).

use serde_json::{Map, Value};

/// The smallest patch that turns `old` into `new`; `{}` for equal objects.
pub fn between(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = new
        .iter()
        .filter(|(key, value)| old.get(*key) != Some(value))
        .map(|(key, value)| (key.clone(), between(old.get(key).unwrap_or(&Value::Null), value)));
    Value::Object(removed.chain(changed).collect::<Map<_, _>>())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn mentions_only_what_changed() {
        let old = json!({"same": 1, "gone": 2, "list": [1], "nested": {"same": 1, "changed": 1}});
        let new = json!({"same": 1, "added": {"a": 1}, "list": [1, 2], "nested": {"same": 1, "changed": 2}});
        let patch = json!({"gone": null, "added": {"a": 1}, "list": [1, 2], "nested": {"changed": 2}});
        assert_eq!(super::between(&old, &new), patch);
    }
}
