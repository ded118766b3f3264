//! Judges each single write against the rules, from what is true in the world and not from what the engine believes.
//!
//! It forgives what no controller could know, such as pods that changed a moment before. `docs/testing.md` lists all
//! that it allows.

mod commands;
mod delays;
pub mod gates;
mod pods;
mod rest;
mod traffic;
mod workload;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{ReplicaSet, Rollout};
use rollweir_engine::plan::{Kind, Verb, Write};
use rollweir_engine::traffic::Traffic;

use crate::cluster::Store;
use crate::controller::MAX_CACHE_LAG_MILLIS;
use crate::router::MAX_CALL_MILLIS;
use crate::story::Style;
use crate::world::World;

/// From a pod's fault to the last write that may have been decided without knowing of it.
const BLIND_TIME: Duration = Duration::from_millis(300 + MAX_CACHE_LAG_MILLIS + MAX_CALL_MILLIS);

#[derive(Default)]
pub struct Referee {
    /// How long a webhook has held the write that is being judged. It was decided on what was known then.
    pub lateness: Duration,
    /// The controller's cache when it decided on that write.
    pub earlier_cache: Option<Store>,
    broken_pods: Vec<(String, Timestamp)>,
    /// When each revision was last seen with each weight, on the route or in the data plane.
    carried: BTreeMap<(String, i32), Timestamp>,
    /// Each generation of the Rollout that changed `spec.replicas`, with the number.
    resizes: Vec<(i64, i32)>,
    /// How often the template or the strategy has been edited.
    pub edits: u32,
    /// The edit, and the life of the controller, that had been seen when the last abort and full promotion were given.
    abort_for: Option<(u32, u32)>,
    promote_full_for: Option<(u32, u32)>,
    /// When the first of the restarts that are still unfinished was asked for.
    restarting_since: Option<Timestamp>,
    /// The Experiments' Services that a route has led to.
    served: BTreeSet<String>,
}

impl Referee {
    pub fn resized(&mut self, rollout: &Rollout) {
        self.resizes.push((rollout.metadata.generation, rollout.spec.replicas()));
    }

    /// Call this before the user asks for a restart.
    pub fn restarting(&mut self, rollout: &Rollout, now: Timestamp) {
        if rollout.spec.restart_at == rollout.status.restarted_at {
            self.restarting_since = Some(now);
        }
    }

    /// A call to a slow router can outlive the number of replicas that it was made for.
    fn fewest_replicas_since(&self, basis: &Rollout) -> i32 {
        let later = self.resizes.iter().filter(|(generation, _)| *generation > basis.metadata.generation);
        later.map(|(_, replicas)| *replicas).fold(basis.spec.replicas(), i32::min)
    }

    /// No router tells of an Experiment's backend, so after a crash one that the status lists counts as served.
    pub fn crashed(&mut self, rollout: &Rollout) {
        let listed = rollout.status.canary.weights.iter().flat_map(|weights| &weights.additional);
        self.served.extend(listed.map(|it| it.service_name.clone()));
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
    /// Of the first router and the second.
    backends: [[Backend; 2]; 2],
    available: i32,
}

impl World {
    /// Call this before anything that may move traffic.
    pub fn observe(&mut self) -> Before {
        let mut backends: [[Backend; 2]; 2] = Default::default();
        self.on_each_router(|world| {
            let written = world.carrying(&world.router.written);
            let live = (world.router.live != world.router.written).then(|| world.carrying(&world.router.live));
            for backend in written.iter().chain(live.iter().flatten()).filter(|backend| backend.weight > 0) {
                world.referee.carried.insert((backend.hash.clone(), backend.weight), world.now);
            }
            backends[usize::from(world.router.is_second)] = world.backends(&world.router.written);
        });
        let replica_sets = self.cluster.replica_sets().cloned().collect();
        Before { rollout: self.cluster.rollout().clone(), replica_sets, backends, available: self.total_available() }
    }

    pub fn judge_write(&mut self, write: &Write, before: &Before, basis: &Rollout) {
        match (write.kind, &write.verb) {
            (Kind::Service, _) => self.on_each_router(|world| world.judge_traffic(before, basis)),
            (Kind::Deployment, _) => self.judge_deployment(basis),
            (Kind::ReplicaSet, _) => self.judge_size(&write.name, before, basis),
            (Kind::Pod, Verb::Evict { .. }) => self.judge_eviction(&write.name, before, basis),
            (Kind::Rollout, Verb::PatchStatus(_)) => self.judge_status(&before.rollout),
            _ => {}
        }
    }

