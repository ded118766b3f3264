//! The ReplicaSet controller and the kubelet, each as late as the real one can be.

use std::sync::Arc;
use std::time::Duration;

use rollweir_api::{
    ConditionStatus, ObjectMeta, OwnerReference, Pod, PodCondition, ReplicaSet, ReplicaSetCondition, ReplicaSetStatus,
};
use rollweir_engine::plan::Kind;

use crate::cluster::Object;
use crate::world::World;

impl World {
    pub fn pods_of(&self, set: &ReplicaSet) -> Vec<Arc<Pod>> {
        self.cluster.pods().filter(|pod| pod.metadata.is_controlled_by(&set.metadata)).cloned().collect()
    }

    fn min_ready_time(&self) -> Duration {
        Duration::from_secs(self.story.spec["minReadySeconds"].as_u64().unwrap_or(0))
    }

    pub fn is_available(&self, pod: &Pod) -> bool {
        pod.ready_since().is_some_and(|since| since + self.min_ready_time() <= self.now)
    }

    pub fn wake_replica_set_controller(&mut self) {
        self.within(10..300, |world| {
            for set in world.cluster.replica_sets().cloned().collect::<Vec<_>>() {
                world.sync(&set);
            }
        });
    }

    fn sync(&mut self, set: &ReplicaSet) {
        let mut pods = self.pods_of(set);
        // As in Kubernetes, the status is of the pods before this pass changed them.
        let (count, ready) = (pods.len() as i32, pods.iter().filter(|pod| pod.is_ready()).count() as i32);
        let available = pods.iter().filter(|pod| self.is_available(pod)).count() as i32;
        let status = ReplicaSetStatus {
            replicas: count,
            ready_replicas: ready,
            available_replicas: available,
            observed_generation: set.metadata.generation,
            conditions: Vec::from_iter(
                self.cannot_create_pods(set)
                    .then(|| ReplicaSetCondition { kind: "ReplicaFailure".into(), ..Default::default() }),
            ),
        };
        if status != set.status {
            self.note(|| format!("    {}: {count} pods, {ready} ready, {available} available", set.metadata.name));
            self.store(
                Kind::ReplicaSet,
                &set.metadata.name,
                Some(Object::ReplicaSet(ReplicaSet { status, ..set.clone() }.into())),
            );
        }
        self.rng.shuffle(&mut pods);
        pods.sort_by_key(|pod| (!pod.is_ready(), !self.is_available(pod)));
        for surplus in pods.iter().skip(set.spec.replicas as usize) {
            self.store(Kind::Pod, &surplus.metadata.name, None);
        }
        let wanted = if self.cannot_create_pods(set) { count.min(set.spec.replicas) } else { set.spec.replicas };
        (count..wanted).for_each(|_| self.start_pod(set));
        if count != wanted {
            self.wake_replica_set_controller();
        }
    }

    fn cannot_create_pods(&self, set: &ReplicaSet) -> bool {
        self.barren_revision.as_deref() == Some(set.hash())
    }

    fn start_pod(&mut self, set: &ReplicaSet) {
        let name = format!("{}-{:x}", set.metadata.name, self.rng.u32(..));
        let metadata = ObjectMeta {
            name: name.clone(),
            uid: name.clone(),
            creation_timestamp: Some(self.now),
            labels: set.spec.template.labels().clone(),
            owner_references: [OwnerReference::controlled_by("ReplicaSet", &set.metadata)].into(),
            ..ObjectMeta::default()
        };
        self.store(Kind::Pod, &name, Some(Object::Pod(Pod { metadata, ..Pod::default() }.into())));
        if !self.pods_start_by_hand && !format!("{:?}", set.spec.template).contains("never-ready") {
            self.within(100..2500, move |world| world.set_ready(&name, true));
        }
    }

    pub fn set_ready(&mut self, name: &str, is_ready: bool) {
        let Some(mut pod) = self.cluster.pods().find(|pod| pod.metadata.name == name).cloned() else { return };
        let ready = PodCondition {
            kind: "Ready".into(),
            status: ConditionStatus::from(is_ready),
            last_transition_time: Some(self.now),
        };
        Arc::make_mut(&mut pod).status.conditions = vec![ready];
        self.store(Kind::Pod, name, Some(Object::Pod(pod)));
        self.wake_replica_set_controller();
        if is_ready && !self.min_ready_time().is_zero() {
            self.at(self.now + self.min_ready_time(), Self::wake_replica_set_controller);
        }
    }

    /// Turns one pod unready for a while, or all of one revision.
    pub fn break_pods(&mut self) {
        let ready: Vec<_> = self.cluster.pods().filter(|pod| pod.is_ready()).cloned().collect();
        let Some(chosen) = self.rng.choice(&ready).cloned() else { return };
        let takes_all = self.rng.u8(..3) == 0;
        let is_hit = |pod: &&Arc<Pod>| {
            **pod == chosen || (takes_all && pod.metadata.controller() == chosen.metadata.controller())
        };
        for pod in ready.iter().filter(is_hit) {
            let name = pod.metadata.name.clone();
            self.note(|| format!("pod {name} turns unready"));
            self.referee.pod_broke(pod.metadata.pod_template_hash().unwrap(), self.now);
            self.set_ready(&name, false);
            self.within(1000..20_000, move |world| world.set_ready(&name, true));
        }
    }

    /// Turns some pods of a revision unready for good.
    pub fn lose_pods(&mut self, hash: &str, count: usize) {
        for pod in self.pods_of(self.cluster.revision(hash).unwrap()).iter().take(count) {
            self.referee.pod_broke(hash, self.now);
            self.set_ready(&pod.metadata.name, false);
        }
    }

    fn store(&mut self, kind: Kind, name: &str, object: Option<Object>) {
        let change = self.cluster.put((kind, name.to_owned()), object);
        self.publish(change);
    }
}
