//! The Rollout resource. Fields keep the order of Argo's Go types, which the step hash depends on.

mod analysis;
mod decode;
mod experiment;
mod load_balancer;
mod routing;
mod spec;
mod status;
mod step;
mod step_plugin;
mod strategy;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::analysis::*;
pub use self::experiment::*;
pub use self::load_balancer::*;
pub use self::routing::*;
pub use self::spec::*;
pub use self::status::*;
pub use self::step::*;
pub use self::step_plugin::*;
pub use self::strategy::*;
use crate::ObjectMeta;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rollout {
    pub metadata: ObjectMeta,
    #[serde(deserialize_with = "decode::spec")]
    pub spec: RolloutSpec,
    #[serde(deserialize_with = "decode::status")]
    pub status: RolloutStatus,
}

impl Rollout {
    /// Gives up its own copy of what it has in common with `other`. It stays equal to what it was.
    pub fn share_with(&mut self, other: &Self) {
        self.metadata.share_with(&other.metadata);
        if let Some(selector) = &mut self.spec.selector {
            selector.match_labels.share_with(self.spec.template.labels());
        }
        if self.spec.strategy.canary == other.spec.strategy.canary {
            self.spec.strategy.canary.clone_from(&other.spec.strategy.canary);
        }
        for own in &mut self.status.conditions {
            let Some(theirs) = other.status.condition(&own.kind) else { continue };
            for (text, known) in [(&mut own.reason, &theirs.reason), (&mut own.message, &theirs.message)] {
                if text == known {
                    text.clone_from(known);
                }
            }
        }
    }

    /// The step that `status.currentStepIndex` points at; none after the last.
    pub fn current_step(&self) -> Option<&CanaryStep> {
        self.spec.steps().get(usize::try_from(self.status.current_step_index?).ok()?)
    }

    /// Whether the spec asks for a restart that the status does not show as done.
    pub fn is_restarting(&self) -> bool {
        self.spec.restart_at.is_some() && self.spec.restart_at != self.status.restarted_at
    }
}
