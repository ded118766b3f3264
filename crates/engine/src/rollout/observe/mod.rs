//! Stage 1: reads the snapshot, brings the notes up to date, and gives what every later stage reads.

mod commands;
mod gates;
mod progress;
mod revisions;
mod validity;
mod workload;

use std::borrow::Cow;

use jiff::Timestamp;
use rollweir_api::{ObjectMeta, Pod, RolloutSpec, RolloutStatus, Service};

pub use self::commands::abort_follows_edit;
pub use self::revisions::{Revision, Revisions};
pub use self::validity::{Hold, Objector, validate_surroundings};
pub use self::workload::{
    DEFAULTED_ANNOTATION, Handover, UNDRAINED_ANNOTATION, has_never_been_drained, lacks_replicas,
};
use super::decisions::Decisions;
use super::memory::{Feeding, KnownTraffic, Notes};
use super::settings::Settings;
use super::snapshot::Snapshot;
use crate::plan::{Kind, Verb, Write};
use crate::time::whole_seconds;

#[derive(Clone)]
pub struct Observation<'a> {
    pub snapshot: &'a Snapshot,
    pub metadata: &'a ObjectMeta,
    pub spec: &'a RolloutSpec,
    /// The status as the API server has it, and its decisions.
    pub stored: &'a RolloutStatus,
    pub decided: Decisions,
    /// Under a hold the spec cannot be trusted, and the new revision is the one that the status names.
    pub revisions: Revisions<'a>,
    /// Under a hold that leaves the template readable, the revisions as they would be for it.
    pub intended: Option<Revisions<'a>>,
    pub hold: Option<Hold>,
    pub has_new_steps: bool,
    /// Whether every router has judged its present config.
    pub routers_have_judged: bool,
    /// How the traffic of the Experiment that the status names has fared, if we have watched it.
    pub feeding: Option<Feeding>,
    pub settings: Settings,
    pub notes: &'a Notes,
    pub now: Timestamp,
}

pub fn observe<'a>(
    snapshot: &'a Snapshot,
    stored: &'a RolloutStatus,
    notes: &'a mut Notes,
    known: &KnownTraffic,
    now: Timestamp,
) -> Observation<'a> {
    let (rollout, routes) = (&*snapshot.rollout, &known.routes);
    notes.failures.follow(rollout.metadata.generation, now);
    notes.aliases.load(&rollout.metadata);
    notes.unconfirmed.catch_up(&snapshot.pods, now);
    notes.first_pass_at.get_or_insert(now);
    let all = Revisions::gather(snapshot, &notes.unconfirmed, now);
    all.iter().for_each(|revision| notes.failures.created(Kind::ReplicaSet, revision.name()));

    let (mut hold, mut intended, mut has_new_steps) = (validity::own_hold(snapshot), None, false);
    if hold.is_none() {
        let revisions = Revisions::for_template(snapshot, all.clone(), notes);
        has_new_steps = commands::has_new_steps(snapshot, &mut notes.aliases);
        hold = validity::others_hold(snapshot, &revisions, routes, &notes.failures);
        if hold.is_none() {
            validity::remember_stable(snapshot, notes);
            hold = validity::is_stable_missing(snapshot, &revisions).then_some(Hold::StableMissing);
        }
        if hold.is_none() {
            commands::note(snapshot, &revisions, has_new_steps, notes);
        }
        intended = Some(revisions);
    }
    if hold.is_some() {
        commands::note_edit(snapshot, notes);
    }
    notes.suspects_lag = validity::suspects_lag(snapshot, hold.as_ref());
    notes.aliases.sealed |= snapshot.unreadable.is_none() && !notes.suspects_lag;
    let revisions = intended.take_if(|_| hold.is_none()).unwrap_or_else(|| Revisions::as_stored(snapshot, all));
    progress::note(snapshot, stored, &revisions, notes);
    let decided = Decisions::of(stored);
    notes.step_call.take_if(|last| !decided.awaits(&last.call));
    let experiment = snapshot.experiment(&stored.canary.current_experiment).map(|it| &it.metadata.uid);
    Observation {
        feeding: known.experiment.as_ref().filter(|(uid, _)| Some(uid) == experiment).map(|(_, feeding)| *feeding),
        revisions,
        routers_have_judged: rollout.spec.routers().all(|router| routes.finding(router).is_some()),
        settings: snapshot.settings.for_rollout(rollout).unwrap_or(snapshot.settings),
        metadata: &rollout.metadata,
        spec: &rollout.spec,
        decided,
        snapshot,
        stored,
        intended,
        hold,
        has_new_steps,
        notes,
        now,
    }
}

