//! Which changes in the caches wake which Rollouts.

use std::sync::{Arc, Weak};

use rollweir_api::analysis::AnalysisTemplate;
use rollweir_api::{ObjectMeta, Pod, ReplicaSet, Rollout, Service, WorkloadKind};

use super::snapshot;
use super::state::Rollouts;
use crate::cache::{Cached, Change, Reference, Resource, Store, owner_of};
use crate::key::Key;
use crate::queue::Urgency;

impl Rollouts {
    /// Wakes everything once, and from then on only what a change concerns.
    pub(super) fn follow_caches(self: &Arc<Self>) {
        let caches = &self.context.caches;
        self.on(&caches.rollouts, Self::rollout_changed);
        self.on(&caches.replica_sets, Self::replica_set_changed);
        self.on(&caches.services, Self::service_changed);
        self.on(&caches.pods, Self::pod_changed);
        self.on(&caches.templates, |this, change| this.template_changed(&this.context.caches.templates, change));
        self.on(&caches.cluster_templates, |this, change| {
            this.template_changed(&this.context.caches.cluster_templates, change);
        });
        self.on(&caches.experiments, |this, change| change.sides().for_each(|it| this.wake_owner(&it.metadata)));
        self.on(&caches.runs, |this, change| {
            // A measurement that settles nothing is no news to the Rollout.
            let verdicts = [&change.old, &change.new].map(|run| run.as_ref().map(|run| (&run.phase, run.terminated)));
            change.sides().filter(|_| verdicts[0] != verdicts[1]).for_each(|run| this.wake_owner(&run.metadata));
        });
        for kind in [WorkloadKind::Deployment, WorkloadKind::ReplicaSet, WorkloadKind::PodTemplate] {
            self.on(caches.workloads(kind), move |this, change| {
                this.wake_those_naming(&Reference::to(kind.into(), change.key.clone()));
            });
        }

        let managers = caches.services.all().into_iter().filter_map(|service| manager(&service));
        for key in caches.rollouts.keys().into_iter().chain(managers) {
            self.queue.wake(&key, caches.rollouts.get(&key).map_or(Urgency::Low, |it| urgency_of_first_look(&it)));
        }
    }

    fn on<T: Cached>(self: &Arc<Self>, store: &Store<T>, react: impl Fn(&Self, &Change<T>) + Send + Sync + 'static) {
        let this = Arc::downgrade(self);
        store.subscribe(move |change| Weak::upgrade(&this).into_iter().for_each(|this| react(&this, change)));
    }

    fn rollout_changed(&self, change: &Change<Rollout>) {
        let mut urgency = Urgency::Normal;
        if let (Some(old), Some(new)) = (&change.old, &change.new) {
            if new.status.abort != old.status.abort || new.spec.replicas() != old.spec.replicas() {
                urgency = Urgency::Urgent;
            }
            if let Some(duration) = &new.status.duration {
                self.context.executor.metrics.duration_changed(old.status.duration.as_ref(), duration);
            }
        }
        self.queue.wake(&change.key, urgency);
    }

    fn replica_set_changed(&self, change: &Change<ReplicaSet>) {
        change.sides().for_each(|set| self.wake_owner(&set.metadata));
        let deleted = change.old.as_ref().filter(|_| change.new.is_none());
        if let Some(owner) = deleted.and_then(|set| owner_of(&set.metadata, Resource::ROLLOUT)) {
            self.doubt_if_foreign(&owner);
        }
        let Some(orphan) = change.new.as_ref().filter(|set| set.metadata.controller().is_none()) else { return };
        let caches = &self.context.caches;
        for key in caches.rollouts.keys_in(change.key.namespace()) {
            let selector = caches.rollouts.get(&key).and_then(|rollout| snapshot::selector(caches, &rollout));
            if selector.is_some_and(|selector| selector.matches(&orphan.metadata.labels)) {
                self.queue.wake(&key, Urgency::Normal);
            }
        }
    }

