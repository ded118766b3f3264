//! The part of a status that records choices, as opposed to counts and conditions, and the changes worth telling of.

use jiff::Timestamp;
use rollweir_api::{
    AnalysisPhase, AnalysisRunRef, PauseCondition, PauseReason, PingPongSide, RolloutSpec, RolloutStatus,
    StepOperation, StepPhase, StepPluginStatus,
};

use crate::analysis::RunPurpose;

#[derive(Clone, Debug, PartialEq)]
pub struct Decisions {
    pub pod_hash: String,
    pub step_hash: String,
    pub stable_hash: String,
    pub collision_count: Option<i32>,
    pub step: Option<i32>,
    pub abort: bool,
    /// Set once a controller has seen the abort.
    pub aborted_at: Option<Timestamp>,
    pub promote_full: bool,
    pub restarted_at: Option<Timestamp>,
    pub controller_pause: bool,
    pub pauses: Vec<PauseCondition>,
    /// In the order of [`Decisions::purposes`].
    pub runs: [Option<AnalysisRunRef>; 4],
    pub experiment: String,
    pub plugin_steps: Vec<StepPluginStatus>,
    pub stable_side: Option<PingPongSide>,
    pub active_hash: String,
    /// Whether a preview that was smaller than `replicas` has passed.
    pub preview_passed: bool,
    /// What has happened to them since they were read from the status.
    pub transitions: Vec<Transition>,
}

/// Something that a status write tells of. Events derive from these.
#[derive(Clone, Debug, PartialEq)]
pub enum Transition {
    StatusMended,
    Updated,
    /// Beside `Updated`, when the template is that of the stable revision or of an earlier one.
    RolledBack,
    UpdatedWithoutRouter,
    StepsSkipped,
    StableRecognised,
    AbortCleared,
    RunChanged {
        purpose: RunPurpose,
        name: String,
        phase: AnalysisPhase,
    },
    ExperimentStarved(String),
    PluginStepChanged {
        plugin: String,
        index: i32,
        operation: StepOperation,
        phase: StepPhase,
    },
    StepCompleted(usize),
    /// Past a release gate, by this means.
    LetThrough(&'static str),
    /// With the reason.
    Promoted(String),
    /// This and the next two carry the message of their condition.
    Aborted(String),
    CreationRefused(String),
    WorkloadNotDrained(String),
    NoLongerCompleted,
    Stalled {
        is_for_router: bool,
        message: String,
    },
    Paused(PauseReason),
    Resumed,
}

impl Decisions {
    pub fn of(status: &RolloutStatus) -> Self {
        let RolloutStatus { canary, blue_green, .. } = status;
        Self {
            pod_hash: status.current_pod_hash.clone(),
            step_hash: status.current_step_hash.clone(),
            stable_hash: status.stable_rs.clone(),
            collision_count: status.collision_count,
            step: status.current_step_index,
            abort: status.abort,
            aborted_at: status.aborted_at,
            promote_full: status.promote_full,
            restarted_at: status.restarted_at,
            controller_pause: status.controller_pause,
            pauses: status.pause_conditions.clone(),
            runs: [
                canary.current_background_analysis_run_status.clone(),
                canary.current_step_analysis_run_status.clone(),
                blue_green.pre_promotion_analysis_run_status.clone(),
                blue_green.post_promotion_analysis_run_status.clone(),
            ],
            experiment: canary.current_experiment.clone(),
            plugin_steps: canary.step_plugin_statuses.clone(),
            stable_side: canary.stable_ping_pong.clone(),
            active_hash: blue_green.active_selector.clone(),
            preview_passed: blue_green.scale_up_preview_check_point,
            transitions: Vec::new(),
        }
    }

    pub fn write_into(self, status: &mut RolloutStatus) {
        (status.current_pod_hash, status.current_step_hash) = (self.pod_hash, self.step_hash);
        (status.stable_rs, status.collision_count) = (self.stable_hash, self.collision_count);
        (status.abort, status.aborted_at, status.promote_full) = (self.abort, self.aborted_at, self.promote_full);
        (status.current_step_index, status.restarted_at) = (self.step, self.restarted_at);
        (status.controller_pause, status.pause_conditions) = (self.controller_pause, self.pauses);
        let RolloutStatus { canary, blue_green, .. } = status;
        [
            canary.current_background_analysis_run_status,
            canary.current_step_analysis_run_status,
            blue_green.pre_promotion_analysis_run_status,
            blue_green.post_promotion_analysis_run_status,
        ] = self.runs;
        canary.step_plugin_statuses = self.plugin_steps;
        (canary.current_experiment, canary.stable_ping_pong) = (self.experiment, self.stable_side);
        (blue_green.active_selector, blue_green.scale_up_preview_check_point) = (self.active_hash, self.preview_passed);
    }

