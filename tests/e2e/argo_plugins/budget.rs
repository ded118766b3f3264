//! The bound, for plugins that know nothing of it.

use rollweir_tests::{Bound, OrFail, Request, World, condition, json};

use super::*;

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn a_flood_from_fifty_threads_keeps_to_the_bound_and_holds_up_neither_the_lease_nor_an_abort() {
    let (world, total) = (World::new("argo-flood").await, Bound { qps: 20.0, burst: 20.0 });
    let audit = parking_lot::Mutex::new(world.audit());
    let gateway = json!({"name": "argoproj-labs/gatewayAPI", "command": ["rollweir-plugin-gateway-api"]});
    let plugins = [entry(&world, NEW, &["-flood=50", "-qps=-1"]), gateway];
    let controller = controller(&world, &plugins).budget(total.qps, 20).start().await;
    world.deploy(&App::gateway("app").unserved().replicas(2).steps(json!([{"setWeight": 30}, {"pause": {}}]))).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;

    let requests = || audit.lock().requests().or_fail();
    let is_flood = |request: &&Request| request.process == "rollweir-metered";
    eventually("a long flood", || async { (requests().iter().filter(is_flood).count() > 150).then_some(()) }).await;
    world.abort("app").await;
    let before = requests().len();
    world.until("HTTPRoute/app", "to lose its weight", |route| rollweir_tests::canary_weight(route) == 0).await;
    let all = requests();
    let undone = all[before.min(all.len())..].iter().position(|it| it.is_write() && it.resource == "httproutes");
    // At the full rate, twenty requests are one second.
    assert!(undone.unwrap_or(0) < 20, "{undone:?} requests came before the abort's");
    total.check(&all).or_fail();
    assert!(all.iter().filter(|it| it.resource == "leases" && it.is_write()).count() > 3);
    let report: Value = serde_json::from_str(&controller.get("/v1/budget").await).unwrap();
    assert_eq!((&report["leader"], &report["processes"][1]["grant"]["mode"]), (&json!(true), &json!("metered")));
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn a_plugins_own_limiter_is_named() {
    let world = World::new("argo-limiter").await;
    let controller = controller(&world, &[entry(&world, OLD, &["-flood=8", "-qps=1"])]).start().await;
    world.create_app(&routed("app", json!({}))).await;
    let says_so =
        |it: &Value| condition(it, "Waiting")["message"].as_str().is_some_and(|it| it.contains("its own client-side"));
    eventually("the report to say so", || async {
        controller.get("/v1/budget").await.contains("its own limiter").then_some(())
    })
    .await;
    world.until_promoted("app").await;
    world.set_image("app", "app:v2").await;
    world.until("Rollout/app", "to blame the plugin's limiter", says_so).await;
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn a_plugin_that_only_works_in_a_cluster_finds_the_proxy_or_nothing() {
    let world = World::new("argo-in-cluster").await;
    let mut plugin = entry(&world, NEW, &["-in-cluster"]);
    let folder = world.folder().join("account");
    std::fs::create_dir(&folder).or_fail();
    let flag = format!("--plugin-service-account-dir={}", folder.display());
    let controller = controller(&world, &[plugin.clone()]).args(&[&flag]).start().await;
    world.create_app(&routed("app", json!({}))).await;
    let is_named =
        |it: &Value| condition(it, "Waiting")["message"].as_str().is_some_and(|it| it.contains("serviceaccount"));
    world.until("Rollout/app", "to say what the plugin lacks", is_named).await;

    // As the chart does, but in a mount namespace of the plugin's own.
    let mount = "mount -t tmpfs none /var/run && mkdir -p $0 && mount --bind $1 $0 && shift && exec \"$@\"";
    let place = "/var/run/secrets/kubernetes.io/serviceaccount";
    let wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, place, folder.to_str().unwrap()];
    plugin["command"].as_array_mut().unwrap().splice(0..0, wrapper.map(Value::from));
    world.write("config.yaml", &json!({"plugins": [plugin]}).to_string());
    until_weight(&world, "app", "0").await;
    drop(controller);
}
