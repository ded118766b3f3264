//! Waiting for conditions. Each wait fails the test when patience runs out.

use std::collections::BTreeMap;

use rollweir_sandbox::poll;

use crate::{OrFail, Value, World, condition, is_observed, is_promoted};

/// Calls `probe` until it gives a value: `eventually("x", || async { ready().await.then_some(()) })`.
pub async fn eventually<T, F: Future<Output = Option<T>>>(what: &str, probe: impl FnMut() -> F) -> T {
    poll(what, probe).await.or_fail()
}

type Objects = BTreeMap<String, Value>;

impl World {
    /// Waits until `Kind/name` exists and passes `test`, and returns it. It sees every version from now on.
    pub async fn until(&self, address: &str, what: &str, test: impl Fn(&Value) -> bool + Sync) -> Value {
        let test = |objects: &Objects| objects.values().any(&test);
        self.follow(&only(address), &format!("{address} {what}"), &test).await.into_values().next().unwrap_or_default()
    }

    pub async fn until_gone(&self, address: &str) {
        self.follow(&only(address), &format!("{address} to go"), &Objects::is_empty).await;
    }

    /// Waits until the objects of `Kind` or `Kind?labelSelector=a=b` pass `test` together, and returns them.
    pub async fn until_list(&self, kind: &str, what: &str, test: impl Fn(&[&Value]) -> bool + Sync) -> Vec<Value> {
        let test = |objects: &Objects| test(&objects.values().collect::<Vec<_>>());
        self.follow(kind, &format!("{kind}: {what}"), &test).await.into_values().collect()
    }

    /// Waits until a Rollout has seen its current spec and passes `test`.
    pub async fn until_rollout(&self, name: &str, what: &str, test: impl Fn(&Value) -> bool + Sync) -> Value {
        self.until(&format!("Rollout/{name}"), what, |rollout| is_observed(rollout) && test(rollout)).await
    }

    pub async fn until_phase(&self, name: &str, phase: &str) -> Value {
        self.until_rollout(name, &format!("to be {phase}"), |rollout| rollout["status"]["phase"] == phase).await
    }

    pub async fn until_paused_at(&self, name: &str, step: u32) -> Value {
        let is_there = |it: &Value| it["status"]["phase"] == "Paused" && it["status"]["currentStepIndex"] == step;
        self.until_rollout(name, &format!("to pause at step {step}"), is_there).await
    }

    /// Waits until a Rollout is healthy on its current spec. Its old pods may still be there.
    pub async fn until_promoted(&self, name: &str) -> Value {
        self.until_rollout(name, "to be promoted", is_promoted).await
    }

    /// Waits until a Rollout is promoted and its old pods are gone.
    pub async fn until_finished(&self, name: &str) -> Value {
        let is_finished = |rollout: &Value| {
            let status = &rollout["status"];
            is_promoted(rollout)
                && status["replicas"] == status["updatedReplicas"]
                && condition(rollout, "Healthy")["status"] == "True"
        };
        self.until_rollout(name, "to finish", is_finished).await
    }

    async fn follow(&self, kind: &str, what: &str, test: &(dyn Fn(&Objects) -> bool + Sync)) -> Objects {
        let mut changes = self.cluster.watch(kind);
        let mut objects = Objects::new();
        let deadline = tokio::time::Instant::now() + self.patience;
        while let Ok(Some(change)) = tokio::time::timeout_at(deadline, changes.recv()).await {
            change.apply_to(&mut objects);
            if test(&objects) {
                return objects;
            }
        }
        panic!("gave up waiting for {what}");
    }
}

fn only(address: &str) -> String {
    address.replacen('/', "?fieldSelector=metadata.name=", 1)
}
