//! A few canaries, half through each plugin, to keep a controller busy.

use rollweir_tests::{App, Value, World, is_promoted, json};

pub const FAST_TRAFFIC: &str = "traffic: {settle: 100ms, drain: 100ms}\n";

pub struct Fleet<'a> {
    world: &'a World,
    names: Vec<String>,
}

impl<'a> Fleet<'a> {
    /// Its canaries run by themselves up to a last pause, so there is always work left for [`Self::finish`].
    pub async fn deploy(world: &'a World, size: usize) -> Self {
        let steps = json!([{"setWeight": 20}, {"pause": {"duration": 1}}, {"setWeight": 50}, {"pause": {}}]);
        let names: Vec<_> = (0..size).map(|index| format!("app-{index}")).collect();
        for (index, name) in names.iter().enumerate() {
            let app = if index % 2 == 0 { App::gateway(name).unserved() } else { App::istio_subset(name) };
            world.create_app(&app.replicas(2).steps(steps.clone())).await;
        }
        let fleet = Self { world, names };
        fleet.until_promoted().await;
        fleet
    }

    pub async fn set_images(&self) {
        for name in &self.names {
            self.world.set_image(name, "app:v2").await;
        }
    }

    /// Returns once the first canary has traffic.
    pub async fn begin_update(&self) {
        self.set_images().await;
        // A canary that has gone further still has its step counted.
        let has_begun = |rollout: &&Value| {
            rollout["status"]["observedGeneration"] == "2" && rollout["status"]["currentStepIndex"].as_u64() > Some(0)
        };
        self.world.until_list("Rollout", "a canary under way", |rollouts| rollouts.iter().any(has_begun)).await;
    }

    pub async fn finish(&self) {
        for name in &self.names {
            self.world.until_paused_at(name, 3).await;
            self.world.promote(name).await;
        }
        self.until_promoted().await;
    }

    async fn until_promoted(&self) {
        let are_promoted = |rollouts: &[&Value]| rollouts.iter().all(|rollout| is_promoted(rollout));
        self.world.until_list("Rollout", "all promoted", are_promoted).await;
    }
}
