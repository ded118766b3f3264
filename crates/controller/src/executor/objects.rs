//! What the executor itself needs to know of an object of any kind: whether it was edited, and how to set it aside.

use jiff::Timestamp;
use rollweir_api::{AnalysisPhase, ObjectMeta};
use rollweir_engine::plan::{Kind, Verb, Write};
use rollweir_engine::rollout;
use serde_json::json;

use super::Subject;
use crate::cache::Caches;
use crate::key::Key;
use crate::metrics::Driven;

/// Changes when a user edits or aborts an object, which may make all that was planned for it wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edition {
    pub generation: i64,
    pub is_aborted: bool,
}

impl Edition {
    /// None if the object is gone.
    pub fn of(caches: &Caches, kind: Driven, key: &Key) -> Option<Self> {
        let (generation, is_aborted) = match kind {
            Driven::Rollout => caches.rollouts.get(key).map(|it| (it.metadata.generation, it.status.abort))?,
            Driven::AnalysisRun => (caches.runs.get(key)?.metadata.generation, false),
            Driven::Experiment => (caches.experiments.get(key)?.metadata.generation, false),
        };
        Some(Self { generation, is_aborted })
    }
}

/// The write that says why an object is set aside, unless its status does. A run or an Experiment ends as an error,
/// or a Rollout would wait for it for ever.
pub fn set_aside(caches: &Caches, kind: Driven, key: &Key, cause: &str) -> Option<(Write, Subject)> {
    let end = |target: Kind, metadata: &ObjectMeta, phase: AnalysisPhase| {
        let status = json!({"phase": AnalysisPhase::Error, "message": cause});
        let verb = Verb::Patch(json!({"metadata": {"resourceVersion": metadata.resource_version}, "status": status}));
        let write =
            Write { kind: target, namespace: metadata.namespace.to_string(), name: metadata.name.clone(), verb };
        (!phase.is_final()).then(|| (write, Subject::new(kind, metadata)))
    };
    match kind {
        Driven::Rollout => {
            let rollout = caches.rollouts.get(key)?;
            Some((rollout::set_aside(&rollout, cause, Timestamp::now())?, Subject::new(kind, &rollout.metadata)))
        }
        Driven::AnalysisRun => caches.runs.get(key).and_then(|run| end(Kind::AnalysisRun, &run.metadata, run.phase)),
        Driven::Experiment => {
            caches.experiments.get(key).and_then(|it| end(Kind::Experiment, &it.metadata, it.status.phase))
        }
    }
}
