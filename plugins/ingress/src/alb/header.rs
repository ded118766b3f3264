//! A header route: an action with conditions, and a path in every rule that leads to it.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{Problem, json};
use rollweir_plugin_sdk::v1::HeaderRule;
use rollweir_plugin_sdk::v1::string_match::Kind;
use serde_json::{Value, json};

use crate::ingress;

/// A request must fit every header, and one of each header's values.
pub fn conditions(rule: &HeaderRule) -> Result<String, Problem> {
    let mut headers: Vec<(&str, Vec<&str>)> = Vec::new();
    for header in &rule.matches {
        let Some(Kind::Exact(value)) = header.value.as_ref().and_then(|value| value.kind.as_ref()) else {
            return Err(Problem::invalid("", format!("setHeaderRoute {}: ALB matches only by exact", rule.name)));
        };
        match headers.iter_mut().find(|(name, _)| *name == header.name) {
            Some((_, values)) => values.push(value),
            None => headers.push((&header.name, vec![value])),
        }
    }
    let condition = |(name, values)| json!({"field": "http-header", "httpHeaderConfig": {"httpHeaderName": name, "values": values}});
    Ok(Value::from_iter(headers.into_iter().map(condition)).to_string())
}

/// Of the paths that are `ours`, leaves those for `wanted`, in that order and ahead of all but `any` header route's.
pub fn set_paths(spec: &mut Value, wanted: &[&str], ours: &BTreeSet<String>, any: &BTreeSet<String>) {
    let is_ours = |path: &Value| {
        ours.contains(ingress::service(path)) && path["backend"]["service"]["port"]["name"] == "use-annotation"
    };
    let wanted: Vec<Value> = wanted.iter().map(|name| path_to(name)).collect();
    for paths in json::items_mut(spec, "rules").iter_mut().filter_map(ingress::paths_mut) {
        // Two Rollouts that each wanted the very first place would never stop writing.
        let leading = paths.iter().take_while(|path| is_ours(path) || any.contains(ingress::service(path)));
        if leading.filter(|path| is_ours(path)).ne(&wanted)
            || paths.iter().filter(|path| is_ours(path)).count() != wanted.len()
        {
            paths.retain(|path| !is_ours(path));
            paths.splice(0..0, wanted.clone());
        }
    }
}

fn path_to(action: &str) -> Value {
    let backend = json!({"service": {"name": action, "port": {"name": "use-annotation"}}});
    json!({"path": "/*", "pathType": "ImplementationSpecific", "backend": backend})
}
