//! One Rollout behind two routers.

use rollweir_tests::*;

use super::{hasty, pause_at, until_waiting_for};

async fn canary_weights(world: &World) -> [u64; 2] {
    [canary_weight(&world.get("HTTPRoute/app").await), canary_weight(&world.get("VirtualService/app").await)]
}

#[tokio::test]
async fn a_step_waits_for_both_routers_and_an_abort_reaches_both() {
    let world = World::new("two-routers").await;
    let _controller = hasty(&world).start().await;
    let mut istio = App::istio_host("app");
    let routing = istio.rollout["spec"]["strategy"]["canary"]["trafficRouting"].take();
    let mut app = App::gateway("app").unserved().strategy(json!({"trafficRouting": routing})).steps(pause_at(40));
    app.companions.extend(istio.companions.into_iter().filter(|object| object["kind"] == "VirtualService"));
    world.deploy(&app).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    assert_eq!(canary_weights(&world).await, [40, 40]);

    world.abort("app").await;
    let is_back = |it: &Value| it["status"]["canary"]["weights"]["canary"]["weight"] == 0;
    world.until_rollout("app", "to report weight 0", is_back).await;
    assert_eq!(canary_weights(&world).await, [0, 0]);

    world.delete("HTTPRoute/app").await;
    world.retry("app").await;
    let status = until_waiting_for(&world, "app", "HTTPRoute").await["status"].take();
    assert_eq!(status["currentStepIndex"], 0);
    let route = app.objects(&world.namespace).into_iter().find(|object| object["kind"] == "HTTPRoute");
    world.create(route.unwrap()).await;
    world.until_paused_at("app", 1).await;
    assert_eq!(canary_weights(&world).await, [40, 40]);

    world.promote("app").await;
    world.until_finished("app").await;
    assert_eq!(canary_weights(&world).await, [0, 0]);
}
