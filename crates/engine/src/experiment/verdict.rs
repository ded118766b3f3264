//! An Experiment's phase, conditions and events.

use jiff::Timestamp;
use rollweir_api::experiment::{ExperimentStatus, TemplateState};
use rollweir_api::{AnalysisPhase, Condition, ConditionType, SpecError, parse_duration};

use super::pass::ExperimentPlanner;
use crate::analysis::size::brief;
use crate::plan::{Event, EventLevel};
use crate::time::{later, whole_seconds};
use crate::write::event;

impl ExperimentPlanner<'_> {
    pub fn is_ending(&self) -> bool {
        self.status.phase.is_final() || self.early_verdict().is_some()
    }

    pub fn ends_at(&self) -> Option<Timestamp> {
        Some(later(self.status.available_at?, parse_duration(&self.experiment.spec.duration).ok()?))
    }

    /// The duration does not run out over an analysis that has no run yet, or is only erring.
    pub fn time_is_up(&mut self) -> bool {
        !self.is_ending() && self.ends_at().is_some_and(|end| !self.waits_until(end)) && !self.awaits_analysis()
    }

    pub fn assess(&mut self) {
        if self.status.phase.is_final() {
            return;
        }
        let worst = self.status.template_statuses.iter().map(|template| template.status).max();
        let has_required = self.experiment.spec.analyses.iter().any(|analysis| analysis.required_for_completion);
        let awaits_analysis = has_required && worst.is_none_or(|worst| worst == TemplateState::Successful);
        let by_templates = match worst {
            _ if awaits_analysis => AnalysisPhase::Running,
            worst => worst.map_or(AnalysisPhase::Successful, TemplateState::phase),
        };
        (self.status.phase, self.status.message) = self.early_verdict().unwrap_or((by_templates, String::new()));
        if self.status.phase == AnalysisPhase::Running && self.status.available_at.is_none() {
            self.status.available_at = Some(whole_seconds(self.now));
        }
        let name = &self.experiment.metadata.name;
        let (is_on, reason, state) = match self.status.phase {
            AnalysisPhase::Pending => (true, "ReplicaSetUpdated", "is progressing"),
            AnalysisPhase::Running => (true, "NewReplicaSetAvailable", "is running"),
            AnalysisPhase::Successful => (false, "ExperimentCompleted", "has successfully ran and completed"),
            _ => (false, "ExperimentFailed", "has ended without success"),
        };
        let message = format!("Experiment \"{name}\" {state}.");
        self.status.conditions.retain(|condition| condition.kind != ConditionType::InvalidSpec);
        set_condition(&mut self.status, ConditionType::Progressing, is_on, reason, message, self.now);
    }

    /// What ends the Experiment without waiting for its duration.
    fn early_verdict(&self) -> Option<(AnalysisPhase, String)> {
        let templates = self.status.template_statuses.iter().map(|it| (it.status.phase(), &it.message));
        let analyses = self.status.analysis_runs.iter().map(|it| (it.phase, &it.message));
        if let Some((phase, message)) = templates.chain(analyses).filter(|(phase, _)| phase.is_bad()).max() {
            return Some((phase, message.clone()));
        }
        let mut required = self.analyses().filter(|it| it.required_for_completion).peekable();
        let passed = |name: &str| self.status.analysis(name).is_some_and(|run| run.phase == AnalysisPhase::Successful);
        if required.peek().is_some() && required.all(|analysis| passed(&analysis.name)) {
            return Some((AnalysisPhase::Successful, "Required AnalysisRuns completed".to_owned()));
        }
        self.experiment.spec.terminate.then(|| (AnalysisPhase::Successful, String::new()))
    }
}

pub(super) fn end_as_invalid(status: &mut ExperimentStatus, error: &SpecError, now: Timestamp) {
    (status.phase, status.message) = (AnalysisPhase::Error, brief(format!("InvalidSpec: {error}")));
    set_condition(status, ConditionType::InvalidSpec, true, "InvalidSpec", brief(error.to_string()), now);
    status.conditions.retain(|condition| condition.kind != ConditionType::Progressing);
}

fn set_condition(
    status: &mut ExperimentStatus,
    kind: ConditionType,
    holds: bool,
    reason: &str,
    message: String,
    now: Timestamp,
) {
    let old = status.conditions.iter().find(|condition| condition.kind == kind);
    if old.is_some_and(|old| old.reason == reason && old.message == message) {
        return;
    }
    let now = whole_seconds(now);
    let last_transition_time = old.filter(|old| old.status == holds.into()).map_or(now, |old| old.last_transition_time);
    status.conditions.retain(|condition| condition.kind != kind);
    status.conditions.push(Condition {
        kind,
        status: holds.into(),
        last_update_time: now,
        last_transition_time,
        reason: reason.into(),
        message: message.into(),
    });
}

pub(super) fn transitions(saved: &ExperimentStatus, next: &ExperimentStatus) -> Vec<Event> {
    let told = |level, reason: String, subject: String, state: String, detail: &str| {
        event(level, reason, format!("{subject} is {state}. {detail}").trim_end())
    };
    let mut events = Vec::new();
    for it in
        next.template_statuses.iter().filter(|it| saved.template(&it.name).map(|old| old.status) != Some(it.status))
    {
        let (subject, state) = (format!("Template '{}'", it.name), format!("{:?}", it.status));
        events.push(told(EventLevel::Detail, format!("Template{state}"), subject, state, &it.message));
    }
    for it in next.analysis_runs.iter().filter(|it| saved.analysis(&it.name).map(|old| old.phase) != Some(it.phase)) {
        let (subject, state) = (format!("AnalysisRun '{}'", it.name), it.phase.to_string());
        events.push(told(EventLevel::Detail, format!("AnalysisRun{state}"), subject, state, &it.message));
    }
    if saved.phase != next.phase {
        let level = if next.phase.is_bad() { EventLevel::Warning } else { EventLevel::Milestone };
        let state = next.phase.to_string();
        events.push(told(level, format!("Experiment{state}"), "Experiment".to_owned(), state, &next.message));
    }
    events
}
