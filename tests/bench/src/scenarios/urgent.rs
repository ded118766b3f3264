//! Changes that must not wait behind a backlog. Their Rollouts stand beside the fleet, and are not counted in it.

use std::time::Instant;

use rollweir_tests::{App, Value, World, canary_weight, json};

const ON_GATEWAY: &str = "aborted-on-gateway";
const ON_ISTIO: &str = "aborted-on-istio";
const SCALED: &str = "scaled";

/// Leaves two canaries paused at 20%, and one Rollout at rest.
pub async fn prepare(world: &World) {
    world.deploy(&App::plain(SCALED)).await;
    let (on_gateway, on_istio) = (App::gateway(ON_GATEWAY).unserved(), App::istio_subset(ON_ISTIO));
    tokio::join!(pause_at_20(world, on_gateway), pause_at_20(world, on_istio));
}

pub async fn pause_at_20(world: &World, app: App) {
    let app = app.steps(json!([{"setWeight": 20}, {"pause": {}}]));
    world.deploy(&app.clone().strategy(json!({"abortScaleDownDelaySeconds": 1}))).await;
    world.set_image(&app.name, "app:v2").await;
    world.until_paused_at(&app.name, 1).await;
}

/// The seconds from each command to its effect, as a watch sees it.
pub async fn measure(world: &World) -> [(&'static str, f64); 3] {
    [
        ("from an abort to weight 0 on Gateway API, s", abort(world, ON_GATEWAY, "HTTPRoute").await),
        ("from an abort to weight 0 on Istio, s", abort(world, ON_ISTIO, "VirtualService").await),
        ("from a replica change to the ReplicaSet, s", scale(world).await),
    ]
}

pub async fn abort(world: &World, name: &str, route_kind: &str) -> f64 {
    let start = Instant::now();
    world.abort(name).await;
    until_weight_is_gone(world, name, route_kind).await;
    start.elapsed().as_secs_f64()
}

pub async fn until_weight_is_gone(world: &World, name: &str, route_kind: &str) {
    world.until(&format!("{route_kind}/{name}"), "to lose its weight", |route| canary_weight(route) == 0).await;
}

async fn scale(world: &World) -> f64 {
    let start = Instant::now();
    world.scale(SCALED, 7).await;
    let is_scaled = |sets: &[&Value]| sets.iter().any(|set| set["spec"]["replicas"] == 7);
    world.until_list(&format!("ReplicaSet?labelSelector=app={SCALED}"), "7 replicas", is_scaled).await;
    start.elapsed().as_secs_f64()
}
