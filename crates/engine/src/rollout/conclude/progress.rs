//! Whether the update is getting anywhere, and the deadline by which it must.

use rollweir_api::ConditionType;

use super::Conclusion;
use super::counts::Counts;
use crate::plan::{Kind, WriteError};
use crate::rollout::classify::{Turn, UpdateState};
use crate::rollout::decisions::Decisions;
use crate::rollout::moves::{Findings, Moves};
use crate::rollout::observe::{Observation, Revision};
use crate::rollout::reasons::{ABORTED, CREATE_ERROR, FINISHED, PAUSED, TIMED_OUT, is_at_gate, reason};
use crate::rollout::waits::{Cause, Waits};
use crate::time::seconds;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Advanced,
    Queued,
    /// By a release gate, after its start.
    Held,
    Paused,
    Resumed,
    Aborted,
    Retried,
    Finished,
    NoLongerAvailable,
    TimedOut {
        aborts: bool,
    },
    CreationRefused(String),
    Created,
}

pub fn judge(found: Findings, moves: &Moves, so_far: &mut Conclusion, waits: &mut Waits) -> Option<Progress> {
    let Findings { view, class, .. } = found;
    let Conclusion { decisions, counts, is_finished, passage, .. } = so_far;
    let earlier = reason(view.stored);
    let is_paused = view.spec.paused || !decisions.pauses.is_empty();
    Some(if decisions.abort {
        Progress::Aborted
    } else if let UpdateState::Queued(turn) = class.state {
        if turn == Turn::Come { Progress::Advanced } else { Progress::Queued }
    } else if is_paused && !decisions.is_fully_promoted() {
        Progress::Paused
    } else if passage.held.is_some() {
        Progress::Held
    } else if *is_finished {
        Progress::Finished
    } else if earlier == FINISHED && decisions.pod_hash == view.decided.pod_hash {
        Progress::NoLongerAvailable
    } else if earlier.is_empty() || is_at_gate(view.stored) || has_advanced(view, moves, counts, decisions) {
        Progress::Advanced
    } else if earlier == PAUSED {
        Progress::Resumed
    } else if earlier == ABORTED {
        Progress::Retried
    } else if !is_paused && is_overdue(view, decisions, waits) {
        let aborts =
            view.spec.progress_deadline_abort && !decisions.is_fully_promoted() && !view.revisions.is_promoted();
        if aborts {
            decisions.abort(view.spec, view.stamp());
        }
        Progress::TimedOut { aborts }
    } else if let Some(WriteError::Refused(why)) = view.notes.failures.to_create(Kind::ReplicaSet, &view.revisions.name)
    {
        Progress::CreationRefused(why.clone())
    } else if earlier == CREATE_ERROR && view.revisions.new.is_some() {
        Progress::Created
    } else {
        return None;
    })
}

fn has_advanced(view: &Observation, moves: &Moves, counts: &Counts, decisions: &Decisions) -> bool {
    fn position(it: &Decisions) -> impl PartialEq + '_ {
        let phases: Vec<_> = it.named_runs().map(|run| run.status).collect();
        (&it.pod_hash, &it.stable_hash, it.step, &it.active_hash, phases)
    }
    let stored = view.stored;
    let [earlier_weight, weight] =
        [&stored.canary.weights, &moves.weights].map(|it| it.as_ref().map_or(0, |it| it.canary.weight));
    let has_more = counts.updated > stored.updated_replicas
        || counts.ready > stored.ready_replicas
        || counts.available > stored.available_replicas;
    // A restart spends each ready pod at once, so the status may never show the rise.
    let has_more = has_more || view.pending_restart(decisions).is_some();
    position(&view.decided) != position(decisions)
        || (earlier_weight, &stored.blue_green.preview_selector) != (weight, &moves.preview_hash)
        // The time spent invalid does not count.
        || stored.condition(&ConditionType::InvalidSpec).is_some()
        || (has_more && view.notes.best_counts.has_new_best())
        || counts.all.saturating_sub(counts.updated) < stored.replicas.saturating_sub(stored.updated_replicas)
}

fn is_overdue(view: &Observation, decisions: &Decisions, waits: &mut Waits) -> bool {
    let step = view.spec.steps().get(decisions.step_index());
    let is_gate = step.is_some_and(|step| step.analysis.is_some() || step.experiment.is_some())
        || (view.spec.blue_green().is_some() && decisions.named_runs().any(|run| !run.status.is_final()));
    // A gate takes as long as it takes, but one that cannot even begin has a deadline, from when that was so.
    let stall = Cause::Write.named_in(view.stored).or(Cause::Router.named_in(view.stored));
    let stalled_since =
        stall.filter(|_| is_gate && view.is_yet_to_be_created(decisions)).map(|it| it.last_transition_time);
    let is_retiring = |old: Revision| old.is_shrinking() || (old.size() > 0 && old.set.scale_down_deadline().is_some());
    let has_no_deadline = step.is_some_and(|step| step.pause.is_some())
        || (is_gate && stalled_since.is_none())
        || view.revisions.old().any(is_retiring);
    let Some(progressing) = view.stored.condition(&ConditionType::Progressing).filter(|_| !has_no_deadline) else {
        return false;
    };
    let since =
        [view.notes.first_pass_at, stalled_since].into_iter().flatten().fold(progressing.last_update_time, Ord::max);
    // The extra second makes up for the stored time being cut to whole seconds.
    let allowed = seconds(view.spec.progress_deadline_seconds()) + seconds(1) + view.notes.budget_wait;
    progressing.reason == TIMED_OUT || !waits.during(allowed, since)
}
