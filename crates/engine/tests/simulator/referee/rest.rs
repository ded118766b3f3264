//! What must be true once nothing moves: at a pause, and at the end (rules C and F).

use std::collections::BTreeSet;

use rollweir_api::{ConditionType, PauseReason};

use super::{fixed_size, pods_for};
use crate::router::rule_names;
use crate::story::Style;
use crate::world::World;

impl World {
    pub fn judge_pause(&mut self) {
        self.judge_paused_sizes();
        self.on_each_router(Self::judge_paused_route);
    }

    fn judge_paused_sizes(&mut self) {
        let rollout = self.cluster.rollout().clone();
        let (status, replicas) = (&rollout.status, rollout.spec.replicas());
        // An inconclusive run stops all scaling, wherever that had got to.
        if status.pause_condition(&PauseReason::InconclusiveAnalysisRun).is_some() {
            return;
        }
        let size = |hash: &str| self.cluster.revision(hash).map_or(0, |set| set.spec.replicas);
        let (new, stable) = (size(&status.current_pod_hash), size(&status.stable_rs));
        let index = status.current_step_index.unwrap_or(0) as usize;
        let weight = rollout.spec.steps().iter().take(index).rev().find_map(|step| step.set_weight).unwrap_or(0);
        let share = pods_for(&rollout, replicas, weight);
        let are_right = match self.story.style {
            Style::BlueGreen => {
                (new, stable)
                    == (rollout.spec.blue_green().unwrap().preview_replica_count.unwrap_or(replicas), replicas)
            }
            Style::Plain | Style::PlainWithServices => {
                (replicas * weight / 100..=share).contains(&new) && (replicas..=replicas + 1).contains(&(new + stable))
            }
            _ => {
                let fixed = fixed_size(&rollout, index);
                let is_dynamic = rollout.spec.canary().unwrap().dynamic_stable_scale && fixed.is_none();
                let rest = pods_for(&rollout, replicas, rollout.spec.max_traffic_weight() - weight);
                (new, stable) == (fixed.unwrap_or(share), if is_dynamic { rest } else { replicas })
            }
        };
        // An earlier revision keeps its pods for as long as a selector leads to it.
        let selected = self.backends(&self.router.live).map(|backend| backend.hash);
        let is_held = |hash: &str| {
            selected.iter().any(|it| it == hash) && hash != status.current_pod_hash && hash != status.stable_rs
        };
        let total: i32 =
            self.cluster.replica_sets().filter(|set| !is_held(set.hash())).map(|set| set.spec.replicas).sum();
        if !are_right || total != new + stable {
            self.fail("C", format!("paused with {new} new and {stable} stable pods, of {total}"));
        }
    }

    fn judge_paused_route(&mut self) {
        let rollout = self.cluster.rollout().clone();
        let status = &rollout.status;
        let is_step_pause = status.pause_conditions.iter().all(|pause| pause.reason == PauseReason::CanaryPauseStep);
        if !self.story.style.is_routed() || !is_step_pause {
            return;
        }
        let (mut weight, mut rules) = (0, BTreeSet::new());
        for step in &rollout.spec.steps()[..status.current_step_index.unwrap() as usize] {
            weight = step.set_weight.unwrap_or(weight);
            let header = step.set_header_route.as_ref().map(|route| (&route.name, route.matches.is_empty()));
            let mirror = step.set_mirror_route.as_ref().map(|route| (&route.name, route.matches.is_empty()));
            for (name, is_removal) in header.into_iter().chain(mirror) {
                _ = if is_removal { rules.remove(name) } else { rules.insert(name.clone()) };
            }
        }
        if self.available(&status.current_pod_hash) == 0 {
            (weight, rules) = (0, BTreeSet::new());
        }
        let backends = self.backends(&self.router.live);
        let held: i32 = backends.iter().filter(|it| it.hash == status.current_pod_hash).map(|it| it.weight).sum();
        if held != weight && rollout.spec.replicas() > 0 {
            self.fail("C", format!("paused with weight {held}, not {weight}"));
        }
        if !rule_names(&self.router.live).iter().eq(&rules) {
            self.fail("F", format!("paused with the rules {:?}, not {rules:?}", rule_names(&self.router.live)));
        }
    }

    /// This revision has all the traffic and all the pods.
    pub fn judge_end(&mut self, hash: &str) {
        let rollout = self.cluster.rollout().clone();
        let replicas = rollout.spec.replicas();
        let sizes: Vec<_> = self.cluster.replica_sets().map(|set| (set.hash().to_owned(), set.spec.replicas)).collect();
        if sizes.iter().any(|(it, size)| *size != if it == hash { replicas } else { 0 }) {
            self.fail("C", format!("ended with {sizes:?}, where {hash} should have {replicas}"));
        }
        self.on_each_router(|world| {
            let backends = world.backends(&world.router.live);
            if replicas > 0 && backends.iter().any(|backend| backend.weight > 0 && backend.hash != hash) {
                world.fail("C", format!("ended with the traffic {backends:?}"));
            }
            if !rule_names(&world.router.live).is_empty() || !world.router.live.additional.is_empty() {
                world.fail("F", "a rule or an Experiment's backend was left behind");
            }
        });
        if self.cluster.replica_sets().any(|set| !set.metadata.is_controlled_by(&rollout.metadata)) {
            self.fail("C", "an orphan was not adopted");
        }
        if self.controller.memory.routers().count()
            > rollout.spec.traffic_routing().map_or(0, |it| it.routers().count())
        {
            self.fail("C", "a router that was dropped was not released");
        }
        if self.cluster.runs().any(|run| !run.phase.is_final())
            || rollout.status.condition(&ConditionType::Waiting).is_some()
        {
            self.fail("C", "ended with a run or a wait going on");
        }
        if self.cluster.pods().any(|pod| pod.metadata.labels.get("role").is_some_and(|role| role != "stable")) {
            self.fail("C", "a pod kept the canary's metadata");
        }
    }
}