    /// The weight that each backend really has.
    fn carrying(&self, route: &Traffic) -> [Backend; 2] {
        let style = self.story.style;
        let backend = |index: usize, routed: &rollweir_engine::traffic::Backend| {
            let selected = style.services().get(index).map(|service| self.cluster.selected_by(service));
            let weight = if style == Style::BlueGreen { [100, 0][index] } else { routed.weight as i32 };
            Backend { hash: selected.unwrap_or(&routed.pod_template_hash).to_owned(), weight }
        };
        [backend(0, &route.stable), backend(1, &route.canary)]
    }

    /// The weight that each must have pods for. What an Experiment takes may come back to the stable revision.
    fn backends(&self, route: &Traffic) -> [Backend; 2] {
        let (style, mut backends) = (self.story.style, self.carrying(route));
        if !route.additional.is_empty() {
            let is_pong = style == Style::PingPong && self.router.pong_is_stable;
            backends[usize::from(is_pong)].weight = route.total_weight as i32 - backends[usize::from(!is_pong)].weight;
        }
        backends
    }

    /// The pods of a revision that are available and not doomed by a scale-down.
    fn available(&self, hash: &str) -> i32 {
        let pods = self.cluster.pods().filter(|pod| pod.metadata.pod_template_hash() == Some(hash));
        let available = pods.filter(|pod| self.is_available(pod)).count() as i32;
        self.cluster.revision(hash).map_or(0, |set| set.spec.replicas.min(available))
    }

    fn known(&self) -> &Store {
        self.referee.earlier_cache.as_ref().unwrap_or(&self.controller.cache)
    }

    fn all_just_broken(&self) -> i32 {
        self.cluster.replica_sets().map(|set| self.just_broken(set.hash())).sum()
    }

    fn just_broken(&self, hash: &str) -> i32 {
        let blind_time = BLIND_TIME + self.referee.lateness;
        self.referee.broken_pods.iter().filter(|(it, time)| it == hash && self.now <= *time + blind_time).count() as i32
    }

    fn total_available(&self) -> i32 {
        self.cluster.replica_sets().map(|set| self.available(set.hash())).sum()
    }
}

/// The pods that a weight asks for under a spec.
fn pods_for(basis: &Rollout, replicas: i32, weight: i32) -> i32 {
    let total = basis.spec.max_traffic_weight();
    lifted(basis, replicas, (replicas * weight + total - 1) / total)
}

fn lifted(basis: &Rollout, replicas: i32, pods: i32) -> i32 {
    let least = basis.spec.canary().and_then(|canary| canary.min_pods_per_replica_set).unwrap_or(0);
    if pods > 0 { pods.max(least.min(replicas)) } else { 0 }
}

/// The canary's size under the `setCanaryScale` that is in force at this step.
fn fixed_size(basis: &Rollout, index: usize) -> Option<i32> {
    let steps = basis.spec.steps().get(..=index)?;
    let pods = steps.iter().rev().find_map(|step| step.set_canary_scale.as_ref())?.replicas?;
    Some(if basis.spec.canary()?.dynamic_stable_scale { lifted(basis, basis.spec.replicas(), pods) } else { pods })
}

impl World {
    /// The pods that this revision should have for a weight.
    fn pods_wanted(&self, basis: &Rollout, hash: &str, replicas: i32, weight: i32) -> i32 {
        let status = &basis.status;
        let is_canary =
            hash != status.stable_rs && self.cluster.revision(hash).is_some_and(|set| set.runs(&basis.spec.template));
        // An edit starts the steps again, before the status says so.
        let is_current = hash == status.current_pod_hash && basis.spec.has_step_hash(&status.current_step_hash);
        let index = status.current_step_index.filter(|_| is_current).unwrap_or(0) as usize;
        let fixed = fixed_size(basis, index).filter(|size| is_canary && *size > 0);
        pods_for(basis, replicas, weight).min(fixed.unwrap_or(i32::MAX))
    }
}
