//! A step plugin, and rule J for its steps.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use rollweir_api::{Rollout, StepOperation, StepPhase};
use rollweir_engine::plugins::{StepAnswer, StepCall};
use serde_json::json;

use crate::story::pick;
use crate::world::World;

#[derive(Default)]
pub struct StepPlugin {
    /// What the next calls answer. None never does.
    pub script: VecDeque<Option<StepAnswer>>,
    pub calls: Vec<StepCall>,
    /// By hash and index.
    succeeded: BTreeSet<(String, i32)>,
}

pub fn answer(phase: StepPhase) -> StepAnswer {
    let status = Some((&json!({"last": phase})).into());
    StepAnswer::Given { phase: Some(phase), message: "said".into(), status, requeue_after: Duration::from_secs(11) }
}

impl World {
    pub fn call_step_plugin(&mut self, call: StepCall) {
        self.note(|| format!("STEP {} {}", call.operation, call.index));
        let stored = &self.controller.cache.rollout().status;
        if stored.canary.step_plugin_statuses.iter().all(|run| run.index != call.index) {
            self.fail("J", "a step plugin was called before its run was on record");
        }
        let trouble = [StepPhase::Running, StepPhase::Error, StepPhase::Failed].map(answer);
        let usual = match () {
            () if self.goes_wrong(6) => StepAnswer::Unavailable("crashed".into()),
            () if self.goes_wrong(3) => pick(&mut self.rng, &trouble),
            () => answer(StepPhase::Successful),
        };
        self.step_plugin.calls.push(call.clone());
        let Some(given) = self.step_plugin.script.pop_front().unwrap_or(Some(usual)) else { return };
        if call.operation == StepOperation::Run
            && [answer(StepPhase::Successful), StepAnswer::Disabled].contains(&given)
        {
            self.step_plugin.succeeded.insert((call.pod_hash.clone(), call.index));
        }
        let (life, longest) = (self.controller.life, if self.goes_wrong(3) { 9000 } else { 20 });
        self.within(1..longest, move |world| {
            if world.controller.life == life {
                world.controller.memory.step_answered(&call, given, world.now);
                world.wake_controller();
            }
        });
    }

    /// The controller has completed the step at which `earlier` stood.
    pub fn judge_plugin_step(&mut self, earlier: &Rollout) {
        let step = (earlier.status.current_pod_hash.clone(), earlier.status.current_step_index.unwrap_or(0));
        if earlier.current_step().is_some_and(|it| it.plugin.is_some()) && !self.step_plugin.succeeded.contains(&step) {
            self.fail("J", "a plugin's step passed without its success");
        }
    }
}
