//! Which ReplicaSet is the new one, which the stable one, and which are old.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::Timestamp;
use rollweir_api::{Pod, ReplicaSet, names};

use crate::plan::Kind;
use crate::rollout::arithmetic::narrow;
use crate::rollout::memory::{Aliases, Notes, UnconfirmedWrites};
use crate::rollout::snapshot::Snapshot;
use crate::time::{after, seconds};

/// A ReplicaSet, and how many of its pods can be counted on.
#[derive(Clone, Copy, Debug)]
pub struct Revision<'a> {
    pub set: &'a ReplicaSet,
    pub available: i32,
    /// Of all revisions.
    pods: &'a [Arc<Pod>],
}

impl<'a> Revision<'a> {
    pub fn name(self) -> &'a str {
        &self.set.metadata.name
    }

    pub fn hash(self) -> &'a str {
        self.set.hash()
    }

    pub fn size(self) -> i32 {
        self.set.spec.replicas
    }

    pub fn number(self) -> i64 {
        self.set.metadata.revision().unwrap_or(0)
    }

    pub fn is_full(self) -> bool {
        self.available > 0 && self.available == self.size()
    }

    /// Whether we can count on all that its status calls available. If not, either view may be the one that trails.
    pub fn is_counted(self) -> bool {
        self.available == self.set.status.available_replicas.min(self.size())
    }

    /// Whether its status still counts pods that a scale-down is removing.
    pub fn is_shrinking(self) -> bool {
        self.set.status.replicas > self.size()
    }

    /// Whether it was last sized for another `spec.replicas` of the Rollout.
    pub fn was_sized_for_other_than(self, replicas: i32) -> bool {
        self.sized_for().is_some_and(|earlier| earlier != replicas)
    }

    /// The size that would keep its share of this many replicas, rounded up.
    pub fn size_at(self, replicas: i32) -> i32 {
        let Some(earlier) = self.sized_for().filter(|earlier| *earlier > 0).map(i64::from) else { return self.size() };
        narrow((i64::from(self.size()) * i64::from(replicas) + earlier - 1) / earlier)
    }

    fn sized_for(self) -> Option<i32> {
        self.set.metadata.annotations.get(names::DESIRED_REPLICAS_ANNOTATION)?.parse().ok()
    }

    pub fn history(self) -> Option<&'a str> {
        self.set.metadata.annotations.get(names::REVISION_HISTORY_ANNOTATION)
    }

    /// Sorts by age. Creation times are whole seconds, so the first revision number breaks ties.
    pub fn birth(self) -> impl Ord + use<> {
        let first = self.history().and_then(|history| history.split(',').next()?.parse().ok());
        (self.set.metadata.creation_timestamp, first.unwrap_or(self.number()))
    }

    pub fn live_pods(self) -> impl Iterator<Item = &'a Pod> {
        let pods = self.pods.iter().map(AsRef::as_ref);
        pods.filter(move |pod: &&Pod| pod.metadata.is_controlled_by(&self.set.metadata))
            .filter(|pod| !pod.metadata.is_deleting() && !pod.is_finished())
    }

    /// Its live pods, less those that we may have evicted.
    pub fn remaining_pods(self, unconfirmed: &UnconfirmedWrites) -> impl Iterator<Item = &'a Pod> {
        self.live_pods().filter(|pod| !unconfirmed.may_be_evicted(pod))
    }

    /// When each of its ready pods has been so for `minReadySeconds`.
    pub fn availability_times(self, unconfirmed: &UnconfirmedWrites) -> impl Iterator<Item = Timestamp> {
        let ready_times = self.remaining_pods(unconfirmed).filter_map(Pod::ready_since);
        // Without a wait, a node whose clock runs ahead must not make its pods look unavailable.
        let wait = Some(seconds(self.set.spec.min_ready_seconds)).filter(|wait| !wait.is_zero());
        ready_times.map(move |since| wait.map_or(Timestamp::MIN, |wait| after(since, wait)))
    }
}

impl PartialEq for Revision<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.set, other.set)
    }
}

