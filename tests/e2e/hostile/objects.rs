//! One odd object's cost is its own.

use rollweir_tests::{App, OddObjects, Value, World, condition, is_promoted, json, odd_apps};

use super::{abort_and_see_it_land, hasty, pause_a_canary, until_condition, until_silent};

#[tokio::test]
async fn odd_objects_get_a_verdict_make_no_pod_and_stop_no_abort_even_after_a_restart() {
    let world = World::new("odd").await;
    let first = hasty(&world).args(&["--leader-elect=false"]).start().await;
    pause_a_canary(&world, "app").await;
    let odd = OddObjects::start().await;
    for object in odd.objects(&world.namespace) {
        world.create(object).await;
    }
    // An abort calls the routers of a Rollout even while it is invalid.
    world.abort("twice-routed").await;
    drop(first);
    let (audit, controller) = (world.audit(), hasty(&world).start().await);

    abort_and_see_it_land(&world, "app").await;
    for (app, field) in odd_apps() {
        until_condition(&world, &app.name, "InvalidSpec", field).await;
    }
    let has_ended = |run: &&Value| ["Successful", "Failed", "Error"].iter().any(|it| run["status"]["phase"] == *it);
    world.until_list("AnalysisRun", "all to end", |runs| runs.iter().all(has_ended)).await;
    until_silent(audit).await;
    assert_eq!(world.list("ReplicaSet").await.len(), 2);
    assert!(!controller.log().contains("panicked"));
}

#[tokio::test]
async fn a_router_that_is_named_twice_in_mid_update_stops_no_abort() {
    let world = World::new("twice").await;
    let (audit, _controller) = (world.audit(), hasty(&world).start().await);
    world.deploy(&App::istio_host("app").replicas(2).steps(json!([{"setWeight": 50}, {"pause": {}}]))).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    let twin = json!({"plugins": {"istio": {"virtualService": {"name": "other"}}}});
    world.patch_spec("app", json!({"strategy": {"canary": {"trafficRouting": twin}}})).await;
    until_condition(&world, "app", "InvalidSpec", "plugins.istio").await;
    world.abort("app").await;
    world.until("VirtualService/app", "to lose its weight", |route| rollweir_tests::canary_weight(route) == 0).await;
    until_silent(audit).await;
}

#[tokio::test]
async fn what_is_too_slow_is_set_aside_and_says_so_and_its_abort_still_lands() {
    let world = World::new("aside").await;
    let first = hasty(&world).args(&["--leader-elect=false"]).start().await;
    pause_a_canary(&world, "app").await;
    drop(first);

    // Under this limit every pass is too slow.
    let strict = hasty(&world).args(&["--leader-elect=false", "--pass-limit=0"]).start().await;
    world.create_app(&App::plain("slow").replicas(1)).await;
    let metric = json!({"name": "m", "interval": "1s", "provider": {"web": {"url": world.sandbox.echo_url()}}});
    world.create(json!({"kind": "AnalysisRun", "metadata": {"name": "slow"}, "spec": {"metrics": [metric]}})).await;
    let rollout = until_condition(&world, "slow", "Waiting", "over --pass-limit").await;
    assert_eq!(
        (&condition(&rollout, "Waiting")["reason"], &rollout["status"]["phase"]),
        (&json!("SetAside"), &json!("Degraded"))
    );
    let run = world.until("AnalysisRun/slow", "to end", |run| run["status"]["phase"] == "Error").await;
    assert!(run["status"]["message"].as_str().unwrap().contains("set this object aside"));
    abort_and_see_it_land(&world, "app").await;
    drop(strict);

    let _controller = hasty(&world).start().await;
    world.until("Rollout/slow", "to be served again", |it| is_promoted(it) && condition(it, "Waiting").is_null()).await;
}

#[tokio::test]
async fn a_pod_field_that_the_server_drops_is_no_new_revision() {
    let world = World::new("dropped").await;
    let _controller = hasty(&world).start().await;
    let with_item = |item: Value| json!({"template": {"spec": {"volumes": [{"name": "a", "secret": {"secretName": "a", "items": [item]}}]}}});
    let (known, unknown) = (json!({"key": "a", "path": "a"}), json!({"key": "a", "path": "a", "optional": true}));
    let hash = async |name: &str| world.until_promoted(name).await["status"]["currentPodHash"].take();
    world.create_app(&App::plain("app").replicas(1).steps(json!([{"pause": {}}])).spec(with_item(known))).await;
    let first = hash("app").await;

    world.patch_spec("app", with_item(unknown.clone())).await;
    assert_eq!((hash("app").await, world.list("ReplicaSet").await.len()), (first.clone(), 1));

    // Argo would give it this hash too, so handing it back makes no new revision either.
    let mut twin = App::plain("app").replicas(0).spec(with_item(unknown));
    twin.rollout["metadata"]["name"] = "twin".into();
    world.create_app(&twin).await;
    assert_eq!(hash("twin").await, first);
    let warns = |event: &&Value| event["message"].as_str().unwrap().ends_with("KeyToPath.optional");
    world.until_list("Event", "a warning", |events| events.iter().any(warns)).await;
}
