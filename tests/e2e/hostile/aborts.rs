//! An abort lands whatever state the Rollout is in.

use rollweir_tests::{Value, World, canary_weight, json};

use super::{abort_and_see_it_land, hasty, pause_a_canary};

const NO_ELECTION: [&str; 1] = ["--leader-elect=false"];

#[tokio::test]
async fn with_no_leader_an_abort_stops_the_template_before_it_and_not_the_one_after() {
    let world = World::new("order").await;
    let first = hasty(&world).args(&NO_ELECTION).start().await;
    tokio::join!(pause_a_canary(&world, "late"), pause_a_canary(&world, "early"));
    drop(first);
    world.set_image("late", "app:v3").await;
    world.abort("late").await;
    world.abort("early").await;
    // The server keeps whole seconds.
    let second = jiff::Timestamp::now().as_second();
    rollweir_tests::eventually("the next second", || async {
        (jiff::Timestamp::now().as_second() > second).then_some(())
    })
    .await;
    world.set_image("early", "app:v3").await;

    let _controller = hasty(&world).args(&NO_ELECTION).start().await;
    let late = world.until_phase("late", "Degraded").await;
    assert_eq!(late["status"]["abort"], true);
    world.until("HTTPRoute/late", "to lose its weight", |route| canary_weight(route) == 0).await;
    assert_eq!(world.until_paused_at("early", 1).await["status"]["abort"], Value::Null);
}

#[tokio::test]
async fn a_status_time_that_cannot_be_read_is_mended_and_stops_no_abort() {
    let world = World::new("bad-time").await;
    let _controller = hasty(&world).start().await;
    pause_a_canary(&world, "app").await;
    let never = "9999-12-31T23:59:59Z";
    let pause = json!({"reason": "CanaryPauseStep", "startTime": never});
    world.patch_status("app", json!({"restartedAt": never, "pauseConditions": [pause]})).await;
    let mended = world.until("Rollout/app", "to be mended", |it| !it["status"].to_string().contains(never)).await;
    assert_eq!(mended["status"]["phase"], "Paused");

    world.patch_status("app", json!({"abort": true, "abortedAt": never})).await;
    abort_and_see_it_land(&world, "app").await;
    world.until_list("Event", "a warning", |all| all.iter().any(|event| event["reason"] == "StatusMended")).await;
}

#[tokio::test]
async fn a_wiped_status_and_a_deleted_stable_replica_set_promote_nothing() {
    let world = World::new("wiped").await;
    let _controller = hasty(&world).start().await;
    pause_a_canary(&world, "app").await;
    let stable = world.get("Rollout/app").await["status"]["stableRS"].take();

    world.patch("Rollout/app/status", json!([{"op": "remove", "path": "/status"}])).await;
    assert_eq!(world.until_paused_at("app", 1).await["status"]["stableRS"], stable);

    let address = format!("ReplicaSet/app-{}", stable.as_str().unwrap());
    let uid = world.get(&address).await["metadata"]["uid"].take();
    world.delete(&address).await;
    let is_back = |set: &Value| set["metadata"]["uid"] != uid && set["status"]["availableReplicas"] == 2;
    world.until(&address, "to be made again", is_back).await;
    assert_eq!(world.until_paused_at("app", 1).await["status"]["stableRS"], stable);
    abort_and_see_it_land(&world, "app").await;
}
