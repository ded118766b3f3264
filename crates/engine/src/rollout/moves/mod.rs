//! Stage 5: the actions that bring traffic, pods and gates a safe step closer to the target. Traffic comes first, and
//! sizes follow from it.

mod blue_green;
mod gates;
mod plain;
mod plugin_step;
mod retirement;
mod routed;
mod routing;
mod writes;

use rollweir_api::TrafficWeights;

use self::retirement::Sizes;
pub use self::retirement::delay;
use self::routing::calls;
pub use self::writes::services::release_service;
use self::writes::{history, pod_metadata, replica_sets, restart, rollout_metadata, services, workload};
use crate::plan::{Action, Effect, Event, Kind, Lane, Write};
use crate::rollout::classify::{Class, UpdateState};
use crate::rollout::locate::TrafficNow;
use crate::rollout::observe::{Hold, Objector, Observation, Revision};
use crate::rollout::target::Target;
use crate::rollout::waits::Waits;
use crate::traffic::{TARGET_CHECK, Traffic};

/// What the first four stages have found, for the last three to read.
#[derive(Clone, Copy)]
pub struct Findings<'a> {
    pub view: &'a Observation<'a>,
    pub class: &'a Class,
    pub traffic: &'a TrafficNow<'a>,
    pub target: &'a Target,
}

#[derive(Default)]
pub struct Moves {
    pub actions: Vec<Action>,
    /// Whether pods and traffic are where the current step wants them. For blue-green, whether it has switched.
    pub reached: bool,
    /// Whether that switch counts only once AWS has the new pods.
    pub checks_targets: bool,
    /// Whether Services and routes have come to rest.
    pub traffic_at_rest: bool,
    /// What the active Service selects, if that is where it belongs.
    pub active_hash: Option<String>,
    /// For the status: the preview Service's hash, and the weights that the routers have confirmed.
    pub preview_hash: String,
    pub weights: Option<TrafficWeights>,
    /// Whether the status cannot be held back although only its weights may have changed.
    pub weights_matter: bool,
    /// `trafficRouting: {}` sizes pods as a router would, and whatever it asks holds at once.
    pub supposed: Option<Traffic>,
}

pub fn moves(found: Findings, waits: &mut Waits) -> Moves {
    let Findings { view, class, traffic, .. } = found;
    let agenda = &mut Agenda { lane: Lane::Progress, waits, actions: Vec::new() };
    if let UpdateState::Held { why, abort } = &class.state {
        try_to_end(why, view, traffic, abort.is_some(), agenda);
    }
    agenda.lane = class.lane;
    let (mut sizes, moves) = match (view.spec.canary(), view.spec.blue_green(), &traffic.slots) {
        _ if !class.state.steers() => {
            let (preview_hash, weights) =
                (view.stored.blue_green.preview_selector.clone(), view.stored.canary.weights.clone());
            (Sizes::default(), Moves { preview_hash, weights, ..Moves::default() })
        }
        (Some(strategy), _, Some(slots)) => routed::steer(found, strategy, slots, agenda),
        (Some(strategy), _, None) => plain::steer(found, strategy, agenda),
        (None, Some(strategy), _) => blue_green::steer(found, strategy, agenda),
        (None, None, _) => Default::default(),
    };
    match class.state {
        UpdateState::Held { abort: None, .. } => {}
        UpdateState::Held { abort: Some(reach), .. } => {
            replica_sets::resize(view, &sizes, agenda);
            services::return_to_stable(view, reach, agenda);
            gates::stop_unnamed(view, agenda);
        }
        UpdateState::Queued(_) if !class.state.steers() => gates::stop_unnamed(view, agenda),
        _ => {
            if class.state.is_halted() && view.spec.canary().is_some() {
                let following = follows_replicas_while_halted(view);
                sizes = Sizes::default();
                following.inspect(|revision| sizes.set(revision.name(), view.replicas()));
            }
            calls::release_dropped(view, traffic.routes, moves.checks_targets.then_some(TARGET_CHECK.0), agenda);
            replica_sets::adopt(view, agenda);
            if view.revisions.new.is_none() && !(view.snapshot.clearance.is_some() && class.state.falls_back()) {
                replica_sets::create(view, sizes.get(&view.revisions.name).map_or(0, |size| size.replicas), agenda);
            }
            replica_sets::reconcile(view, &sizes, agenda);
            rollout_metadata::reconcile(view, agenda);
            services::release_unnamed(view, agenda);
            gates::create_named(view, &class.decisions, moves.traffic_at_rest, agenda);
            gates::stop_unnamed(view, agenda);
            plugin_step::call(found, agenda);
            restart::evict(found, agenda);
            workload::scale_down(view, moves.traffic_at_rest, agenda);
            pod_metadata::relabel(view, agenda);
            history::prune(view, agenda);
        }
    }
    Moves { actions: std::mem::take(&mut agenda.actions), ..moves }
}

/// A halted canary is not scaled while two revisions share its pods. One that has them all follows `replicas`, as a
/// paused Deployment does.
fn follows_replicas_while_halted<'a>(view: &Observation<'a>) -> Option<Revision<'a>> {
    let is_at_rest = view.revisions.old().all(|old| old.size() == 0 || old.set.scale_down_deadline().is_some());
    let is_resized = |it: &Revision| it.was_sized_for_other_than(view.replicas());
    let alone = if view.revisions.is_promoted() {
        // One that was created paused has no pods yet, and waits to be resumed.
        view.revisions.new.filter(|new| new.size() > 0 || is_resized(new))
    } else {
        view.revisions.stable.filter(|stable| view.new_size() == 0 && is_resized(stable))
    };
    alone.filter(|_| is_at_rest)
}

/// The little that a held Rollout does to be let go.
fn try_to_end(hold: &Hold, view: &Observation, traffic: &TrafficNow, is_aborted: bool, agenda: &mut Agenda) {
    match hold {
        Hold::Invalid(Objector::Spec | Objector::Surroundings, _) => services::release_for_exchange(view, agenda),
        Hold::Invalid(Objector::Router, _) if !is_aborted => calls::probe(view, traffic.routes, true, agenda),
        Hold::Invalid(Objector::ApiServer, _) => {
            let intended = view.intended.clone().map(|revisions| Observation { revisions, ..view.clone() });
            intended.iter().for_each(|view| replica_sets::create(view, 0, agenda));
        }
        Hold::StableMissing => view.notes.last_stable.iter().for_each(|set| replica_sets::restore(set, agenda)),
        Hold::AwaitsRouters => calls::probe(view, traffic.routes, false, agenda),
        Hold::Deleting | Hold::Unreadable(_) | Hold::Invalid(Objector::Router, _) => {}
    }
}

/// The actions of one pass, as they are gathered.
struct Agenda<'w, 'a> {
    /// For ordinary writes.
    lane: Lane,
    waits: &'w mut Waits<'a>,
    actions: Vec<Action>,
}

impl Agenda<'_, '_> {
    fn act(&mut self, lane: Lane, effect: Effect, events: Vec<Event>) {
        self.actions.push(Action { lane, effect, events });
    }

    fn write(&mut self, write: Write, events: Vec<Event>) {
        self.write_in(self.lane, write, events);
    }

    fn write_in(&mut self, lane: Lane, write: Write, events: Vec<Event>) {
        if !self.waits.for_write(lane, &write) {
            self.act(lane, Effect::Write(write), events);
        }
    }

    fn changes_replica_set(&self) -> bool {
        self.actions.iter().any(|it| matches!(&it.effect, Effect::Write(write) if write.kind == Kind::ReplicaSet))
    }
}
