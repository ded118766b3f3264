//! Where one app's release stands.

use rollweir_tests::{HASH_LABEL, Value, World, canary_weight, items};

use crate::frame::{Line, Tone, bar, row};

pub struct Release {
    pub app: &'static str,
    router: &'static str,
    pub stable: String,
    pub canary: String,
    pub weight: u64,
    pub state: (Tone, String),
}

impl Release {
    pub async fn read(world: &World, app: &'static str, router: &'static str, route_kind: &str) -> Self {
        let rollout = world.get(&format!("Rollout/{app}")).await;
        let sets = world.list(&format!("ReplicaSet?labelSelector=app={app}")).await;
        let version = |field: &str| {
            let has_hash = |set: &&Value| set["metadata"]["labels"][HASH_LABEL] == rollout["status"][field];
            let pod = sets.iter().find(has_hash).map(|set| &set["spec"]["template"]["spec"]);
            let image = pod.and_then(|pod| pod["containers"][0]["image"].as_str());
            image.unwrap_or_default().trim_start_matches("app:").to_owned()
        };
        let (stable, canary) = (version("stableRS"), version("currentPodHash"));
        let weight = canary_weight(&world.get(&format!("{route_kind}/{app}")).await);
        Self { app, router, stable, canary, weight, state: state(&rollout) }
    }

    pub fn weights(&self) -> String {
        if self.stable == self.canary {
            return format!("{} 100%", self.stable);
        }
        format!("{} {}%, {} {}%", self.stable, 100 - self.weight, self.canary, self.weight)
    }

    pub fn lines(&self) -> Vec<Line> {
        let weight = if self.stable == self.canary { 0.0 } else { self.weight as f64 };
        vec![
            vec![(Tone::Heading, format!("{:<41}", format!("{} on {}", self.app, self.router))), self.state.clone()],
            row("weights", bar(&[(Tone::Stable, 100.0 - weight), (Tone::Canary, weight)]), self.weights()),
        ]
    }
}

fn state(rollout: &Value) -> (Tone, String) {
    let status = &rollout["status"];
    let steps = items(&rollout["spec"]["strategy"]["canary"]["steps"]).len() as u64;
    let step = status["currentStepIndex"].as_u64().unwrap_or(0) + 1;
    match status["phase"].as_str() {
        Some("Healthy") => (Tone::Good, "healthy".to_owned()),
        Some("Degraded") => (Tone::Bad, "aborted, back on stable".to_owned()),
        _ if status["canary"]["currentStepAnalysisRunStatus"].is_object() => {
            (Tone::Canary, format!("step {step} of {steps}: asking Prometheus"))
        }
        _ if step > steps => (Tone::Canary, "promoting".to_owned()),
        Some("Paused") => (Tone::Canary, format!("step {step} of {steps}: paused")),
        _ => (Tone::Canary, format!("step {step} of {steps}")),
    }
}