    /// Which run is named is a choice. How far it has come is only a report.
    pub fn without_run_results(mut self) -> Self {
        self.runs.iter_mut().flatten().for_each(|run| (run.status, run.message) = Default::default());
        self
    }

    pub fn is_fully_promoted(&self) -> bool {
        self.stable_hash == self.pod_hash
    }

    pub fn step_index(&self) -> usize {
        self.step.and_then(|index| index.try_into().ok()).unwrap_or(0)
    }

    pub fn set_step(&mut self, spec: &RolloutSpec, index: usize) {
        let count = spec.steps().len();
        self.step = i32::try_from(index.min(count)).ok().filter(|_| count > 0);
    }

    /// Whether the user has ended our pause.
    pub fn is_resumed(&self) -> bool {
        self.controller_pause && self.pauses.is_empty()
    }

    pub fn paused_at(&self, reason: &PauseReason) -> Option<Timestamp> {
        self.pauses.iter().find(|pause| pause.reason == *reason).map(|pause| pause.start_time)
    }

    /// When the pause for this reason began, which is `now` if there was none.
    pub fn pause(&mut self, reason: PauseReason, now: Timestamp) -> Timestamp {
        self.controller_pause = true;
        self.paused_at(&reason)
            .unwrap_or_else(|| self.pauses.push_mut(PauseCondition { reason, start_time: now }).start_time)
    }

    pub fn end_pause(&mut self, reason: &PauseReason) {
        self.pauses.retain(|pause| pause.reason != *reason);
        self.controller_pause &= !self.pauses.is_empty();
    }

    pub fn end_all_pauses(&mut self) {
        (self.pauses, self.controller_pause) = (Vec::new(), false);
    }

    pub fn purposes(&self) -> [RunPurpose; 4] {
        let step = RunPurpose::Step(self.step.unwrap_or(0));
        [RunPurpose::Background, step, RunPurpose::PrePromotion, RunPurpose::PostPromotion]
    }

    pub fn run(&self, purpose: RunPurpose) -> Option<&AnalysisRunRef> {
        self.runs[slot(purpose)].as_ref()
    }

    pub fn set_run(&mut self, purpose: RunPurpose, run: Option<AnalysisRunRef>) {
        self.runs[slot(purpose)] = run;
    }

    pub fn named_runs(&self) -> impl Iterator<Item = &AnalysisRunRef> {
        self.runs.iter().flatten()
    }

    pub fn names_run(&self, name: &str) -> bool {
        self.named_runs().any(|named| named.name == name)
    }

    pub fn forget_gates(&mut self) {
        (self.runs, self.experiment, self.plugin_steps) = Default::default();
    }

    /// Another starts in its place.
    pub fn give_up_experiment(&mut self) {
        self.transitions.push(Transition::ExperimentStarved(std::mem::take(&mut self.experiment)));
    }

    /// Drops what belongs to the strategy that the spec does not have.
    pub fn keep_to_strategy(&mut self, spec: &RolloutSpec) {
        let [background, step, pre, post] = &mut self.runs;
        if spec.canary().is_some() {
            (*pre, *post, self.active_hash, self.preview_passed) = Default::default();
        } else {
            (*background, *step, self.experiment, self.plugin_steps, self.stable_side) = Default::default();
        }
    }

    pub fn abort(&mut self, spec: &RolloutSpec, now: Timestamp) {
        self.end_all_pauses();
        (self.abort, self.promote_full, self.preview_passed) = (true, false, false);
        self.aborted_at.get_or_insert(now);
        self.set_step(spec, 0);
        // A blue-green Rollout goes on showing the runs that ended it.
        let [_, _, pre, post] = std::mem::take(&mut self.runs).map(|run| run.filter(|run| run.status.is_final()));
        (self.runs, self.experiment) = ([None, None, pre, post], String::new());
    }

    pub fn promote(&mut self, why: impl Into<String>) {
        self.end_all_pauses();
        (self.stable_hash, self.promote_full, self.preview_passed) = (self.pod_hash.clone(), false, false);
        self.transitions.push(Transition::Promoted(why.into()));
    }
}

fn slot(purpose: RunPurpose) -> usize {
    match purpose {
        RunPurpose::Background => 0,
        RunPurpose::Step(_) => 1,
        RunPurpose::PrePromotion => 2,
        RunPurpose::PostPromotion => 3,
    }
}
