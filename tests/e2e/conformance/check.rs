//! The check passes the bundled plugins, and names the clause that a faulty one breaks.

use std::path::PathBuf;

use futures::future::join_all;
use rollweir_tests::{IngressRouter, World, json};

use super::{Checked, fixture_of};

const TEST_PLUGIN: &str = "rollweir-test-plugin";

fn test_fixture(world: &World) -> PathBuf {
    let route = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "route"}});
    let fixture = json!({"router": "test", "config": {"configMap": "route"}, "objects": [route]});
    world.write("fixture.yaml", &fixture.to_string())
}

async fn check_test_plugin(fault: &str, flags: &[&str]) -> Checked {
    let world = World::new(fault).await;
    let arguments = [flags, &["--namespace", &world.namespace, "--", TEST_PLUGIN, fault]].concat();
    let checked = Checked::run(&world, &test_fixture(&world), &arguments).await;
    assert!(world.cluster.get("ConfigMap/route").await.is_err(), "the fixture's object was left behind");
    checked
}

async fn assert_breaks(fault: &str, flags: &[&str], clause: &str, evidence: &str) {
    let checked = check_test_plugin(fault, flags).await;
    let named = checked.lines(&format!("FAIL  {clause} ")).iter().any(|line| line.contains(evidence));
    assert!(named && !checked.passed, "{fault}:\n{}", checked.output);
}

async fn assert_bundled_plugin_passes(plugin: &str) {
    let world = World::new(plugin).await;
    let mut audit = world.audit();
    let checked = Checked::run(&world, &fixture_of(plugin), &["--", &format!("rollweir-plugin-{plugin}")]).await;
    checked.assert_passed();
    assert!(!checked.output.contains("does not offer") && !checked.output.contains("offers none"));
    let requests = audit.requests().unwrap();
    assert!(requests.iter().any(|request| request.verb == "delete" && request.resource == "namespaces"));
}

#[tokio::test]
async fn the_bundled_plugins_and_a_merely_noisy_one_pass() {
    let noisy = async { check_test_plugin("flood", &[]).await.assert_passed() };
    tokio::join!(assert_bundled_plugin_passes("gateway-api"), assert_bundled_plugin_passes("istio"), noisy);
}

#[tokio::test]
async fn each_router_of_the_ingress_plugin_passes() {
    join_all(IngressRouter::ALL.map(async |router| {
        let world = World::new(&router.key()).await;
        let fixture = fixture_of("ingress").with_extension("").join(format!("{}.yaml", router.key()));
        let checked =
            Checked::run(&world, &fixture, &["--namespace", &world.namespace, "--", "rollweir-plugin-ingress"]).await;
        checked.assert_passed();
        let offers_none = matches!(router, IngressRouter::Traefik | IngressRouter::Ambassador);
        assert_eq!(checked.output.contains("offers none"), offers_none, "{}", checked.output);
    }))
    .await;
}

#[tokio::test]
async fn each_fault_fails_its_clause() {
    tokio::join!(
        assert_breaks("overspend", &[], "reserved-grant", "under a grant of 5 QPS"),
        assert_breaks("permitless", &[], "pooled-grant", "only 0 permits"),
        assert_breaks("linger", &[], "session-end", "it sent PATCH"),
        assert_breaks("deaf", &[], "shutdown", "standard input"),
        assert_breaks("hang", &["--call-timeout", "2"], "apply", "no answer within"),
        assert_breaks("mute", &[], "ping", "did not answer Ping"),
        assert_breaks("wrong-version", &[], "handshake", "protocol version 99"),
        assert_breaks("stale-sequence", &[], "stale-sequence", "an older call overwrote a newer"),
        assert_breaks("late-write", &[], "deadline", "past its deadline"),
    );
}

#[tokio::test]
async fn a_check_that_cannot_run_says_why() {
    let world = World::new("unchecked").await;
    let unserved = "{router: x, config: {}, objects: [{apiVersion: absent.test/v1, kind: Route, metadata: {name: a}}]}";
    for (fixture, program, message) in [
        (world.folder().join("absent.yaml"), TEST_PLUGIN, "cannot use the fixture"),
        (world.write("unserved.yaml", unserved), TEST_PLUGIN, "cannot create Route a: the cluster does not serve it"),
        (test_fixture(&world), "rollweir-plugin-absent", "rollweir-plugin-absent was not found"),
        (test_fixture(&world), "false", "it exited"),
    ] {
        let checked = Checked::run(&world, &fixture, &["--namespace", &world.namespace, "--", program]).await;
        assert!(!checked.passed && checked.output.contains(message), "{}", checked.output);
    }
}
