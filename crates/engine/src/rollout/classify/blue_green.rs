//! Whether the analysis and the pause before a blue-green switch are behind us.

use rollweir_api::{BlueGreenStrategy, PauseReason};

use super::release::Passage;
use super::state::{Position, halt, skips_gates};
use crate::analysis::RunPurpose;
use crate::rollout::clearance::Mark;
use crate::rollout::decisions::Decisions;
use crate::rollout::observe::Observation;
use crate::rollout::waits::Waits;
use crate::time::seconds;

/// None for a canary.
pub fn position(
    view: &Observation,
    decisions: &mut Decisions,
    passage: &mut Passage,
    waits: &mut Waits,
) -> Option<Position> {
    let strategy = view.spec.blue_green()?;
    // A switch that the status does not show yet is not undone for a release gate, or for one pod that has since failed.
    let is_selected = view.snapshot.selected_by(&strategy.active_service) == Some(&view.revisions.hash);
    let has_switched = decisions.active_hash == view.revisions.hash;
    let mut may_switch =
        |decisions: &Decisions| has_switched || is_selected || passage.try_for(view, decisions, Mark::AllTraffic, true);
    if skips_gates(view, decisions) || decisions.preview_passed || has_switched {
        decisions.end_pause(&PauseReason::BlueGreenPause);
        return Some(if may_switch(decisions) { Position::ClearedToSwitch } else { Position::Preview });
    }
    let has_begun = decisions.is_resumed() || decisions.paused_at(&PauseReason::BlueGreenPause).is_some();
    let is_cleared = (has_begun || (is_selected && view.new_available() > 0) || has_preview_pods(view))
        && view.has_passed(decisions, RunPurpose::PrePromotion)
        && has_paused_enough(view, strategy, decisions, waits)
        && halt(view, decisions).is_none()
        && may_switch(decisions);
    if is_cleared && strategy.preview_replica_count.is_some() {
        // Store the checkpoint before scaling up, so that a restart still knows that the preview passed.
        decisions.preview_passed = true;
        decisions.end_pause(&PauseReason::BlueGreenPause);
        return Some(Position::Preview);
    }
    Some(if is_cleared { Position::ClearedToSwitch } else { Position::Preview })
}

pub fn has_preview_pods(view: &Observation) -> bool {
    let wanted = view.spec.blue_green().map(|strategy| strategy.preview_replica_count.unwrap_or(view.replicas()));
    view.revisions.new.zip(wanted).is_some_and(|(new, wanted)| new.available >= wanted)
}

fn has_paused_enough(
    view: &Observation,
    strategy: &BlueGreenStrategy,
    decisions: &mut Decisions,
    waits: &mut Waits,
) -> bool {
    let is_automatic = strategy.auto_promotion_enabled != Some(false);
    // A resume stays in the status until the switch, which may have to wait for pods.
    if !decisions.is_resumed() && (!is_automatic || strategy.auto_promotion_seconds > 0) {
        let start = decisions.pause(PauseReason::BlueGreenPause, view.stamp());
        if waits.for_pause(is_automatic.then(|| seconds(strategy.auto_promotion_seconds)), start) {
            return false;
        }
    }
    decisions.pauses.retain(|pause| pause.reason != PauseReason::BlueGreenPause);
    true
}
