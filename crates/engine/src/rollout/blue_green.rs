//! The blue-green strategy: preview the new revision in full, then switch the active Service.

use rollweir_api::{BlueGreenStrategy, CanaryStatus, PauseReason};

use super::canary::is_halted;
use super::draft::{Cause, Draft};
use super::memory::{ANY_REVISION, Loads, Memory};
use super::pass::Steering;
use super::retirement::{Retirement, Size, Sizes, delay, recent_weight};
use super::revisions::Revision;
use super::view::{View, seconds};
use super::writes::services;
use super::{commands, gates};
use crate::analysis::RunPurpose;

pub fn steer(view: &View, strategy: &BlueGreenStrategy, memory: &mut Memory, draft: &mut Draft) -> Steering {
    draft.status.canary = CanaryStatus::default();
    let revisions = &view.revisions;
    let active = view.service(&strategy.active_service);
    let selected = active.and_then(|service| service.selected_hash()).unwrap_or(ANY_REVISION);
    memory.loads.record(&[(selected, 100)], view.now, view.settings.drain);

    let is_cleared = !draft.status.abort && is_cleared_to_switch(view, strategy, selected, draft);
    let target = active_target(view, selected, is_cleared, draft);
    let is_active =
        active.zip(target).is_some_and(|(active, target)| services::select(view, active, target.hash(), draft));
    if is_active {
        draft.status.blue_green.active_selector = selected.to_owned();
    }
    let is_previewed = preview(view, strategy, draft);
    let sizes = sizes(view, strategy, is_cleared, &memory.loads, draft);

    let has_switched = is_active && selected == revisions.hash;
    if has_switched {
        draft.end_pause(&PauseReason::BlueGreenPause);
    }
    if has_switched && !revisions.is_promoted() && !draft.status.abort {
        if commands::skips_gates(view, &draft.status) {
            commands::promote(
                view,
                draft,
                if draft.status.promote_full { "Full promotion requested" } else { "Fast rollback" },
            );
        } else if gates::has_passed(view, &draft.status, RunPurpose::PostPromotion) {
            commands::promote(view, draft, "Completed blue-green update");
        }
    }
    Steering { sizes, traffic_at_rest: has_switched && is_previewed }
}

pub fn has_preview_pods(view: &View, strategy: &BlueGreenStrategy) -> bool {
    view.revisions.new.is_some_and(|new| new.available >= strategy.preview_replica_count.unwrap_or(view.replicas()))
}

/// Whether the analysis and the pause before the switch are behind us.
fn is_cleared_to_switch(view: &View, strategy: &BlueGreenStrategy, selected: &str, draft: &mut Draft) -> bool {
    let status = &draft.status.blue_green;
    if commands::skips_gates(view, &draft.status)
        || status.scale_up_preview_check_point
        || status.active_selector == view.revisions.hash
    {
        draft.end_pause(&PauseReason::BlueGreenPause);
        return true;
    }
    let has_begun = draft.is_resumed() || draft.status.pause_condition(&PauseReason::BlueGreenPause).is_some();
    // A switch that the status does not show yet is not undone for one pod that has since failed.
    let has_switched = selected == view.revisions.hash && view.new_available() > 0;
    let is_cleared = (has_begun || has_switched || has_preview_pods(view, strategy))
        && gates::has_passed(view, &draft.status, RunPurpose::PrePromotion)
        && has_paused_enough(view, strategy, draft)
        && !is_halted(view, &draft.status);
    if is_cleared && strategy.preview_replica_count.is_some() {
        draft.status.blue_green.scale_up_preview_check_point = true;
        draft.end_pause(&PauseReason::BlueGreenPause);
        // Leaving the preview size takes away the evidence, so the checkpoint is stored first.
        return false;
    }
    is_cleared
}

