//! Reads a router's config, naming the field that is wrong.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::editor::Problem;

/// A key that is left empty counts as absent. Give `T` `deny_unknown_fields`, so that a misspelt key is named.
pub fn parse_config<T: DeserializeOwned>(config_json: &str) -> Result<T, Problem> {
    let mut config: Value =
        serde_json::from_str(config_json).map_err(|error| Problem::invalid("", format!("not JSON: {error}")))?;
    if !config.is_object() {
        return Err(Problem::invalid("", format!("expected a mapping of keys to values, found {config}")));
    }
    drop_nulls(&mut config);
    serde_path_to_error::deserialize(config).map_err(|error| {
        let path = error.path().to_string();
        Problem::invalid(path.trim_start_matches('.'), error.inner().to_string())
    })
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
