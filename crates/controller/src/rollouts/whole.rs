//! A Rollout as plugins that read all of it expect it.

use std::sync::Arc;

use rollweir_api::{Rollout, RolloutStatus, Workload};
use rollweir_engine::rollout::Snapshot;
use serde_json::json;

/// It is printed only for a plugin that asks.
pub struct WholeRollout {
    rollout: Arc<Rollout>,
    workload: Option<Arc<Workload>>,
    status: RolloutStatus,
}

impl WholeRollout {
    /// Some plugins do nothing until the status has observed the spec, so they get the one that is about to be stored.
    pub fn of(snapshot: &Snapshot, status: RolloutStatus) -> Self {
        Self { rollout: snapshot.rollout.clone(), workload: snapshot.workload.clone(), status }
    }

    pub fn json(&self) -> String {
        let Rollout { metadata, spec, .. } = &*self.rollout;
        let mut whole = json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout",
            "metadata": metadata, "spec": spec, "status": self.status,
        });
        if let Some(workload) = &self.workload {
            whole["spec"]["template"] = workload.pod_template().to_value();
            whole["spec"]["selector"] = json!(spec.selector.as_ref().or(workload.spec.selector.as_ref()));
        }
        whole.to_string()
    }
}
