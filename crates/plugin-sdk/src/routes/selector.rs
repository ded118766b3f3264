//! Kubernetes' label selector. Unlike the library's type it refuses a misspelt key, which would select everything.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Selector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    pub fn validate(&self) -> Result<(), String> {
        for Requirement { key, operator, values } in &self.match_expressions {
            let takes_values = matches!(operator, Operator::In | Operator::NotIn);
            if takes_values == values.is_empty() {
                let need = if takes_values { "needs" } else { "takes no" };
                return Err(format!("the operator {operator:?} on {key:?} {need} values"));
            }
        }
        Ok(())
    }

    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| requirement.is_met_by(labels.get(&requirement.key)))
    }
}

impl Requirement {
    fn is_met_by(&self, label: Option<&String>) -> bool {
        let is_listed = label.is_some_and(|label| self.values.contains(label));
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn operators_mean_what_they_mean_in_kubernetes() {
        let labels = BTreeMap::from([("tier".to_owned(), "web".to_owned())]);
        for (key, operator, values, expected) in [
            ("tier", "In", json!(["db", "web"]), Some(true)),
            ("zone", "In", json!(["web"]), Some(false)),
            ("tier", "NotIn", json!(["web"]), Some(false)),
            ("zone", "NotIn", json!(["web"]), Some(true)),
            ("tier", "Exists", json!([]), Some(true)),
            ("tier", "DoesNotExist", json!([]), Some(false)),
            ("tier", "NotIn", json!([]), None),
            ("tier", "Exists", json!(["web"]), None),
        ] {
            let selector = json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]});
            let selector: Selector = serde_json::from_value(selector).unwrap();
            assert_eq!(selector.validate().ok().map(|()| selector.matches(&labels)), expected, "{selector:?}");
        }
    }
}
