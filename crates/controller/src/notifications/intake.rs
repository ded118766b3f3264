//! Turns a Rollout's events and changes into jobs for its desk. It runs on the controller's thread, and so does little.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::Rollout;
use rollweir_notify::{
    Audience, Occurrence, Outcome, STUCK_TRIGGER, audiences, has_subscriptions, outbox, stuck_since, trigger_of,
};
use tokio_util::task::AbortOnDropHandle;

use super::Notifier;
use super::desk::{Desk, Job};
use crate::cache::Change;
use crate::key::Key;
use crate::queue::Queue;

/// How often a `when` that reads the clock is tried.
const CLOCK_PERIOD: Duration = Duration::from_secs(30);

impl Notifier {
    /// `queue` is the Rollouts'.
    pub fn follow_rollouts(self: &Arc<Self>, queue: Arc<Queue>) {
        self.rollout_queue.get_or_init(|| queue);
        let this = Arc::downgrade(self);
        self.caches
            .rollouts
            .subscribe(move |change| this.upgrade().into_iter().for_each(|it| it.rollout_changed(change)));
        self.review_where(|_| true);
    }

    pub(super) fn review_where(self: &Arc<Self>, is_concerned: impl Fn(&str) -> bool) {
        let all = self.caches.rollouts.all();
        all.iter().filter(|rollout| is_concerned(&rollout.metadata.namespace)).for_each(|rollout| self.review(rollout));
    }

    fn rollout_changed(self: &Arc<Self>, change: &Change<Rollout>) {
        let tell = |rollout: &Arc<Rollout>, reason: &str, message: &str| {
            let event = Occurrence { reason: reason.to_owned(), message: message.to_owned(), ..Occurrence::default() };
            self.desk(rollout).into_iter().for_each(|desk| self.happened(&desk, rollout, event.clone(), None));
        };
        let old = change.old.as_ref();
        let is_gone = |old: &&Arc<Rollout>| match &change.new {
            Some(new) => new.metadata.uid != old.metadata.uid,
            None => self.caches.rollouts.decoded(&change.key).is_none(),
        };
        if let Some(gone) = old.filter(is_gone) {
            tell(gone, "RolloutDeleted", "Rollout is deleted");
            self.desks.lock().remove(&change.key);
        }
        let Some(new) = &change.new else { return };
        if new.status.current_pod_hash.is_empty() && old.is_none_or(|old| old.metadata.uid != new.metadata.uid) {
            tell(new, "RolloutAddedToInformer", "Rollout is created");
        }
        self.review(new);
    }

    /// None for a Rollout that notifications have nothing to do with.
    pub(super) fn desk(self: &Arc<Self>, rollout: &Arc<Rollout>) -> Option<Arc<Desk>> {
        let (metadata, key) = (&rollout.metadata, Key::of(&rollout.metadata));
        if let Some(desk) = self.desks.lock().get(&key).filter(|desk| desk.uid == metadata.uid) {
            return Some(desk.clone());
        }
        let configs = self.configs_for(&metadata.namespace);
        let may_be_told =
            configs.iter().any(|config| config.has_standing_subscriptions() || has_subscriptions(metadata));
        if !may_be_told && outbox(&rollout.status).is_empty() {
            return None;
        }
        let desk = Arc::new(Desk::new(metadata));
        self.desks.lock().insert(key, desk.clone());
        self.catch_up(&desk, rollout);
        Some(desk)
    }

    /// Takes up what the Rollout owes and we do not know of: an earlier leader's outcomes, or one whose reply was lost.
    pub(super) fn catch_up(self: &Arc<Self>, desk: &Arc<Desk>, rollout: &Arc<Rollout>) {
        // With a config that cannot be read, there would seem to be nobody to tell.
        let can_judge = self.configs.read().is_complete || !self.configs_for(desk.key.namespace()).is_empty();
        let mut state = desk.state.lock();
        // A write that is under way brings its own outcomes, in their place among its other events.
        let news = if state.writes == 0 && can_judge { state.ledger.follow(rollout) } else { Vec::new() };
        drop(state);
        news.into_iter().for_each(|outcome| self.happened(desk, rollout, outcome.occurrence(), Some(outcome)));
    }

