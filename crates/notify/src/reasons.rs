//! The events of a Rollout, and the triggers that are named after them.

/// Has no event: it holds while a `Waiting` condition is old.
pub const STUCK_TRIGGER: &str = "on-rollout-stuck";

/// Those that are stored with the Rollout until they have been told.
const OUTCOMES: [&str; 6] = [
    "RolloutAborted",
    "RolloutCompleted",
    "RolloutRolledBack",
    "AnalysisRunFailed",
    "AnalysisRunError",
    "AnalysisRunInconclusive",
];

const OTHER_REASONS: [&str; 27] = [
    "AnalysisRunPending",
    "AnalysisRunRunning",
    "AnalysisRunSuccessful",
    "ExperimentCreated",
    "ExperimentWithoutTraffic",
    "NewReplicaSetCreated",
    "NoTrafficRouter",
    "NothingToAbort",
    "ReconciliationError",
    "ReplicaSetCreateError",
    "RolloutAddedToInformer",
    "RolloutDeleted",
    "RolloutNotCompleted",
    "RolloutPaused",
    "RolloutResumed",
    "RolloutStepCompleted",
    "RolloutUpdated",
    "ScalingReplicaSet",
    "SkipSteps",
    "StableRecognised",
    "StableRestored",
    "StatusMended",
    "SwitchService",
    "TrafficRoutingError",
    "TrafficWeightUpdated",
    "UnknownPodFields",
    "WorkloadNotDrained",
];

pub fn is_outcome(reason: &str) -> bool {
    OUTCOMES.contains(&reason)
}

/// `RolloutPaused` gives `on-rollout-paused`.
pub fn trigger_of(reason: &str) -> String {
    let parts = reason.chars().flat_map(|it| it.is_uppercase().then_some('-').into_iter().chain(it.to_lowercase()));
    "on".chars().chain(parts).collect()
}

pub fn has_event(trigger: &str) -> bool {
    OUTCOMES.iter().chain(&OTHER_REASONS).any(|reason| trigger_of(reason) == trigger)
}
