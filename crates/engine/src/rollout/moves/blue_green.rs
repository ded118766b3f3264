//! The blue-green strategy: preview the new revision in full, then switch the active Service.

use std::time::Duration;

use rollweir_api::BlueGreenStrategy;

use super::retirement::{Retirement, Size, Sizes, delay, recent_weight, retire_aborted};
use super::routing::calls;
use super::writes::services;
use super::{Agenda, Findings, Moves};
use crate::analysis::RunPurpose;
use crate::rollout::classify::{Class, Position, UpdateState, is_back_within_delay};
use crate::rollout::memory::ANY_REVISION;
use crate::rollout::observe::{Observation, Revision};
use crate::traffic::RouteCall;

pub fn steer(found: Findings, strategy: &BlueGreenStrategy, agenda: &mut Agenda) -> (Sizes, Moves) {
    let Findings { view, class, .. } = found;
    let (active, preview) = (view.service(&strategy.active_service), view.service(&strategy.preview_service));
    let selected = active.and_then(|service| service.selected_hash()).unwrap_or(ANY_REVISION);
    let mut select = |service, revision: Option<Revision>| {
        revision.is_some_and(|it| services::select(view, service, it.hash(), agenda))
    };
    let is_active = active.is_some_and(|active| select(active, active_target(view, class, selected)));
    let previewed = view.revisions.new.filter(|_| !class.state.is_queued());
    let is_previewed = preview.is_none_or(|preview| select(preview, previewed));
    let has_switched = is_active && selected == view.revisions.hash;
    // A post-promotion run shows that the check has passed.
    let is_unchecked = class.state.is_updating() && class.decisions.run(RunPurpose::PostPromotion).is_none();
    let checks_targets = view.settings.verifies_targets && has_switched && is_unchecked;
    let check = || RouteCall::target_check(&strategy.active_service, selected);
    let moves = Moves {
        reached: has_switched && (!checks_targets || calls::make(check(), found.traffic.routes, agenda)),
        checks_targets,
        traffic_at_rest: has_switched && is_previewed,
        active_hash: is_active.then(|| selected.to_owned()),
        preview_hash: preview.and_then(|service| service.selected_hash()).unwrap_or_default().to_owned(),
        ..Moves::default()
    };
    (sizes(found, strategy, agenda), moves)
}

fn is_cleared(state: &UpdateState) -> bool {
    matches!(state, UpdateState::Promoted { .. } | UpdateState::Updating { at: Position::ClearedToSwitch, .. })
}

/// The revision that the active Service should select now; none to leave it alone.
fn active_target<'a>(view: &Observation<'a>, class: &Class, selected: &str) -> Option<Revision<'a>> {
    let revisions = &view.revisions;
    if selected == ANY_REVISION && view.leaves_traffic_to_workload() {
        return None;
    }
    let has_pods = |revision: &Revision| revision.available > 0 || view.replicas() == 0;
    let is_selected = |revision: &Revision| revision.hash() == selected;
    if class.state.falls_back() {
        // Only an abort is in too great a hurry to wait for all of the stable pods.
        let can_take =
            |it: &Revision| if class.state.is_queued() { it.available >= view.replicas() } else { has_pods(it) };
        return revisions.stable.filter(|stable| is_selected(stable) || can_take(stable));
    }
    let is_dead = selected != ANY_REVISION && revisions.with_hash(selected).is_none_or(|active| active.available == 0);
    let may_switch = |new: &Revision| {
        let is_ready = new.available >= view.replicas() || (is_dead && revisions.is_promoted() && has_pods(new));
        is_ready && !class.state.is_halted()
    };
    let new = revisions.new.filter(|new| is_cleared(&class.state) && (is_selected(new) || may_switch(new)));
    // Otherwise it belongs where we last put it, whoever has edited it since.
    let last = revisions.with_hash(&class.decisions.active_hash);
    let last = last.or(revisions.stable.filter(|_| !revisions.is_promoted()));
    // A Service that selects every revision would send traffic to the new one before its gates.
    let must_narrow = |last: &Revision| selected == ANY_REVISION && class.state.is_updating() && has_pods(last);
    let is_whole = |last: &Revision| last.is_full() && last.available >= view.replicas();
    new.or(last.filter(|last| is_selected(last) || must_narrow(last) || is_whole(last)))
}

fn sizes(found: Findings, strategy: &BlueGreenStrategy, agenda: &mut Agenda) -> Sizes {
    let (view, state, target) = (found.view, &found.class.state, found.target);
    let (revisions, replicas) = (&view.revisions, view.replicas());
    let mut sizes = Sizes::default();
    let retirement = Retirement { found, delay: delay(strategy.scale_down_delay_seconds), may_begin: true };
    retirement.retire_old(strategy.scale_down_delay_revision_limit, &mut sizes, agenda);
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
        None if state.falls_back() => 0.into(),
        // A deadline that no abort has set would make this look like a fast rollback.
        Some(new) if state.is_queued() => retire_aborted(found, new, Duration::ZERO, agenda),
        Some(new) if state.falls_back() => {
            let delay = delay(strategy.abort_scale_down_delay_seconds);
            if delay.is_zero() { Size::unchanged(new) } else { retire_aborted(found, new, delay, agenda) }
        }
        // The deadline is the only record that this is a fast rollback.
        Some(new) if is_back_within_delay(view) => Size { replicas, ..Size::unchanged(new) },
        Some(new) if !is_cleared(state) && recent_weight(found, new, agenda) > 0 => {
            target.pods.canary.max(new.size().min(replicas)).into()
        }
        _ => target.pods.canary.into(),
    };
    sizes.set(&revisions.name, size);
    sizes
}