#[derive(Clone, Debug)]
pub struct Revisions<'a> {
    /// Oldest first, with the orphans that we are about to adopt.
    pub all: Vec<Revision<'a>>,
    pub new: Option<Revision<'a>>,
    /// On a first deploy, the new one.
    pub stable: Option<Revision<'a>>,
    /// The hash, name and revision number of the new ReplicaSet, whether or not it exists yet.
    pub hash: String,
    pub name: String,
    pub number: i64,
    pub collision_count: Option<i32>,
}

impl<'a> Revisions<'a> {
    pub fn gather(snapshot: &'a Snapshot, unconfirmed: &UnconfirmedWrites, now: Timestamp) -> Vec<Revision<'a>> {
        let (rollout, selector) = (&snapshot.rollout, snapshot.selector());
        let is_orphan = |set: &ReplicaSet| {
            let selected =
                selector.is_some_and(|selector| !selector.is_empty() && selector.matches(&set.metadata.labels));
            selected && set.metadata.controller().is_none() && !set.metadata.is_deleting() && !set.hash().is_empty()
        };
        let ours = snapshot.replica_sets.iter();
        let ours = ours.filter(|set| set.metadata.is_controlled_by(&rollout.metadata) || is_orphan(set));
        let available = |set: &ReplicaSet| set.status.available_replicas.min(set.spec.replicas);
        let mut all: Vec<_> =
            ours.map(|set| Revision { set, available: available(set), pods: &snapshot.pods }).collect();
        for (name, size) in unconfirmed.sizes() {
            all.iter_mut().filter(|it| it.name() == name).for_each(|it| it.available = it.available.min(size));
        }
        if rollout.is_restarting() && snapshot.unreadable.is_none() {
            // A ReplicaSet's status trails our evictions, and scale-downs must not spend the same pods again.
            for revision in &mut all {
                let seen = revision.availability_times(unconfirmed).filter(|time| *time <= now).count();
                revision.available = revision.available.min(seen.try_into().unwrap_or(i32::MAX));
            }
        }
        all.sort_by_cached_key(|revision| (revision.birth(), revision.name()));
        all
    }

    /// Takes the ReplicaSet that runs the template as the new one.
    pub fn for_template(snapshot: &Snapshot, all: Vec<Revision<'a>>, notes: &mut Notes) -> Self {
        let (rollout, template) = (&snapshot.rollout, snapshot.template());
        let mut collision_count = rollout.status.collision_count;
        let name = |count| format!("{}-{}", rollout.metadata.name, template.hash(count));
        while notes.failures.is_taken(Kind::ReplicaSet, &name(collision_count)) {
            collision_count = Some(collision_count.unwrap_or(0).wrapping_add(1));
        }
        let new = find(snapshot, &all, collision_count, &mut notes.aliases);
        Self { collision_count, ..Self::around(snapshot, all, new, template.hash(collision_count)) }
    }

    /// Takes the ReplicaSet that the status names as the new one, for when the spec cannot be trusted.
    pub fn as_stored(snapshot: &Snapshot, all: Vec<Revision<'a>>) -> Self {
        let hash = snapshot.rollout.status.current_pod_hash.clone();
        let new = all.iter().copied().find(|revision| revision.hash() == hash);
        Self::around(snapshot, all, new, hash)
    }

    fn around(snapshot: &Snapshot, all: Vec<Revision<'a>>, new: Option<Revision<'a>>, hash: String) -> Self {
        let rollout = &snapshot.rollout;
        let hash = new.map_or(hash, |new| new.hash().to_owned());
        let name = new.map_or_else(|| format!("{}-{hash}", rollout.metadata.name), |new| new.name().to_owned());
        let stable = new.iter().chain(&all).copied().find(|revision| revision.hash() == rollout.status.stable_rs);
        let stable = stable.or_else(|| recognise_stable(snapshot, &all, new));
        let stable = stable.filter(|_| !has_never_served(snapshot));
        let others = all.iter().filter(|revision| Some(**revision) != new);
        let next = others.map(|revision| revision.number()).max().unwrap_or(0).saturating_add(1);
        let number = new.map_or(next, |new| new.number().max(next));
        Self { all, new, stable: stable.or(new), hash, name, number, collision_count: rollout.status.collision_count }
    }

    /// Whether there is no update to make: the new revision is the stable one, or the first.
    pub fn is_promoted(&self) -> bool {
        self.stable == self.new
    }

    pub fn old(&self) -> impl DoubleEndedIterator<Item = Revision<'a>> {
        self.all.iter().copied().filter(|revision| self.is_old(*revision))
    }

