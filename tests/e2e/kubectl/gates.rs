//! Limits, brakes, windows, freezes and groups, as an operator works them.

use std::collections::BTreeSet;

use rollweir_tests::*;

use super::{assert_says, run, run_for_json, try_run};

fn app(name: &str, labels: Value) -> App {
    App::plain(name).replicas(2).steps(json!([{"setWeight": 50}, {"pause": {}}])).metadata(json!({"labels": labels}))
}

async fn deploy(world: &World, names: &[&str], labels: Value) {
    for name in names {
        world.create_app(&app(name, labels.clone())).await;
    }
    for name in names {
        world.until_finished(name).await;
    }
}

async fn until_held(world: &World, name: &str, reason: &str) -> Value {
    let rollout = world.until_rollout(name, reason, |it| condition(it, "Waiting")["reason"] == reason).await;
    assert_eq!(rollout["status"]["phase"], "Progressing");
    rollout
}

async fn revisions(world: &World, name: &str) -> usize {
    world.list("ReplicaSet").await.iter().filter(|it| it["metadata"]["ownerReferences"][0]["name"] == name).count()
}

#[tokio::test]
async fn a_limit_holds_across_a_failover_and_every_tool_gives_the_place_in_line() {
    const SIZE: usize = 12;
    let world = World::new("gates-limit").await;
    let config = "releases: {limits: [{name: prod, selector: tier=prod, maxActive: 3}]}";
    let first = world.controller().config(config).start().await;
    let names: Vec<_> = (0..SIZE).map(|index| format!("app-{index:02}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    deploy(&world, &names, json!({"tier": "prod"})).await;
    for (index, name) in names.iter().enumerate() {
        world.set_image(name, "app:v2").await;
        _ = if index < 3 {
            world.until_paused_at(name, 1).await
        } else {
            until_held(&world, name, "ReleaseLimit").await
        };
    }
    assert_eq!(world.list("ReplicaSet").await.len(), SIZE + 3);
    world.patch("Rollout/app-11", json!({"metadata": {"annotations": {"rollweir.io/priority": "5"}}})).await;

    let address = first.address("metrics").unwrap();
    let is_first = |metrics: String| {
        metrics.lines().any(|it| it.contains("place_in_line{name=\"app-11\"") && it.ends_with(" 1.0"))
    };
    eventually("it to go first", || async { is_first(first.get("/metrics").await).then_some(()) }).await;
    let explained = run(&world, &format!("explain app-11 --address {address}")).await;
    assert_says(
        &explained,
        &["limit prod (maxActive 3); it joined the line at place 9", "Place: 1 in line now", "let-through="],
    );
    assert!(!explained.contains("Deadline"), "{explained}");
    assert_says(&run(&world, &format!("list --address {address}")).await, &["place 2 in line: waiting for a place"]);
    assert_says(&run(&world, &format!("gates --address {address}")).await, &["prod - 3/3 - 9 -", "app-11 1 waiting"]);
    assert_eq!(run(&world, "list --stuck").await, "");
    try_run(&world, "promote app-05").await.assert_failed(1, "a release gate holds the update");

    first.signal(Signal::SIGTERM);
    first.until_exit().await;
    let _second = world.controller().config(config).start().await;
    let mut finished = BTreeSet::new();
    while finished.len() < SIZE {
        let is_paused = |it: &&&Value| it["status"]["pauseConditions"].is_array();
        let wanted = 3.min(SIZE - finished.len());
        let all =
            world.until_list("Rollout", "a full limit", |all| all.iter().filter(is_paused).count() >= wanted).await;
        let paused = all.iter().filter(|it| it["status"]["pauseConditions"].is_array());
        let paused: Vec<_> = paused.map(|it| it["metadata"]["name"].as_str().unwrap().to_owned()).collect();
        assert_eq!(world.list("ReplicaSet").await.len(), SIZE + finished.len() + wanted);
        assert_eq!(paused.contains(&"app-11".to_owned()), finished.len() == 3);
        // One by one, as a pause that begins meanwhile would be promoted with the rest.
        for name in paused {
            world.promote(&name).await;
            world.until_promoted(&name).await;
            finished.insert(name);
        }
    }
}

#[tokio::test]
async fn a_freeze_needs_no_config_and_outlasts_the_leader_and_its_lease() {
    let world = World::new("gates-freeze").await;
    let mut audit = world.audit();
    let first = world.controller().start().await;
    deploy(&world, &["early", "late", "urgent"], json!({"tier": "prod"})).await;
    deploy(&world, &["test"], json!({})).await;
    world.set_image("early", "app:v2").await;
    world.until_paused_at("early", 1).await;
    assert!(audit.requests().or_fail().iter().all(|it| !it.uri.contains("rollweir-releases")));

    try_run(&world, "freeze -l tier:prod --reason x").await.assert_failed(2, "is not a label selector");
    assert_says(
        &run(&world, "freeze -l tier=prod --reason incident-7").await,
        &["frozen until they are thawed: incident-7"],
    );
    let is_frozen =
        async |it: &Controller| it.get("/metrics").await.contains("rollweir_release_freezes 1").then_some(());
    eventually("the freeze", || is_frozen(&first)).await;
    run(&world, "promote early").await;
    for name in ["late", "urgent", "test"] {
        world.set_image(name, "app:v2").await;
    }
    world.until_paused_at("test", 1).await;
    for name in ["early", "late", "urgent"] {
        until_held(&world, name, "ReleaseFreeze").await;
    }
    assert_says(&run(&world, "status early --watch=false").await, &["Progressing - releases are frozen"]);

    const LEASE: &str = "Lease/argo-rollouts-controller-lock";
    world.delete(LEASE).await;
    world.until(LEASE, "its note", |it| it["metadata"]["annotations"]["rollweir.io/watch-releases"].is_string()).await;
    first.signal(Signal::SIGTERM);
    first.until_exit().await;
    let _second = world.controller().start().await;
    run(&world, "promote urgent --full").await;
    world.until_promoted("urgent").await;
    world.until_list("Event", "the event", |all| all.iter().any(|it| it["reason"] == "RolloutLetThrough")).await;
    assert_eq!(revisions(&world, "late").await, 1);

    try_run(&world, "thaw -l tier=dev").await.assert_failed(1, "still frozen: Rollouts with tier=prod");
    assert_says(&run(&world, "thaw -l tier==prod").await, &["thawed"]);
    world.until_promoted("early").await;
    world.until_paused_at("late", 1).await;
}

#[tokio::test]
async fn a_brake_stops_a_bad_image_until_it_is_resumed_and_a_window_follows_the_config() {
    let world = World::new("gates-brake").await;
    let limits = "limits: [{name: all, maxActive: 1, haltAfter: {failures: 2, within: 30m}}]";
    let first = world.controller().config(&format!("releases: {{{limits}}}")).start().await;
    let names = ["a", "b", "c", "d"];
    deploy(&world, &names, json!({})).await;
    for name in names {
        world.patch_spec(name, json!({"progressDeadlineSeconds": 2, "progressDeadlineAbort": true})).await;
        world.set_image(name, "app:v2-unready").await;
        world.until_rollout(name, "its arrival", is_observed).await;
    }
    until_held(&world, "d", "ReleaseBrake").await;
    world.until("ConfigMap/rollweir-releases", "the brake", |it| it["data"]["brake.all"].is_string()).await;
    for name in ["a", "b"] {
        run(&world, &format!("undo {name}")).await;
        world.until_promoted(name).await;
    }
    first.signal(Signal::SIGTERM);
    first.until_exit().await;
    let second = world.controller().config(&format!("releases: {{{limits}}}")).start().await;
    let gates = format!("gates --address {}", second.address("metrics").unwrap());
    let is_halted = || async { Some(run_for_json(&world, &gates).await).filter(|it| items(&it["queued"]).len() == 2) };
    assert_eq!(items(&eventually("the line", is_halted).await["limits"][0]["halted"]["aborted"]).len(), 2);
    assert_eq!(revisions(&world, "c").await, 1);

    world.write(
        "config.yaml",
        &format!("releases: {{{limits}, windows: [{{name: w, from: 2020-01-01, until: 2200-01-01}}]}}"),
    );
    let held = until_held(&world, "c", "ReleaseWindow").await;
    assert_eq!(held["status"]["message"], "the release window w is closed until Wed 2200-01-01 00:00 UTC");
    try_run(&world, "resume al").await.assert_failed(1, "halted are: all");
    run(&world, "resume all").await;
    world.patch_spec("c", json!({"progressDeadlineSeconds": 600})).await;
    world.set_image("c", "app:v3").await;
    world.until_rollout("c", "its new template", is_observed).await;
    world.write("config.yaml", &format!("releases: {{{limits}}}"));
    world.until_paused_at("c", 1).await;
}

#[tokio::test]
async fn a_group_is_promoted_aborted_and_retried_as_one() {
    let world = World::new("gates-group").await;
    let _controller = world.controller().start().await;
    deploy(&world, &["api", "web"], json!({"rollweir.io/group": "shop"})).await;
    deploy(&world, &["other"], json!({})).await;
    for name in ["api", "other", "web"] {
        world.set_image(name, "app:v2").await;
    }
    for name in ["api", "other", "web"] {
        world.until_paused_at(name, 1).await;
    }
    run(&world, "promote api").await;
    let held = until_held(&world, "api", "ReleaseGroup").await;
    assert_eq!(held["status"]["message"], "waiting for web in the group shop");
    run(&world, "abort web").await;
    world.until_phase("api", "Degraded").await;

    let listed = try_run(&world, "retry --group shop --dry-run").await;
    assert_says(&listed.stderr, &["To retry: 2 of 2", "/api", "/web"]);
    assert_eq!(listed.succeeded(), "");
    try_run(&world, "abort -l=").await.assert_failed(1, "--selector is empty");
    assert_eq!(run(&world, "retry --group shop").await.lines().count(), 2);
    run(&world, "status --group shop --until paused").await;
    assert_eq!(run(&world, "promote --group shop").await.lines().count(), 2);
    run(&world, "status --group shop").await;
    assert_eq!(run(&world, "abort -l !nothing").await, "rollout.argoproj.io/other aborted\n");
}