fn has_paused_enough(view: &View, strategy: &BlueGreenStrategy, draft: &mut Draft) -> bool {
    let is_automatic = strategy.auto_promotion_enabled != Some(false);
    // A resume stays in the status until the switch, which may have to wait for pods.
    if !draft.is_resumed() && (!is_automatic || strategy.auto_promotion_seconds > 0) {
        let start = draft.pause(PauseReason::BlueGreenPause, view.stamp());
        if !is_automatic || !draft.has_passed(seconds(strategy.auto_promotion_seconds), start) {
            draft.wait(Cause::Planned, if is_automatic { "a timed pause" } else { "paused until promoted" });
            return false;
        }
    }
    draft.status.pause_conditions.retain(|pause| pause.reason != PauseReason::BlueGreenPause);
    true
}

/// The revision that the active Service should select now; none to leave it alone.
fn active_target<'a>(view: &View<'a>, selected: &str, is_cleared: bool, draft: &Draft) -> Option<Revision<'a>> {
    let revisions = &view.revisions;
    let has_pods = |revision: &Revision| revision.available > 0 || view.replicas() == 0;
    let is_selected = |revision: &Revision| revision.hash() == selected;
    if draft.status.abort {
        return revisions.stable.filter(|stable| is_selected(stable) || has_pods(stable));
    }
    let is_dead = selected != ANY_REVISION && revisions.with_hash(selected).is_none_or(|active| active.available == 0);
    let may_switch = |new: &Revision| {
        let is_ready = new.available >= view.replicas() || (is_dead && revisions.is_promoted() && has_pods(new));
        is_ready && !is_halted(view, &draft.status)
    };
    let new = revisions.new.filter(|new| is_cleared && (is_selected(new) || may_switch(new)));
    // Otherwise it belongs where we last put it, whoever has edited it since.
    let last = revisions.with_hash(&draft.status.blue_green.active_selector);
    let last = last.or(revisions.stable.filter(|_| !revisions.is_promoted()));
    new.or(last.filter(|last| is_selected(last) || (last.is_full() && last.available >= view.replicas())))
}

fn preview(view: &View, strategy: &BlueGreenStrategy, draft: &mut Draft) -> bool {
    let Some(service) = view.service(&strategy.preview_service) else {
        draft.status.blue_green.preview_selector.clear();
        return true;
    };
    let is_previewed = view.revisions.new.is_some_and(|new| services::select(view, service, new.hash(), draft));
    draft.status.blue_green.preview_selector = service.selected_hash().unwrap_or_default().to_owned();
    is_previewed
}

fn sizes(view: &View, strategy: &BlueGreenStrategy, is_cleared: bool, loads: &Loads, draft: &mut Draft) -> Sizes {
    let (revisions, replicas) = (&view.revisions, view.replicas());
    let mut sizes = Sizes::default();
    let retirement = Retirement { view, loads, delay: delay(strategy.scale_down_delay_seconds), may_begin: true };
    retirement.retire_old(strategy.scale_down_delay_revision_limit, &mut sizes, draft);
    // Revisions that could be switched back to follow a change of replicas too.
    for old in revisions.old().filter(|old| old.was_sized_for_other_than(replicas)) {
        if let Some(size) = sizes.get(old.name()).filter(|size| size.replicas > 0) {
            sizes.set(old.name(), Size { replicas, ..size });
        }
    }
    if let Some(stable) = revisions.stable {
        sizes.set(stable.name(), replicas);
    }
    let size = match revisions.new {
        _ if revisions.is_promoted() => replicas.into(),
        None if draft.status.abort => 0.into(),
        Some(new) if draft.status.abort => {
            let delay = delay(strategy.abort_scale_down_delay_seconds);
            let may_begin = revisions.stable.is_some_and(|stable| stable.available >= replicas);
            let retirement = Retirement { view, loads, delay, may_begin };
            if delay.is_zero() { Size::unchanged(new) } else { retirement.retire(new, true, draft) }
        }
        // The deadline is the only record that this is a fast rollback.
        Some(new) if commands::is_back_within_delay(view) => Size { replicas, ..Size::unchanged(new) },
        Some(new) if !is_cleared && recent_weight(view, loads, new, draft) > 0 => {
            strategy.preview_replica_count.unwrap_or(replicas).max(new.size().min(replicas)).into()
        }
        _ => strategy.preview_replica_count.filter(|_| !is_cleared).unwrap_or(replicas).into(),
    };
    sizes.set(&revisions.name, size);
    sizes
}
