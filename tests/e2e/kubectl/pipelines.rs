//! What a pipeline relies on: the verdict of `status`, and a way back.

use std::process::Stdio;

use rollweir_tests::*;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::{assert_says, command_in, run, try_run};

fn app(name: &str) -> App {
    App::plain(name)
        .replicas(2)
        .steps(json!([{"setWeight": 50}, {"pause": {}}]))
        .metadata(json!({"labels": {"team": "shop"}}))
}

#[tokio::test]
async fn status_fails_for_a_release_that_is_undone_while_it_waits() {
    let world = World::new("kubectl-undone").await;
    let _controller = world.controller().start().await;
    world.deploy(&app("app")).await;
    world.set_image("app", "app:v2").await;
    assert!(run(&world, "status app --revision 2 --until paused").await.ends_with("Paused - CanaryPauseStep\n"));
    let standing: Value = serde_json::from_str(&run(&world, "status app --watch=false -o json").await).or_fail();
    assert_eq!(
        [&standing["revision"], &standing["images"], &standing["step"]],
        [&json!(2), &json!(["app:v2"]), &json!("1/2")]
    );

    let mut waiting = command_in(&world, "status app").stdout(Stdio::piped()).spawn().or_fail();
    let (mut printed, mut stdout) = (String::new(), BufReader::new(waiting.stdout.take().unwrap()));
    stdout.read_line(&mut printed).await.or_fail();
    run(&world, "undo app").await;
    stdout.read_to_string(&mut printed).await.or_fail();
    assert_eq!(waiting.wait().await.or_fail().code(), Some(1), "{printed}");
    assert_says(&printed, &["Replaced - revision 2 was undone"]);

    run(&world, "status app").await;
    try_run(&world, "status app --revision 2").await.assert_failed(1, "revision 2 was replaced by revision 3");
    try_run(&world, "status app --revision 4 -t 1s").await.assert_failed(3, "timed out");
}

#[tokio::test]
async fn status_waits_for_a_selection_and_undo_full_skips_the_steps() {
    let world = World::new("kubectl-selection").await;
    let _controller = world.controller().start().await;
    world.create_app(&app("cart")).await;
    world.create_app(&app("pay")).await;
    assert_says(&run(&world, "status -l team=shop").await, &["cart: Healthy", "pay: Healthy"]);
    try_run(&world, "status -l team=other").await.assert_failed(1, "no Rollout has the labels team=other");

    world.patch("Rollout/pay", json!({"metadata": {"annotations": {"kubernetes.io/change-cause": "new tax"}}})).await;
    world.set_image("pay", "app:v2").await;
    assert_says(&run(&world, "status cart pay --until paused").await, &["cart: Healthy", "pay: Paused"]);
    run(&world, "abort pay").await;
    world.until_phase("pay", "Degraded").await;
    try_run(&world, "status -l team=shop").await.assert_failed(1, "pay: Degraded");
    run(&world, "promote pay --full").await;
    world.until_finished("pay").await;
    assert_says(&run(&world, "history pay").await, &["\n1 - - 0 app:v1 ", "\n2 - stable 2 app:v2 ", " new tax\n"]);

    assert_eq!(run(&world, "undo pay --full").await, "rollout.argoproj.io/pay is going back to revision 1\n");
    run(&world, "status pay --revision 3").await;
    assert_says(&run(&world, "history pay").await, &["\n3 1 stable 2 app:v1 "]);
}
