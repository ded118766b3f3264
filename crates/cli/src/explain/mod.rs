//! Works out what holds a Rollout up: the wait itself, and the pods or metrics behind it.

mod analysis;
mod deadline;
mod pods;
mod replan;
mod surroundings;
#[cfg(test)]
mod tests;
mod text;
mod wait;

use jiff::Timestamp;
use serde::Serialize;

use self::analysis::{RunTrouble, run_troubles};
use self::deadline::Deadline;
use self::pods::PodTrouble;
pub use self::pods::pod_troubles;
pub use self::surroundings::Surroundings;
use self::wait::Wait;
use crate::health::{Health, step_of};
use crate::tree::Family;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    #[serde(flatten)]
    health: Health,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<String>,
    /// Null at rest.
    waiting: Option<Wait>,
    /// In the line of the limit that holds it, as it is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<usize>,
    pods: Vec<PodTrouble>,
    analysis: Vec<RunTrouble>,
    deadline: Option<Deadline>,
    /// What holds up the controller and this Rollout's plugins.
    pub budget: Vec<String>,
    unread: Vec<String>,
}

impl Explanation {
    pub fn of(surroundings: &Surroundings, last_edit: Option<Timestamp>, now: Timestamp) -> Self {
        let rollout = &surroundings.snapshot.rollout;
        let family = Family::new(&surroundings.objects, now);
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
