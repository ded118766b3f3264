//! The Event that tells of each transition.

use rollweir_api::{CanaryStep, StepPhase};

use crate::plan::Event;
use crate::plan::EventLevel::{Detail, Milestone, Warning};
use crate::rollout::decisions::Transition;
use crate::rollout::observe::Observation;
use crate::rollout::reasons::{ABORTED, CREATE_ERROR};

pub fn event(view: &Observation, transition: &Transition) -> Event {
    let (number, hash, steps) = (view.revisions.number, &view.revisions.hash, view.spec.steps());
    let (level, reason, message) = match transition.clone() {
        Transition::StatusMended => {
            let pointers = &view.snapshot.rollout.status.unreadable;
            let fields: Vec<_> = pointers.iter().map(|it| format!("status{}", it.replace('/', "."))).collect();
            (Warning, "StatusMended", format!("Replaced what could not be read: {}", fields.join(", ")))
        }
        Transition::Updated => (Milestone, "RolloutUpdated", format!("Rollout updated to revision {number}")),
        Transition::RolledBack => {
            (Detail, "RolloutRolledBack", format!("Rollout is going back to {hash}, as revision {number}"))
        }
        Transition::UpdatedWithoutRouter => (
            Warning,
            "NoTrafficRouter",
            "trafficRouting names no router, so the steps size pods and set no weight".into(),
        ),
        Transition::StepsSkipped => {
            (Milestone, "SkipSteps", "Skipping the steps of a revision that has been stable".into())
        }
        Transition::StableRecognised => {
            let name = view.revisions.stable.map_or("", |stable| stable.name());
            (Warning, "StableRecognised", format!("The status named no stable revision; taking {name}, which serves"))
        }
        Transition::AbortCleared => {
            (Warning, "NothingToAbort", "The abort is cleared, as no update is under way".into())
        }
        Transition::RunChanged { purpose, name, phase } => {
            let level = if phase.is_failure() { Warning } else { Detail };
            return Event::new(level, format!("AnalysisRun{phase}"), format!("{} {name} is {phase}", purpose.title()));
        }
        Transition::ExperimentStarved(name) => {
            let message =
                format!("Experiment {name} did not get its traffic; another starts once the routes are in order");
            (Warning, "ExperimentWithoutTraffic", message)
        }
        Transition::PluginStepChanged { plugin, index, operation, phase } => {
            let level = if matches!(phase, StepPhase::Error | StepPhase::Failed) { Warning } else { Detail };
            let number = index.saturating_add(1);
            (level, "StepPluginTransition", format!("{operation} of step {number}, by plugin {plugin}, is {phase}"))
        }
        Transition::StepCompleted(index) => {
            let step = steps.get(index).map(CanaryStep::describe).unwrap_or_default();
            let message = format!("Rollout step {}/{} completed ({step})", index + 1, steps.len());
            (Milestone, "RolloutStepCompleted", message)
        }
        Transition::LetThrough(means) => {
            (Warning, "RolloutLetThrough", format!("Revision {number} passes the release gates by {means}"))
        }
        Transition::Promoted(why) => {
            (Milestone, "RolloutCompleted", format!("Rollout completed update to revision {number} ({hash}): {why}"))
        }
        Transition::Aborted(message) => (Warning, ABORTED, message),
        Transition::CreationRefused(message) => (Warning, CREATE_ERROR, message),
        Transition::WorkloadNotDrained(message) => (Warning, "WorkloadNotDrained", message),
        Transition::NoLongerCompleted => (
            Detail,
            "RolloutNotCompleted",
            format!("Rollout not completed, started update to revision {number} ({hash})"),
        ),
        Transition::Stalled { is_for_router: true, message } => (Warning, "TrafficRoutingError", message),
        Transition::Stalled { message, .. } => (Warning, "ReconciliationError", message),
        Transition::Paused(reason) => (Milestone, "RolloutPaused", format!("Rollout is paused ({reason})")),
        Transition::Resumed => (Milestone, "RolloutResumed", "Rollout is resumed".into()),
    };
    Event::new(level, reason, message)
}
