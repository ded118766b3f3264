//! Works out what holds a Rollout up: the wait itself, and the pods or metrics behind it.

mod analysis;
mod deadline;
mod pods;
mod replan;
mod wait;

use jiff::Timestamp;
use rollweir_api::ReplicaSet;
use rollweir_engine::rollout::Snapshot;
use serde::Serialize;

use self::analysis::run_troubles;
pub use self::analysis::{MetricTrouble, Reading, RunTrouble, Terms};
use self::deadline::Deadline;
pub use self::pods::{PodTrouble, pod_troubles};
pub use self::wait::Wait;
use crate::health::{Health, step_of};
use crate::objects::{Family, Objects};

pub struct Surroundings {
    pub snapshot: Snapshot,
    /// Whether the snapshot holds all that the engine would read, so that its plan means something.
    pub is_whole: bool,
    /// The namespace's objects, untrimmed.
    pub objects: Objects,
    /// What could not be read, and why.
    pub unread: Vec<String>,
}

impl Surroundings {
    /// The Rollout's own, and those of its Experiments.
    pub fn replica_sets(&self, family: &Family<'_>) -> Vec<ReplicaSet> {
        let rollout = &self.snapshot.rollout;
        let experiments = analysis::experiments(rollout, family);
        let owners = [&rollout.metadata].into_iter().chain(experiments.iter().map(|it| &it.metadata));
        owners.flat_map(|owner| family.owned("ReplicaSet", owner)).collect()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    #[serde(flatten)]
    pub health: Health,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// Null at rest.
    pub waiting: Option<Wait>,
    /// In the line of the limit that holds it, as it is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<usize>,
    pub pods: Vec<PodTrouble>,
    pub analysis: Vec<RunTrouble>,
    pub deadline: Option<Deadline>,
    /// What holds up the controller and this Rollout's plugins.
    pub budget: Vec<String>,
    pub unread: Vec<String>,
}

impl Explanation {
    pub fn of(surroundings: &Surroundings, last_edit: Option<Timestamp>, now: Timestamp) -> Self {
        let rollout = &surroundings.snapshot.rollout;
        let family = Family::new(&surroundings.objects);
        let replica_sets = surroundings.replica_sets(&family);
        Self {
            health: Health::of(rollout),
            step: step_of(rollout),
            waiting: Wait::of(surroundings, last_edit, now),
            place: None,
            pods: pod_troubles(&replica_sets, &family),
            analysis: run_troubles(rollout, &family),
            deadline: Deadline::of(rollout, &replica_sets),
            budget: Vec::new(),
            unread: surroundings.unread.clone(),
        }
    }

    /// Whether the API budget could be part of the answer.
    pub fn waits_for_the_controller(&self) -> bool {
        self.waiting.as_ref().is_some_and(|wait| wait.remedy.is_none())
    }
}