    /// Those that have a trigger for this event.
    pub(super) fn audiences_of(&self, rollout: &Rollout, reason: &str) -> Vec<Audience> {
        let (trigger, metadata) = (trigger_of(reason), &rollout.metadata);
        let all = audiences(&self.configs_for(&metadata.namespace), metadata, &mut Vec::new());
        all.into_iter().filter_map(|audience| audience.narrowed(|name, _| name == trigger)).collect()
    }

    /// `rollout` is as the event left it, unless the event is an `earlier` one.
    pub(super) fn happened(
        self: &Arc<Self>,
        desk: &Arc<Desk>,
        rollout: &Arc<Rollout>,
        event: Occurrence,
        earlier: Option<Outcome>,
    ) {
        let audiences = self.audiences_of(rollout, &event.reason);
        if !audiences.is_empty() || event.outcome.is_some() {
            self.hand_in(desk, Job { sight: self.sight(rollout, Some(event), earlier), audiences });
        }
    }

    fn review(self: &Arc<Self>, rollout: &Arc<Rollout>) {
        let Some(desk) = self.desk(rollout) else { return };
        self.catch_up(&desk, rollout);
        let (metadata, status, mut problems) = (&rollout.metadata, &rollout.status, Vec::new());
        let all = audiences(&self.configs_for(&metadata.namespace), metadata, &mut problems);
        let complaint =
            if problems.is_empty() { 0 } else { BuildHasherDefault::<DefaultHasher>::default().hash_one(&problems) };
        if std::mem::replace(&mut desk.state.lock().complained_of, complaint) != complaint {
            problems.iter().for_each(|problem| tracing::warn!("notifications of Rollout {}: {problem}", desk.key));
        }
        // A new spec beside the old status would seem Healthy already.
        if status.observed_generation != metadata.generation.to_string() && stuck_since(status).is_none() {
            return;
        }
        let audiences: Vec<_> = all.into_iter().filter_map(|it| it.narrowed(|_, rule| rule.follows_state)).collect();
        let timer = self.time_to_next_look(rollout, &audiences).map(|wait| self.review_after(wait, desk.key.clone()));
        desk.state.lock().timer = timer;
        if !audiences.is_empty() {
            self.hand_in(&desk, Job { sight: self.sight(rollout, None, None), audiences });
        }
    }

    /// None if the Rollout is not waiting, and zero once it counts as stuck.
    pub(super) fn time_until_stuck(&self, rollout: &Rollout, now: Timestamp) -> Option<Duration> {
        let waited = Duration::try_from(now.duration_since(stuck_since(&rollout.status)?)).unwrap_or_default();
        Some(self.settings.borrow().notifications.stuck_after.saturating_sub(waited))
    }

    fn time_to_next_look(&self, rollout: &Rollout, audiences: &[Audience]) -> Option<Duration> {
        let triggers =
            || audiences.iter().flat_map(|it| it.subscriptions.iter().map(|wish| (&it.config, &wish.trigger)));
        let until_stuck = self.time_until_stuck(rollout, Timestamp::now()).filter(|wait| !wait.is_zero());
        let reads_clock = triggers().any(|(config, name)| config.conditions(name).iter().any(|it| it.reads_clock()));
        let until_stuck = until_stuck.filter(|_| triggers().any(|(_, name)| name == STUCK_TRIGGER));
        until_stuck.into_iter().chain(reads_clock.then_some(CLOCK_PERIOD)).min()
    }

    fn review_after(self: &Arc<Self>, wait: Duration, key: Key) -> AbortOnDropHandle<()> {
        let this = self.clone();
        AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep(wait).await;
            this.caches.rollouts.get(&key).into_iter().for_each(|rollout| this.review(&rollout));
        }))
    }
}
