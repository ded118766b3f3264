//! A plugin whose CRDs are absent, and then served at an older version.

use super::*;

const DEFINITION: &str = "CustomResourceDefinition/virtualservices.networking.istio.io";

#[tokio::test]
async fn a_plugin_idles_until_its_crd_appears_and_uses_the_version_served() {
    let world = World::isolated("discovery").await;
    let mut definition = world.get(DEFINITION).await;
    world.delete(DEFINITION).await;
    world.until_gone(DEFINITION).await;
    let mut audit = world.audit();
    let _controller = hasty(&world).start().await;
    let mut app = App::istio_host("app").replicas(2).steps(pause_at(50));
    let service = app.companions.pop().unwrap();
    world.create_app(&app).await;

    // The controller has asked several times by now.
    until_waiting_for(&world, "app", "the cluster has no CRD virtualservices.networking.istio.io").await;
    let mut sent = audit.requests().or_fail();
    sent.retain(|request| request.uri.contains("virtualservices"));
    let sent = Vec::from_iter(sent.iter().map(|request| format!("{} {}", request.verb, request.resource)));
    let tries = ["list virtualservices"; 3];
    assert_eq!(sent, [&tries[..], &["list customresourcedefinitions", "watch customresourcedefinitions"]].concat());

    let versions = definition["spec"]["versions"].as_array_mut().unwrap();
    versions.retain(|version| version["name"] == "v1alpha3");
    versions[0]["storage"] = json!(true);
    let metadata = json!({"name": definition["metadata"]["name"]});
    world.create(json!({"kind": "CustomResourceDefinition", "metadata": metadata, "spec": definition["spec"]})).await;
    eventually("VirtualServices to be served", || async { world.cluster.create(&service).await.ok() }).await;
    world.until_promoted("app").await;
    update_until_paused(&world, "app", 1).await;
    assert_eq!(canary_weight(&world.get("VirtualService/app").await), 50);
}
