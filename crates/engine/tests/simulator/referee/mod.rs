//! Judges each single write against the rules, from what is true in the world and not from what the engine believes.
//!
//! It forgives only what no controller could know: pods that changed, and commands given, a moment before.

mod commands;
mod pods;
mod rest;
mod traffic;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{ReplicaSet, Rollout};
use rollweir_engine::plan::{Kind, Verb, Write};
use rollweir_engine::traffic::Traffic;

use crate::controller::MAX_CACHE_LAG_MILLIS;
use crate::overdue::MAX_WRITE_MILLIS;
use crate::router::MAX_CALL_MILLIS;
use crate::story::Style;
use crate::world::World;

/// From a pod's fault to the last write that may have been decided without knowing of it.
const BLIND_TIME: Duration = Duration::from_millis(300 + MAX_CACHE_LAG_MILLIS + MAX_CALL_MILLIS);

#[derive(Default)]
pub struct Referee {
    /// Such a write was decided seconds ago, on what was known then.
    pub is_judging_late_write: bool,
    broken_pods: Vec<(String, Timestamp)>,
    /// When each revision was last seen with each weight, on the route or in the data plane.
    carried: BTreeMap<(String, i32), Timestamp>,
    /// Each generation of the Rollout that changed `spec.replicas`, with the number.
    resizes: Vec<(i64, i32)>,
    /// When each of the two backends last came to lead to other pods.
    moved: [Option<Timestamp>; 2],
}

impl Referee {
    pub fn resized(&mut self, rollout: &Rollout) {
        self.resizes.push((rollout.metadata.generation, rollout.spec.replicas()));
    }

    /// A call to a slow router can outlive the number of replicas that it was made for.
    fn fewest_replicas_since(&self, basis: &Rollout) -> i32 {
        let later = self.resizes.iter().filter(|(generation, _)| *generation > basis.metadata.generation);
        later.map(|(_, replicas)| *replicas).fold(basis.spec.replicas(), i32::min)
    }

    pub fn pod_broke(&mut self, hash: &str, now: Timestamp) {
        self.broken_pods.push((hash.to_owned(), now));
    }
}

/// One of the two ways to pods.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Backend {
    /// Empty if it selects all revisions.
    pub hash: String,
    pub weight: i32,
}

/// The world just before a write.
pub struct Before {
    rollout: Arc<Rollout>,
    replica_sets: Vec<Arc<ReplicaSet>>,
    backends: [Backend; 2],
    available: i32,
}

impl World {
    /// Call this before anything that may move traffic.
    pub fn observe(&mut self) -> Before {
        let backends = self.backends(&self.router.written);
        for backend in backends.iter().chain(&self.backends(&self.router.live)).filter(|backend| backend.weight > 0) {
            self.referee.carried.insert((backend.hash.clone(), backend.weight), self.now);
        }
        let replica_sets = self.cluster.replica_sets().cloned().collect();
        Before { rollout: self.cluster.rollout().clone(), replica_sets, backends, available: self.total_available() }
    }

    pub fn judge_write(&mut self, write: &Write, before: &Before, basis: &Rollout) {
        match (write.kind, &write.verb) {
            (Kind::Service, _) => self.judge_traffic(before, basis),
            (Kind::ReplicaSet, _) => self.judge_size(&write.name, before, basis),
            (Kind::Pod, Verb::Evict { .. }) => self.judge_eviction(&write.name, before, basis),
            (Kind::Rollout, Verb::PatchStatus(_)) => self.judge_status(&before.rollout),
            _ => {}
        }
    }

    fn backends(&self, route: &Traffic) -> [Backend; 2] {
        let style = self.story.style;
        let backend = |index: usize, routed: &rollweir_engine::traffic::Backend| {
            let selected = style.services().get(index).map(|service| self.cluster.selected_by(service));
            let weight = if style == Style::BlueGreen { [100, 0][index] } else { routed.weight as i32 };
            Backend { hash: selected.unwrap_or(&routed.pod_template_hash).to_owned(), weight }
        };
        [backend(0, &route.stable), backend(1, &route.canary)]
    }

    /// The pods of a revision that are available and not doomed by a scale-down.
    fn available(&self, hash: &str) -> i32 {
        let pods = self.cluster.pods().filter(|pod| pod.metadata.pod_template_hash() == Some(hash));
        let available = pods.filter(|pod| self.is_available(pod)).count() as i32;
        self.cluster.revision(hash).map_or(0, |set| set.spec.replicas.min(available))
    }

    fn just_broken(&self, hash: &str) -> i32 {
        let blind_time =
            BLIND_TIME + Duration::from_millis(MAX_WRITE_MILLIS) * self.referee.is_judging_late_write.into();
        self.referee.broken_pods.iter().filter(|(it, time)| it == hash && self.now <= *time + blind_time).count() as i32
    }

    fn total_available(&self) -> i32 {
        self.cluster.replica_sets().map(|set| self.available(set.hash())).sum()
    }
}

/// The fewest pods that may carry this weight under a spec.
fn pods_needed(basis: &Rollout, replicas: i32, weight: i32) -> i32 {
    let total = basis.spec.max_traffic_weight();
    let mut pods = (replicas * weight + total - 1) / total;
    let fixed_sizes = basis.spec.steps().iter().filter_map(|step| step.set_canary_scale.as_ref()?.replicas);
    pods = fixed_sizes.filter(|size| *size > 0).fold(pods, i32::min);
    if basis.spec.canary().is_some_and(|canary| canary.replica_progress_threshold.is_some()) {
        (pods + 1) / 2
    } else {
        pods
    }
}
