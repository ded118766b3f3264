//! Steady requests through Traefik, answered only by pods that a Service selects, while a release goes every way.

use rollweir_tests::{App, Gateway, IngressRouter, World, json};

use super::{two_steps, until_sizes};

async fn drops_nothing(world: &World, app: App, gateway: Gateway) {
    let _controller = world.controller().start().await;
    let app = app.steps(two_steps()).pod_delays(2.0, 1.0);
    world.deploy(&app.spec(json!({"rollbackWindow": {"revisions": 3}}))).await;
    gateway.until_share("v1", 1.0).await;
    let traffic = gateway.steady();

    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    world.promote("app").await;
    world.until_paused_at("app", 3).await;
    world.abort("app").await;
    until_sizes(world, &[("app:v1", 5)]).await;
    assert!(traffic.assert_none_failed("an abort").share("v2") > 0.0);

    world.retry("app").await;
    world.until_paused_at("app", 1).await;
    world.set_image("app", "app:v3").await;
    world.until_rollout("app", "to take revision 3", |it| it["metadata"]["annotations"][REVISION] == "3").await;
    world.until_paused_at("app", 1).await;
    traffic.assert_none_failed("a third revision");

    world.promote("app").await;
    world.until_paused_at("app", 3).await;
    world.promote("app").await;
    world.until_finished("app").await;
    assert!(traffic.assert_none_failed("an update").share("v3") > 0.0);

    world.set_image("app", "app:v1").await;
    world.until_finished("app").await;
    until_sizes(world, &[("app:v1", 5)]).await;
    world.until_list("Pod", "only the stable pods", |pods| pods.len() == 5).await;
    assert!(traffic.assert_none_failed("a rollback").share("v1") > 0.0);
}

const REVISION: &str = "rollout.argoproj.io/revision";

fn with_fixed_stable(app: App) -> App {
    app.strategy(json!({"scaleDownDelaySeconds": 3, "abortScaleDownDelaySeconds": 3}))
}

fn with_dynamic_stable(app: App) -> App {
    app.strategy(json!({"dynamicStableScale": true, "scaleDownDelaySeconds": null}))
}

#[tokio::test]
async fn no_request_fails_with_a_stable_of_fixed_size() {
    let world = World::new("no-drop").await;
    drops_nothing(&world, with_fixed_stable(App::gateway("app")), world.gateway("app")).await;
}

#[tokio::test]
async fn no_request_fails_with_dynamic_stable_scale() {
    let world = World::new("no-drop").await;
    drops_nothing(&world, with_dynamic_stable(App::gateway("app")), world.gateway("app")).await;
}

#[tokio::test]
async fn no_request_fails_behind_nginx_annotations() {
    let world = World::new("no-drop-nginx").await;
    let ingress = world.ingress_controller().await;
    drops_nothing(&world, with_fixed_stable(IngressRouter::Nginx.app("app")), ingress.host_of("app")).await;
}

#[tokio::test]
async fn no_request_fails_behind_a_traefik_service() {
    let world = World::new("no-drop-traefik").await;
    let ingress = world.ingress_controller().await;
    drops_nothing(&world, with_dynamic_stable(IngressRouter::Traefik.app("app")), ingress.host_of("app")).await;
}
