//! Canaries through both plugins, which run to the end by themselves.

use futures::future::join_all;
use rollweir_tests::{App, Value, World, is_promoted, json, name_of};

pub struct Fleet<'a> {
    world: &'a World,
    names: Vec<String>,
}

impl<'a> Fleet<'a> {
    /// Creates `gateway-N` and `istio-N`, so many of each, and waits until a running controller has deployed them.
    pub async fn deploy(world: &'a World, each: usize) -> Self {
        let pair = |n| [App::gateway(&format!("gateway-{n}")).unserved(), App::istio_subset(&format!("istio-{n}"))];
        let steps = json!([{"setWeight": 20}, {"pause": {"duration": 1}}, {"setWeight": 50}]);
        let apps: Vec<_> = (0..each).flat_map(pair).map(|app| app.replicas(1).steps(steps.clone())).collect();
        join_all(apps.iter().map(|app| world.create_app(app))).await;
        let fleet = Self { world, names: apps.into_iter().map(|app| app.name).collect() };
        fleet.until_finished("").await;
        fleet
    }

    pub async fn update(&self, image: &str) {
        join_all(self.names.iter().map(|name| self.world.set_image(name, image))).await;
    }

    /// Waits until the Rollouts whose names start so are promoted, and their old pods gone.
    pub async fn until_finished(&self, prefix: &str) {
        let is_finished = |rollout: &Value| is_promoted(rollout) && rollout["status"]["replicas"] == 1;
        let have_finished = |all: &[&Value]| all.iter().all(|it| !name_of(it).starts_with(prefix) || is_finished(it));
        self.world.until_list("Rollout", &format!("{prefix}* to finish"), have_finished).await;
    }
}
