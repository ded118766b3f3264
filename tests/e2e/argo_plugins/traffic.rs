//! What a traffic plugin is told, and when.

use rollweir_tests::{World, items, json};

use super::*;

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn a_plugin_of_either_version_gets_the_whole_rollout_and_hears_only_of_changes() {
    let run = async |program: &str| {
        let world = World::new("argo-traffic").await;
        let launcher = controller(&world, &[entry(&world, program, &[])]).env("ROLLWEIR_KUBE_PASSWORD", "");
        let _controller = launcher.env("KUBERNETES_PORT_443_TCP_ADDR", "127.0.0.9").start().await;
        let header = json!({"name": "h", "match": [{"headerName": "x", "headerValue": {"prefix": "y"}}]});
        let request = json!({"method": {"exact": "GET"}, "headers": {"a": {"regex": "b"}}});
        let mirror = json!({"name": "m", "percentage": 40, "match": [request]});
        let container = json!({
            "name": "app", "image": "app:v1", "env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
            "resources": {"limits": {"cpu": "1"}}, "startupProbe": {"httpGet": {"port": "http"}, "periodSeconds": 3},
        });
        let volume = json!({"name": "v", "configMap": {"name": "app", "optional": true}});
        let app = routed("app", json!({"nested": {"list": [1, "é"]}}))
            .steps(json!([{"setWeight": 30}, {"setHeaderRoute": header}, {"setMirrorRoute": mirror}, {"pause": {}}]))
            .strategy(json!({"maxSurge": "50%", "maxUnavailable": 1, "trafficRouting": {"managedRoutes": [{"name": "h"}, {"name": "m"}]}}))
            .spec(json!({"template": {"spec": {"containers": [container], "volumes": [volume]}}}));
        world.deploy(&app).await;
        world.set_image("app", "app:v2").await;
        let paused = world.until_paused_at("app", 3).await;
        until_weight(&world, "app", "30").await;

        let mirrored = called(&world, "SetMirrorRoute").await;
        assert_eq!((&called(&world, "SetHeaderRoute").await["route"], &mirrored["route"]), (&header, &mirror));
        let (status, echoed) = (&paused["status"], &mirrored["rollout"]);
        let mut sent =
            json!({"apiVersion": paused["apiVersion"], "metadata": paused["metadata"], "spec": paused["spec"]});
        sent["status"] = json!({"stableRS": status["stableRS"], "observedGeneration": "2", "currentStepIndex": 2});
        sent["metadata"].as_object_mut().unwrap().remove("resourceVersion");
        assert_eq!(lost(&sent, echoed, program), [""; 0]);
        assert!(echoed["status"]["conditions"][0]["lastUpdateTime"].is_string());
        let hashes = called(&world, "UpdateHash").await;
        assert_eq!((&hashes["stable"], &hashes["canary"]), (&status["stableRS"], &status["currentPodHash"]));
        assert_eq!(status["canary"]["weights"]["verified"], true);

        world.promote("app").await;
        world.until_finished("app").await;
        until_weight(&world, "app", "0").await;
        let mut weights =
            Vec::from_iter(calls(&world, "SetWeight").iter().map(|call| call["weight"].as_u64().unwrap()));
        weights.drain(..weights.iter().position(|weight| *weight > 0).unwrap());
        assert_eq!((weights, calls(&world, "SetHeaderRoute").len()), (vec![30, 100, 0], 1));
        assert_eq!(calls(&world, "RemoveManagedRoutes").len(), 2, "once at the start, and once at the end");

        let environment = called(&world, "InitPlugin").await["environment"].take();
        let variables = Vec::from_iter(items(&environment).iter().filter_map(Value::as_str));
        assert!(variables.contains(&"KUBERNETES_SERVICE_HOST=127.0.0.1"));
        let reveals =
            |it: &&&str| ["KUBERNETES_PORT", "ROLLWEIR_KUBE", "ROLLWEIR_ARGO"].iter().any(|name| it.starts_with(name));
        assert_eq!(variables.iter().find(reveals), None);
    };
    tokio::join!(run(NEW), run(OLD));
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn an_outside_edit_is_repaired_and_an_abort_returns_the_weight() {
    let world = World::new("argo-repair").await;
    let mut plugin = entry(&world, NEW, &[]);
    plugin["repairEvery"] = "2s".into();
    let _controller = controller(&world, &[plugin]).start().await;
    world.deploy(&routed("app", json!({}))).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    world.patch("ConfigMap/app", json!({"data": {"weight": "77"}})).await;
    until_weight(&world, "app", "30").await;
    world.abort("app").await;
    until_weight(&world, "app", "0").await;
    assert_eq!(called(&world, "SetWeight").await["rollout"]["status"]["abort"], true);
}
