//! Argo's hashes, byte for byte: FNV-1a over the JSON that Go would write.

use std::fmt::Write;

use serde_json::json;

use crate::{CanaryStep, RolloutSpec};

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
    /// Hashes compact JSON, with the escapes that Go adds to keep it safe in HTML.
    pub(crate) fn of(json: &str) -> Self {
        let mut escaped = String::with_capacity(json.len());
        for character in json.chars() {
            if matches!(character, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') {
                let _ = write!(escaped, "\\u{:04x}", u32::from(character));
            } else {
                escaped.push(character);
            }
        }
        Self(0x811c_9dc5).extended(escaped.as_bytes())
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

impl RolloutSpec {
    /// `status.currentStepHash` as Argo v1.9 and later compute it; empty for blue-green.
    pub fn step_hash(&self) -> String {
        self.step_hash_in(ArgoVersion::Current)
    }

    pub fn step_hash_in(&self, version: ArgoVersion) -> String {
        let Some(canary) = self.canary() else { return String::new() };
        let json = match version {
            _ if canary.steps.is_empty() => Ok(json!(null).to_string()),
            ArgoVersion::Current => serde_json::to_string(&canary.steps),
            ArgoVersion::V1_8 => serde_json::to_string(&canary.steps.iter().map(as_in_v1_8).collect::<Vec<_>>()),
        };
        // Our types have only text keys, so they always serialise.
        Fnv32::of(&json.unwrap_or_default()).label(None)
    }

    /// Whether any version of Argo would have stored this hash for these steps.
    pub fn has_step_hash(&self, stored: &str) -> bool {
        [ArgoVersion::Current, ArgoVersion::V1_8].into_iter().any(|version| self.step_hash_in(version) == stored)
    }
}

/// In v1.8, `analysisRunMetadata` and `clusterScope` were not optional.
fn as_in_v1_8(step: &CanaryStep) -> CanaryStep {
    let mut step = step.clone();
    if let Some(analysis) = &mut step.analysis {
        analysis.analysis_run_metadata.get_or_insert_default();
        for template in &mut analysis.templates {
            template.cluster_scope.take_if(|cluster_scope| !*cluster_scope);
        }
    }
    for analysis in step.experiment.iter_mut().flat_map(|experiment| &mut experiment.analyses) {
        analysis.cluster_scope.take_if(|cluster_scope| !*cluster_scope);
    }
    step
}
