//! A Job that takes a measurement: its metadata, and how it ended.

use serde::{Deserialize, Deserializer, Serialize};

use crate::{ConditionStatus, ObjectMeta, StringMap, names};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// Without labels, and with only the annotations that name the run and the metric.
    #[serde(deserialize_with = "trimmed_metadata")]
    pub metadata: ObjectMeta,
    pub status: JobStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobStatus {
    /// Only `Complete` and `Failed`, and only when true.
    #[serde(deserialize_with = "final_conditions")]
    pub conditions: Vec<JobCondition>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobCondition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: ConditionStatus,
}

impl Job {
    /// The namespace and name of the run that made it.
    pub fn run(&self) -> Option<(&str, &str)> {
        let annotations = &self.metadata.annotations;
        let namespace = annotations.get(names::ANALYSIS_RUN_NAMESPACE_ANNOTATION).unwrap_or(&self.metadata.namespace);
        Some((namespace, annotations.get(names::ANALYSIS_RUN_NAME_ANNOTATION)?))
    }

    /// Whether it succeeded, once it has ended.
    pub fn succeeded(&self) -> Option<bool> {
        self.status.conditions.first().map(|condition| condition.kind == "Complete")
    }
}

fn trimmed_metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    let metadata = ObjectMeta::deserialize(deserializer)?;
    let mut metadata = ObjectMeta { labels: StringMap::new(), owner_references: [].into(), ..metadata };
    metadata.annotations.retain(|key, _| key.starts_with("analysisrun.argoproj.io/"));
    Ok(metadata)
}

fn final_conditions<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<JobCondition>, D::Error> {
    let mut conditions = Option::<Vec<JobCondition>>::deserialize(deserializer)?.unwrap_or_default();
    conditions.retain(|it| it.status == ConditionStatus::True && matches!(it.kind.as_str(), "Complete" | "Failed"));
    conditions.shrink_to_fit();
    Ok(conditions)
}