    pub fn is_old(&self, revision: Revision) -> bool {
        Some(revision) != self.new && Some(revision) != self.stable
    }

    pub fn total(&self, count: impl Fn(Revision<'a>) -> i32) -> i64 {
        self.all.iter().map(|revision| i64::from(count(*revision))).sum()
    }

    pub fn with_hash(&self, hash: &str) -> Option<Revision<'a>> {
        self.new.iter().chain(&self.all).copied().find(|revision| revision.hash() == hash)
    }

    /// How many ReplicaSets were created between the new one and the stable one, if the new one is the older.
    pub fn distance_back(&self) -> Option<usize> {
        let (new, stable) = (self.new?.birth(), self.stable?.birth());
        (new < stable).then(|| self.all.iter().filter(|other| new < other.birth() && other.birth() < stable).count())
    }
}

fn find<'a>(
    snapshot: &Snapshot,
    all: &[Revision<'a>],
    collision_count: Option<i32>,
    aliases: &mut Aliases,
) -> Option<Revision<'a>> {
    let (rollout, template) = (&snapshot.rollout, snapshot.template());
    let hash = template.hash(collision_count);
    // Release 0.1.0 hashed the fields that the API server drops.
    let was_hashed_as_written = |revision: &Revision| {
        let hash = snapshot.written_template().hash(collision_count);
        revision.hash() == hash || aliases.contains(&hash, revision.hash())
    };
    let has_hash = |revision: &Revision| {
        revision.hash() == hash
            || template.has_hash(revision.hash(), collision_count)
            || aliases.contains(&hash, revision.hash())
            || (snapshot.stored_template.is_some() && was_hashed_as_written(revision))
    };
    let is_equal = |revision: &Revision| revision.set.runs(template);
    // An upgrade of Argo can leave two ReplicaSets for one template. The one in use stays in use.
    let current = all.iter().copied().find(|revision| revision.hash() == rollout.status.current_pod_hash);
    let found = current.filter(|current| has_hash(current) || is_equal(current));
    let found = found.or_else(|| all.iter().copied().find(has_hash)).or_else(|| all.iter().copied().find(is_equal));
    if found.is_some() || aliases.sealed || !snapshot.is_observed() {
        return found;
    }
    // Admission may have changed the template beyond recognition, but the last controller vouches for it.
    let vouched = current.filter(|current| current.set.metadata.revision() == rollout.metadata.revision())?;
    aliases.add(&hash, vouched.hash());
    Some(vouched)
}

/// Whether a Rollout has been blue-green from the start and has yet to make its first switch. Until then, each
/// new template is a first deploy.
pub fn has_never_served(snapshot: &Snapshot) -> bool {
    let rollout = &snapshot.rollout;
    rollout.spec.blue_green().is_some_and(|strategy| {
        let was_canary = !rollout.status.current_step_hash.is_empty();
        !was_canary
            && rollout.status.blue_green.active_selector.is_empty()
            && snapshot.selected_by(&strategy.active_service).is_none()
    })
}

/// For a status that names none: the revision that the stable or active Service selects, or else the one that serves
/// most, apart from the new one and those that are on their way out.
fn recognise_stable<'a>(snapshot: &Snapshot, all: &[Revision<'a>], new: Option<Revision<'a>>) -> Option<Revision<'a>> {
    if !snapshot.rollout.status.stable_rs.is_empty() {
        return None;
    }
    let serving = all.iter().copied().filter(|revision| revision.available > 0);
    let (canary, blue_green) = (snapshot.rollout.spec.canary(), snapshot.rollout.spec.blue_green());
    let service = canary.map(|it| &it.stable_service).or(blue_green.map(|it| &it.active_service));
    let selected = service.and_then(|name| snapshot.selected_by(name));
    serving.clone().find(|revision| Some(revision.hash()) == selected).or_else(|| {
        let others = serving.filter(|revision| Some(*revision) != new && revision.set.scale_down_deadline().is_none());
        others.min_by_key(|revision| Reverse(revision.available))
    })
}
