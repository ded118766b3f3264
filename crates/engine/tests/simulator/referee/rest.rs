//! What must be true once nothing moves: at a pause, and at the end (rules C and F).

use std::collections::BTreeSet;

use rollweir_api::{ConditionType, PauseReason};

use crate::router::rule_names;
use crate::world::World;

impl World {
    pub fn judge_pause(&mut self) {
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
        let backends = self.backends(&self.router.live);
        if replicas > 0 && backends.iter().any(|backend| backend.weight > 0 && backend.hash != hash) {
            self.fail("C", format!("ended with the traffic {backends:?}"));
        }
        if !rule_names(&self.router.live).is_empty() {
            self.fail("F", "a rule was left behind");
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
