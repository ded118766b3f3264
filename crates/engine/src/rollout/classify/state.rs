//! The states that an update can be in.

use jiff::Timestamp;
use rollweir_api::PauseReason;

use crate::rollout::decisions::Decisions;
use crate::rollout::observe::{Hold, Observation};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UpdateState {
    /// It stays where it is, unless it is aborted.
    Held { why: Hold, abort: Option<AbortReach> },
    /// The new revision is the stable one, or the first.
    Promoted { halt: Option<Halt> },
    /// By the user, a failed gate or the deadline.
    Aborted,
    /// The update has yet to be let start by the release gates.
    Queued(Turn),
    /// `resumed` is whether the user has just ended our pause.
    Updating { at: Position, skip: Option<Skip>, halt: Option<Halt>, resumed: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Undecided,
    /// Once the status says so, it starts.
    Come,
    /// Meanwhile the stable revision serves alone, as after an abort.
    Later,
    /// It is paused, and takes no place from another.
    StandsAside,
}

/// What an abort can move by a spec that is invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AbortReach {
    Everything,
    ServicesOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Step(usize),
    AfterLastStep,
    /// Of blue-green, as is the next.
    Preview,
    ClearedToSwitch,
}

/// Why an update takes no steps, pauses or analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    PromoteFull,
    RollbackWindow,
    WithinScaleDownDelay,
}

/// A pause that forbids all progress, where a step's pause only waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    SpecPaused,
    InconclusiveRun,
}

impl UpdateState {
    /// Whether the strategy moves traffic and pods.
    pub fn steers(&self) -> bool {
        match self {
            Self::Held { abort, .. } => *abort == Some(AbortReach::Everything),
            Self::Queued(turn) => *turn == Turn::Later,
            _ => true,
        }
    }

    /// Whether traffic and pods go back to the stable revision.
    pub fn falls_back(&self) -> bool {
        matches!(self, Self::Aborted | Self::Held { abort: Some(_), .. } | Self::Queued(Turn::Later))
    }

    pub fn is_queued(&self) -> bool {
        matches!(self, Self::Queued(_))
    }

    /// Whether there is a new revision that may gain traffic.
    pub fn is_updating(&self) -> bool {
        matches!(self, Self::Updating { .. })
    }

    pub fn is_halted(&self) -> bool {
        matches!(self, Self::Promoted { halt: Some(_) } | Self::Updating { halt: Some(_), .. })
    }

    pub fn is_skipping(&self) -> bool {
        matches!(self, Self::Updating { skip: Some(_), .. })
    }
}

/// An abort outranks it.
pub fn halt(view: &Observation, decisions: &Decisions) -> Option<Halt> {
    let inconclusive = decisions.paused_at(&PauseReason::InconclusiveAnalysisRun).map(|_| Halt::InconclusiveRun);
    view.spec.paused.then_some(Halt::SpecPaused).or(inconclusive).filter(|_| !decisions.abort)
}

pub(super) fn skip(view: &Observation, decisions: &Decisions) -> Option<Skip> {
    (decisions.promote_full.then_some(Skip::PromoteFull))
        .or(view.is_within_rollback_window().then_some(Skip::RollbackWindow))
        .or(is_back_within_delay(view).then_some(Skip::WithinScaleDownDelay))
}

pub fn skips_gates(view: &Observation, decisions: &Decisions) -> bool {
    decisions.promote_full || is_stable_or_fast_rollback(view)
}

pub(super) fn is_stable_or_fast_rollback(view: &Observation) -> bool {
    view.revisions.is_promoted() || view.is_within_rollback_window() || is_back_within_delay(view)
}

/// Whether an earlier revision is taking over again from one that still has pods, with no steps to hold it up.
pub(super) fn is_rolling_back(view: &Observation) -> bool {
    let revisions = &view.revisions;
    let Some(new) = revisions.new else { return false };
    let is_reused = new.history().is_some() || new.number() < revisions.number;
    is_reused && is_stable_or_fast_rollback(view) && revisions.all.iter().any(|other| *other != new && other.size() > 0)
}

/// Whether a blue-green Rollout goes back to a revision whose pods still wait out their delay.
pub fn is_back_within_delay(view: &Observation) -> bool {
    // The deadline of a revision that is being retried comes from its abort.
    let is_retry = view.stored.aborted_at.is_some() && view.stored.current_pod_hash == view.revisions.hash;
    !is_retry && fast_rollback_deadline(view).is_some_and(|deadline| view.now < deadline)
}

pub(super) fn fast_rollback_deadline(view: &Observation) -> Option<Timestamp> {
    view.spec.blue_green().and(view.revisions.distance_back())?;
    view.revisions.new?.set.scale_down_deadline()
}
