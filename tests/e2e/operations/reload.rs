//! Changing the config file under a running controller, the way the kubelet changes a mounted ConfigMap.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use rollweir_tests::{App, Controller, OrFail, Value, World, eventually, is_promoted, items, json};

use super::budget_report;
use super::fleet::FAST_TRAFFIC;

const CAP: &str = "plugins[istio].budget.maxQps";
const APPS: usize = 6;

/// `config.yaml` is a link through `..data`, which is swapped for each new version.
fn mount(world: &World, version: &str, text: &str) -> PathBuf {
    let at = |name: &str| world.folder().join(name);
    std::fs::create_dir(at(version)).or_fail();
    world.write(&format!("{version}/config.yaml"), text);
    symlink(version, at("..data_tmp")).or_fail();
    std::fs::rename(at("..data_tmp"), at("..data")).or_fail();
    let _ = symlink("..data/config.yaml", at("config.yaml"));
    at("config.yaml")
}

fn istio_capped_at(qps: &str) -> String {
    format!("{FAST_TRAFFIC}plugins: [{{name: istio, command: [rollweir-plugin-istio], budget: {{maxQps: {qps}}}}}]")
}

async fn istio(controller: &Controller) -> Value {
    let report = budget_report(controller).await;
    items(&report["processes"]).iter().find(|process| process["name"] == "istio").cloned().unwrap_or_default()
}

#[tokio::test]
async fn a_plugins_cap_is_named_as_the_cause_and_raising_it_clears_the_wait() {
    let world = World::new("reload").await;
    let config = mount(&world, "capped", &istio_capped_at("1"));
    let controller = world.controller().args(&["--config", &config.to_string_lossy()]).start().await;
    let plugin = controller.plugin_pid("rollweir-plugin-istio").await;
    for index in 0..APPS {
        world.create_app(&App::istio_subset(&format!("app-{index}")).replicas(1)).await;
    }

    let limited = format!("rollweir_budget_limited{{process=\"istio\",key=\"{CAP}\"}} 1");
    eventually(&limited, || async { controller.get("/metrics").await.contains(&limited).then_some(()) }).await;

    mount(&world, "bad", &istio_capped_at("0"));
    controller.until_logged("config.yaml: plugins[0].budget.maxQps").await;
    assert_eq!(istio(&controller).await["grant"]["qps"], 1.0);
    assert!(controller.get("/metrics").await.contains("\nrollweir_config_refused 1"));
    let refusal = budget_report(&controller).await["configRefused"].to_string();
    assert!(refusal.contains("plugins[0].budget.maxQps"), "{refusal}");

    mount(&world, "raised", &istio_capped_at("30"));
    world.until_list("Rollout", "all promoted", |all| all.iter().all(|rollout| is_promoted(rollout))).await;
    let is_clear = |istio: &Value| istio["grant"]["qps"] == json!(30.0) && istio["limitedBy"].is_null();
    eventually("the wait to clear", || async { Some(istio(&controller).await).filter(is_clear) }).await;
    assert_eq!(controller.plugin_pid("rollweir-plugin-istio").await, plugin);
    assert!(controller.get("/metrics").await.contains("\nrollweir_config_refused 0"));
    assert_eq!(budget_report(&controller).await["configRefused"], Value::Null);
}
