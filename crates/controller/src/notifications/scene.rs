//! Gathers from the caches what conditions and templates see.

use std::sync::Arc;

use jiff::Timestamp;
use rollweir_api::{ObjectMeta, PodTemplate, RawJson, Rollout, Workload, names};
use rollweir_notify::{Occurrence, Outcome, Scene};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Notifier;
use crate::cache::{Indexed, Reference, Resource, owner_of};
use crate::key::Key;

/// An AnalysisRun with its measurements, which the main cache drops once it has finished.
#[derive(Deserialize)]
pub struct WholeRun {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: RawJson,
    #[serde(default)]
    status: RawJson,
}

impl Indexed for WholeRun {
    const LIMITED: &[&str] = &["spec", "status"];

    fn references(&self) -> Vec<Reference> {
        owner_of(&self.metadata, Resource::ROLLOUT)
            .map(|key| Reference::to(Resource::ROLLOUT, key))
            .into_iter()
            .collect()
    }
}

/// A scene in the caches' own objects, which are cheap to hold.
pub struct Sight {
    pub event: Option<Occurrence>,
    rollout: Arc<Rollout>,
    workload: Option<Arc<Workload>>,
    runs: Vec<Arc<WholeRun>>,
    /// An outcome of an earlier revision, and that revision's template if it is still there.
    earlier: Option<(Outcome, Option<PodTemplate>)>,
    is_stuck: bool,
    now: Timestamp,
}

impl Notifier {
    pub(super) fn sight(&self, rollout: &Arc<Rollout>, event: Option<Occurrence>, earlier: Option<Outcome>) -> Sight {
        let (key, now) = (Key::of(&rollout.metadata), Timestamp::now());
        let (this, named) = (Reference::to(Resource::ROLLOUT, key.clone()), rollout.spec.workload_ref.as_ref());
        let earlier = earlier.filter(|outcome| outcome.hash != rollout.status.current_pod_hash).map(|outcome| {
            let set = self.caches.replica_sets.referring_to(&this).into_iter().find(|set| set.hash() == outcome.hash);
            (outcome, set.map(|set| set.spec.template.clone()))
        });
        Sight {
            event,
            rollout: rollout.clone(),
            workload: named.and_then(|it| self.caches.workloads(it.workload_kind()?).get(&key.sibling(&it.name))),
            runs: self.sources.runs.referring_to(&this),
            earlier,
            is_stuck: self.time_until_stuck(rollout, now).is_some_and(|wait| wait.is_zero()),
            now,
        }
    }
}

impl Sight {
    pub fn scene(&self) -> Scene {
        let mut rollout = json!(self.rollout);
        if let Some((outcome, _)) = &self.earlier {
            rollout["metadata"]["annotations"][names::REVISION_ANNOTATION] = outcome.revision.as_str().into();
            rollout["status"]["currentPodHash"] = outcome.hash.as_str().into();
        }
        let runs = self.runs.iter().map(|it| json!({"metadata": it.metadata, "spec": it.spec, "status": it.status}));
        let mut scene = Scene::of(rollout, self.workload.as_deref(), runs.collect::<Vec<Value>>(), self.now);
        if let Some((_, Some(template))) = &self.earlier {
            scene.rollout["spec"]["template"] = json!(template);
        }
        Scene { event: self.event.clone(), is_stuck: self.is_stuck, ..scene }
    }
}
