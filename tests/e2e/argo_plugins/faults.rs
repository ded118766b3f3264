//! Plugins that are listed in Argo's ConfigMap, and that are missing, hang or crash.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::{HeaderMap, StatusCode};
use rollweir_tests::{OrFail, Signal, World, condition, json};

use super::*;

async fn until_waiting(world: &World, name: &str, words: &str) {
    let says = |it: &Value| condition(it, "Waiting")["message"].as_str().is_some_and(|it| it.contains(words));
    world.until(&format!("Rollout/{name}"), &format!("to say {words:?}"), says).await;
}

fn using(name: &str, plugin: &str) -> App {
    routed(name, json!({})).strategy(json!({"trafficRouting": {"plugins": {NAME: null, plugin: {}}}}))
}

/// Serves the plugin to whoever has the key, from the second try on.
async fn download_server() -> (String, Arc<AtomicUsize>) {
    let tries = Arc::new(AtomicUsize::new(0));
    let counted = tries.clone();
    let serve = move |headers: HeaderMap| async move {
        let is_served =
            headers.get("x-key").is_some_and(|key| key == "hunter2") && counted.fetch_add(1, Ordering::Relaxed) > 0;
        if is_served { Ok(std::fs::read(binary(NEW)).unwrap()) } else { Err(StatusCode::SERVICE_UNAVAILABLE) }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.or_fail();
    let url = format!("http://{}/plugin?token=hunter2", listener.local_addr().or_fail());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(serve)).into_future());
    (url, tries)
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn listed_plugins_are_fetched_and_a_bad_one_holds_only_its_own_rollouts() {
    let (world, (url, tries)) = (World::new("argo-listed").await, download_server().await);
    let digest = std::process::Command::new("sha256sum").arg(binary(NEW)).output().or_fail().stdout;
    let listed = |name: &str, location: &str, digest: &[u8]| {
        let (sha256, headers) = (str::from_utf8(digest).unwrap(), json!([{"secretRef": {"name": "key"}}]));
        json!({"name": name, "location": location, "sha256": sha256, "headersFrom": headers, "args": [calls_flag(&world)]})
    };
    let list = json!([
        listed(NAME, &url, &digest[..64]),
        listed("test/forged", &url, b"00"),
        listed("test/absent", "file:///nowhere", b""),
        listed("test/copied", &format!("file://{}", binary(OLD).display()), b"ignored"),
        listed("argoproj-labs/gatewayAPI", "file:///nowhere", b""),
    ]);
    let data = json!({"trafficRouterPlugins": list.to_string()});
    world.create(json!({"kind": "ConfigMap", "metadata": {"name": "argo-rollouts-config"}, "data": data})).await;
    world.create(json!({"kind": "Secret", "metadata": {"name": "key"}, "stringData": {"X-Key": "hunter2\n"}})).await;
    let controller = world.controller().start().await;
    for app in [using("forged", "test/forged"), using("absent", "test/absent")] {
        world.create_app(&app).await;
    }
    let apps =
        [routed("app", json!({})), using("copied", "test/copied"), App::gateway("bundled").unserved().replicas(1)];
    futures::future::join_all(apps.iter().map(|app| world.deploy(app))).await;
    until_weight(&world, "app", "0").await;
    until_waiting(&world, "forged", "its sha256 is").await;
    until_waiting(&world, "absent", "/nowhere: No such file").await;
    assert!(
        !controller.log().contains("hunter2") && !json!(world.list("Rollout").await).to_string().contains("hunter2")
    );

    let pid = called(&world, "InitPlugin").await["pid"].take();
    controller.signal(Signal::SIGKILL);
    let is_dead = || std::fs::read_link(format!("/proc/{pid}/exe")).is_err();
    eventually("the plugin to die with the controller", || async { is_dead().then_some(()) }).await;

    let before = tries.load(Ordering::Relaxed);
    let _offline = world.controller().args(&["--plugin-downloads=false", "--leader-elect=false"]).start().await;
    until_waiting(&world, "app", "downloads are turned off").await;
    assert_eq!(tries.load(Ordering::Relaxed), before);
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn a_call_that_hangs_or_kills_the_plugin_holds_its_own_step() {
    let world = World::new("argo-faults").await;
    let _controller = controller(&world, &[entry(&world, NEW, &[])]).start().await;
    let apps = [
        routed("hangs", json!({"hangsAbove": 10})),
        routed("exits", json!({"exitsAbove": 10})),
        routed("well", json!({})),
    ];
    futures::future::join_all(apps.iter().map(|app| world.deploy(app))).await;
    world.set_image("hangs", "app:v2").await;
    until_waiting(&world, "hangs", "answer").await;
    world.set_image("well", "app:v2").await;
    until_weight(&world, "well", "30").await;

    world.set_image("exits", "app:v2").await;
    until_waiting(&world, "exits", "exit status: 3").await;
    assert_eq!(world.get("Rollout/exits").await["status"]["currentStepIndex"], 0);
    world.abort("exits").await;
    world.promote("well").await;
    world.until_finished("well").await;
}