    fn service_changed(&self, change: &Change<Service>) {
        self.wake_those_naming(&Reference::to(Resource::SERVICE, change.key.clone()));
        for key in change.sides().filter_map(|service| manager(service)) {
            self.queue.wake(&key, Urgency::Normal);
        }
        // The next Experiment may be waiting for this Service's name.
        let deleted = change.old.as_ref().filter(|_| change.new.is_none());
        let owner = deleted.and_then(|service| owner_of(&service.metadata, Resource::EXPERIMENT));
        if let Some(experiment) = owner.and_then(|key| self.context.caches.experiments.get(&key)) {
            self.wake_owner(&experiment.metadata);
        }
    }

    fn pod_changed(&self, change: &Change<Pod>) {
        let caches = &self.context.caches;
        let set =
            change.sides().find_map(|pod| caches.replica_sets.get(&owner_of(&pod.metadata, Resource::REPLICA_SET)?));
        let owner = set.and_then(|set| owner_of(&set.metadata, Resource::ROLLOUT));
        if let Some(key) = owner.filter(|key| snapshot::needs_pods(caches, key)) {
            self.queue.wake(&key, Urgency::Normal);
        }
    }

    fn template_changed(&self, store: &Store<AnalysisTemplate>, change: &Change<AnalysisTemplate>) {
        if !store.is_opening() {
            self.wake_those_naming(&Reference::any_template(change.key.namespace()));
        }
    }

    fn wake_owner(&self, owned: &ObjectMeta) {
        let owner = owner_of(owned, Resource::ROLLOUT);
        if let Some(key) = owner.filter(|key| self.context.caches.rollouts.get(key).is_some()) {
            self.queue.wake(&key, Urgency::Normal);
        }
    }

    fn wake_those_naming(&self, target: &Reference) {
        for key in self.context.caches.rollouts.keys_referring_to(target) {
            self.queue.wake(&key, Urgency::Normal);
        }
    }
}

/// Looking at all of a large fleet takes seconds, so a new leader or session begins where somebody is waiting.
pub(super) fn urgency_of_first_look(Rollout { metadata, status, .. }: &Rollout) -> Urgency {
    let has_weight = status.canary.weights.as_ref().is_some_and(|weights| weights.canary.weight > 0);
    if status.abort && (status.aborted_at.is_none() || has_weight) {
        Urgency::Urgent
    } else if status.is_fully_promoted() && status.observed_generation.parse() == Ok(metadata.generation) {
        Urgency::Low
    } else {
        Urgency::Normal
    }
}

/// The Rollout that a Service says it is managed by. It may be gone, or another controller's.
fn manager(service: &Service) -> Option<Key> {
    Some(Key::new(&service.metadata.namespace, service.managed_by()?))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_new_leader_begins_with_aborts_and_ends_with_what_is_at_rest() {
        let urgency = |changes: Value| {
            let mut status = json!({"stableRS": "a", "currentPodHash": "a", "observedGeneration": "2"});
            json_patch::merge(&mut status, &changes);
            urgency_of_first_look(
                &serde_json::from_value(json!({"metadata": {"generation": 2}, "status": status})).unwrap(),
            )
        };
        let stamp = "2026-01-01T00:00:00Z";
        let weights = json!({"weights": {"canary": {"weight": 20}}});
        assert_eq!(urgency(json!({})), Urgency::Low);
        assert_eq!(urgency(json!({"observedGeneration": "1"})), Urgency::Normal);
        assert_eq!(urgency(json!({"currentPodHash": "b", "abort": true, "abortedAt": stamp})), Urgency::Normal);
        assert_eq!(urgency(json!({"currentPodHash": "b", "abort": true})), Urgency::Urgent);
        assert_eq!(urgency(json!({"abort": true, "abortedAt": stamp, "canary": weights})), Urgency::Urgent);
    }
}
