//! The CustomResourceDefinitions. They store every field that Argo's do, so either set can replace the other.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use crate::shapes::schema_of;
use crate::{RolloutSpec, RolloutStatus, TrafficRouting, names};

/// One of the five kinds in `argoproj.io`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    Rollout,
    AnalysisRun,
    AnalysisTemplate,
    ClusterAnalysisTemplate,
    Experiment,
}

impl ResourceKind {
    pub const ALL: [Self; 5] =
        [Self::Rollout, Self::AnalysisRun, Self::AnalysisTemplate, Self::ClusterAnalysisTemplate, Self::Experiment];

    pub fn name(self) -> &'static str {
        self.names().0
    }

    pub fn plural(self) -> &'static str {
        self.names().1
    }

    pub fn short_name(self) -> &'static str {
        self.names().2
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Rollout => ("Rollout", "rollouts", "ro"),
            Self::AnalysisRun => ("AnalysisRun", "analysisruns", "ar"),
            Self::AnalysisTemplate => ("AnalysisTemplate", "analysistemplates", "at"),
            Self::ClusterAnalysisTemplate => ("ClusterAnalysisTemplate", "clusteranalysistemplates", "cat"),
            Self::Experiment => ("Experiment", "experiments", "exp"),
        }
    }

    /// The structural OpenAPI schema of a whole object.
    pub fn schema(self) -> Value {
        let (spec, status) = match self {
            Self::Rollout => (rollout_spec(), Some(rollout_status())),
            Self::AnalysisRun => (schema_of("AnalysisRunSpec"), Some(schema_of("PhasedStatus"))),
            Self::Experiment => (schema_of("ExperimentSpec"), Some(schema_of("PhasedStatus"))),
            Self::AnalysisTemplate | Self::ClusterAnalysisTemplate => (schema_of("AnalysisTemplateSpec"), None),
        };
        let text = json!({"type": "string"});
        let mut properties = json!({"apiVersion": text, "kind": text, "metadata": {"type": "object"}, "spec": spec});
        if let Some(status) = status {
            properties["status"] = status;
        }
        json!({"type": "object", "required": ["spec"], "properties": properties})
    }

    fn definition(self) -> Value {
        let (kind, plural, short_name) = self.names();
        let mut version = json!({
            "name": names::VERSION,
            "served": true,
            "storage": true,
            "additionalPrinterColumns": self.columns(),
            "schema": {"openAPIV3Schema": self.schema()},
        });
        if self == Self::Rollout {
            let scale = json!({
                "specReplicasPath": ".spec.replicas",
                "statusReplicasPath": ".status.HPAReplicas",
                "labelSelectorPath": ".status.selector",
            });
            version["subresources"] = json!({"status": {}, "scale": scale});
        }
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{}", names::GROUP)},
            "spec": {
                "group": names::GROUP,
                "scope": if self == Self::ClusterAnalysisTemplate { "Cluster" } else { "Namespaced" },
                "names": {
                    "kind": kind,
                    "listKind": format!("{kind}List"),
                    "plural": plural,
                    "singular": kind.to_lowercase(),
                    "shortNames": [short_name],
                },
                "versions": [version],
            },
        })
    }

    /// The same as Argo's, since scripts read them by position.
    fn columns(self) -> Vec<Value> {
        let own: &[_] = match self {
            Self::Rollout => &[
                ("Desired", "integer", ".spec.replicas"),
                ("Current", "integer", ".status.replicas"),
                ("Up-to-date", "integer", ".status.updatedReplicas"),
                ("Available", "integer", ".status.availableReplicas"),
            ],
            Self::AnalysisRun | Self::Experiment => &[("Status", "string", ".status.phase")],
            Self::AnalysisTemplate | Self::ClusterAnalysisTemplate => &[],
        };
        let columns = own.iter().chain(&[("Age", "date", ".metadata.creationTimestamp")]);
        columns.map(|(name, kind, path)| json!({"name": name, "type": kind, "jsonPath": path})).collect()
    }
}

/// The definitions of all five kinds, ready to apply.
pub fn crds() -> Vec<Value> {
    ResourceKind::ALL.map(ResourceKind::definition).into()
}

fn rollout_spec() -> Value {
    let mut spec = derived::<RolloutSpec>();
    let template = field(&mut spec, &["template"]);
    template["properties"] = schema_of("StoredPodTemplate")["properties"].take();

    let routing = field(&mut spec, &["strategy", "canary", "trafficRouting"]);
    for router in TrafficRouting::BUILT_IN {
        *field(routing, &[router]) = schema_of(if router == "istio" { "Istio" } else { "Open" });
    }

    // One Rust type serves every analysis, but only the background one has a starting step.
    for path in [["blueGreen", "prePromotionAnalysis"], ["blueGreen", "postPromotionAnalysis"]] {
        remove_starting_step(field(field(&mut spec, &["strategy"]), &path));
    }
    remove_starting_step(field(&mut field(&mut spec, &["strategy", "canary", "steps"])["items"], &["analysis"]));
    spec
}

fn remove_starting_step(analysis: &mut Value) {
    if let Some(fields) = analysis["properties"].as_object_mut() {
        fields.remove("startingStep");
    }
}

/// Left open where Argo records the state of routers and step plugins.
fn rollout_status() -> Value {
    let mut status = derived::<RolloutStatus>();
    for path in [&[][..], &["canary"]] {
        field(&mut status, path)["x-kubernetes-preserve-unknown-fields"] = true.into();
    }
    status
}

fn field<'a>(schema: &'a mut Value, path: &[&str]) -> &'a mut Value {
    path.iter().fold(schema, |schema, name| &mut schema["properties"][*name])
}

/// Without serde's defaults, which the API server would write into every object, and without nulls, which it prunes.
fn derived<T: schemars::JsonSchema>() -> Value {
    let trim = |schema: &mut Schema| {
        for key in ["default", "nullable", "title"] {
            schema.remove(key);
        }
    };
    let settings = SchemaSettings::openapi3().with_transform(RecursiveTransform(trim)).with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The API server refuses a schema with any other keyword, or a node without a type.
    fn assert_structural(schema: &Value, path: &str) {
        const KEYWORDS: [&str; 8] =
            ["type", "format", "description", "default", "required", "properties", "items", "additionalProperties"];
        let keywords = schema.as_object().unwrap_or_else(|| panic!("{path}: {schema}"));
        let is_extension = |key: &String| key.starts_with("x-kubernetes-");
        assert!(keywords.keys().all(|key| is_extension(key) || KEYWORDS.contains(&key.as_str())), "{path}: {schema}");
        assert!(schema["type"].is_string() || keywords.keys().any(is_extension), "{path}: {schema}");
        let properties = schema["properties"].as_object().into_iter().flatten();
        let elements = keywords.iter().filter(|(key, _)| ["items", "additionalProperties"].contains(&key.as_str()));
        for (name, child) in properties.chain(elements) {
            assert_structural(child, &format!("{path}.{name}"));
        }
    }

    #[test]
    fn schemas_are_structural() {
        for kind in ResourceKind::ALL {
            assert_structural(&kind.schema(), kind.name());
        }
    }

    #[test]
    fn definitions_fit_the_annotation_that_client_side_apply_writes() {
        assert!(crds().iter().all(|definition| definition.to_string().len() < 256 * 1024));
    }
}