/// The status, with now for each time that could not be read, so that no pause or deadline ends early for it.
pub fn mended(stored: &RolloutStatus, now: Timestamp) -> Cow<'_, RolloutStatus> {
    if stored.unreadable.is_empty() {
        return Cow::Borrowed(stored);
    }
    let mut status = RolloutStatus { unreadable: Vec::new(), ..stored.clone() };
    let pauses = status.pause_conditions.iter_mut().map(|pause| &mut pause.start_time);
    let conditions =
        status.conditions.iter_mut().flat_map(|it| [&mut it.last_update_time, &mut it.last_transition_time]);
    pauses.chain(conditions).filter(|time| **time == Timestamp::UNIX_EPOCH).for_each(|time| *time = whole_seconds(now));
    Cow::Owned(status)
}

impl<'a> Observation<'a> {
    pub fn replicas(&self) -> i32 {
        self.spec.replicas()
    }

    pub fn routers(&self) -> impl Iterator<Item = rollweir_api::Router<'a>> + use<'a> {
        self.spec.routers()
    }

    /// Now, in the whole seconds that a status stores.
    pub fn stamp(&self) -> Timestamp {
        whole_seconds(self.now)
    }

    /// A Service that no other Rollout manages.
    pub fn service(&self, name: &str) -> Option<&'a Service> {
        self.snapshot.service(name).filter(|it| it.managed_by().is_none_or(|manager| manager == self.metadata.name))
    }

    /// Whether the stored weights list this Service of an Experiment.
    pub fn is_listed(&self, service: &str) -> bool {
        self.stored.additional_weights().iter().any(|listed| listed.service_name == service)
    }

    pub fn new_available(&self) -> i32 {
        self.revisions.new.map_or(0, |new| new.available)
    }

    pub fn new_size(&self) -> i32 {
        self.revisions.new.map_or(0, Revision::size)
    }

    /// Whether the new revision is an earlier one within `rollbackWindow`.
    pub fn is_within_rollback_window(&self) -> bool {
        let window = self.spec.rollback_window.as_ref().and_then(|window| usize::try_from(window.revisions).ok());
        window.is_some_and(|window| self.revisions.distance_back().is_some_and(|distance| distance < window))
    }

    pub fn handover(&self) -> Option<Handover> {
        workload::handover(self.snapshot, self.revisions.number)
    }

    /// Whether a Service that still selects a Deployment's pods must go on doing so, as our one pod cannot replace them.
    pub fn leaves_traffic_to_workload(&self) -> bool {
        matches!(self.handover(), Some(Handover::LacksReplicas(_)))
    }

    /// The time of a restart that has not ended.
    pub fn pending_restart(&self, decisions: &Decisions) -> Option<Timestamp> {
        self.spec.restart_at.filter(|time| decisions.restarted_at != Some(*time))
    }

    /// The pods that a restart at this time has yet to evict.
    pub fn pods_older_than(&self, time: Timestamp) -> impl Iterator<Item = (Revision<'a>, &'a Pod)> {
        self.revisions.all.iter().flat_map(move |revision| {
            let pods = revision.remaining_pods(&self.notes.unconfirmed);
            pods.filter(move |pod| pod.is_older_than(time)).map(|pod| (*revision, pod))
        })
    }

    /// Whether the ReplicaSets have counted our evictions. Only then may a restart end, and pods no longer be read.
    pub fn has_counted_evictions(&self) -> bool {
        self.revisions.all.iter().all(|revision| revision.is_counted())
            && self.notes.unconfirmed.recounted_at.is_none_or(|time| time <= self.now)
    }

    /// When counts may change with no event to wake us: by our clock a pod may turn available only after its
    /// ReplicaSet has said so, and a doubt about a write runs out.
    pub fn recount_times(&self) -> impl Iterator<Item = Timestamp> {
        let uncounted = self.revisions.all.iter().filter(|revision| !revision.is_counted());
        let times = uncounted.flat_map(|revision| revision.availability_times(&self.notes.unconfirmed));
        times.chain(self.notes.unconfirmed.next_doubt_ends_at()).chain(self.notes.unconfirmed.recounted_at)
    }

    pub fn write(&self, kind: Kind, name: &str, verb: Verb) -> Write {
        Write { kind, namespace: self.metadata.namespace.to_string(), name: name.to_owned(), verb }
    }
}
