//! Argo's hashes, byte for byte: FNV-1a over the JSON that Go would write.

use crate::{CanaryStep, RolloutSpec, go_json};

/// Argo's hashes follow its Go types, and so moved once between releases. Live clusters hold both kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgoVersion {
    /// v1.9 and later, which is what we write.
    Current,
    /// v1.8 and earlier.
    V1_8,
}

/// The state of a 32-bit FNV-1a hash. The `fnv` crate has only the 64-bit one.
#[derive(Clone, Copy)]
pub(crate) struct Fnv32(u32);

impl Fnv32 {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(0x811c_9dc5).extended(bytes)
    }

    fn extended(self, bytes: &[u8]) -> Self {
        Self(bytes.iter().fold(self.0, |state, byte| (state ^ u32::from(*byte)).wrapping_mul(0x0100_0193)))
    }

    /// The hash in Kubernetes' alphabet for generated names.
    pub(crate) fn label(self, collision_count: Option<i32>) -> String {
        let hash = collision_count.map_or(self, |count| self.extended(&count.to_le_bytes()).extended(&[0; 4]));
        hash.0.to_string().bytes().map(|digit| char::from(b"456789bcdf"[usize::from(digit - b'0')])).collect()
    }
}

/// Up to ten characters that stand for a text in an object's name.
pub fn short_hash(text: &str) -> String {
    Fnv32::of(text.as_bytes()).label(None)
}

impl RolloutSpec {
    /// `status.currentStepHash` as Argo v1.9 and later compute it; empty for blue-green.
    pub fn step_hash(&self) -> String {
        self.step_hash_in(ArgoVersion::Current)
    }

    pub fn step_hash_in(&self, version: ArgoVersion) -> String {
        let Some(canary) = self.canary() else { return String::new() };
        let mut json = Vec::new();
        match version {
            _ if canary.steps.is_empty() => json.extend(b"null"),
            ArgoVersion::Current => go_json::write(&mut json, &canary.steps),
            ArgoVersion::V1_8 => go_json::write(&mut json, &canary.steps.iter().map(as_in_v1_8).collect::<Vec<_>>()),
        }
        Fnv32::of(&json).label(None)
    }

    /// Whether any version of Argo would have stored this hash for these steps.
    pub fn has_step_hash(&self, stored: &str) -> bool {
        [ArgoVersion::Current, ArgoVersion::V1_8].into_iter().any(|version| self.step_hash_in(version) == stored)
    }
}

/// In v1.8, `analysisRunMetadata` and `clusterScope` were not optional, and an experiment had no scale-down delay.
fn as_in_v1_8(step: &CanaryStep) -> CanaryStep {
    let mut step = step.clone();
    if let Some(analysis) = &mut step.analysis {
        analysis.analysis_run_metadata.get_or_insert_default();
        for template in &mut analysis.templates {
            template.cluster_scope.take_if(|cluster_scope| !*cluster_scope);
        }
    }
    if let Some(experiment) = &mut step.experiment {
        experiment.scale_down_delay_seconds = None;
        for analysis in &mut experiment.analyses {
            analysis.cluster_scope.take_if(|cluster_scope| !*cluster_scope);
        }
    }
    step
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{PodTemplate, Rollout};

    fn spec(strategy: Value) -> RolloutSpec {
        serde_json::from_value::<Rollout>(json!({"spec": {"strategy": strategy}})).unwrap().spec
    }

    #[test]
    fn an_empty_template_hashes_as_in_each_version_of_argo() {
        let template = PodTemplate::default();
        assert_eq!([template.hash(None), template.hash(Some(1))], ["658c46c486", "6746d5bbc"]);
        assert_eq!(template.hash_in(ArgoVersion::V1_8, None), "76bbb58f74");
        assert_eq!(template.hash_in(ArgoVersion::V1_8, Some(1)), "688c48b575");
    }

    #[test]
    fn steps_hash_as_in_argo() {
        assert_eq!(spec(json!({"canary": {"steps": []}})).step_hash(), "5ffbfbbd64");
        assert_eq!(spec(json!({"canary": {"steps": [{"pause": {}}, {"pause": {}}]}})).step_hash(), "79c9b9f6bf");
        assert_eq!(spec(json!({"blueGreen": {"activeService": "web"}})).step_hash(), "");
    }
}
