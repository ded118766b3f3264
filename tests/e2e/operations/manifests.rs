//! The Helm chart and the Kustomize bases: rendered, applied, and run under their own ServiceAccount.

use std::collections::BTreeSet;
use std::process::Command;

use futures::future::join_all;
use rollweir_sandbox::boot::Tool;
use rollweir_tests::{App, IngressRouter, OrFail, Value, World, binary, from_yaml, items, json, name_of};

use super::pod::Pod;
use super::shell::HELM_4;
use super::{deploy_path, output_of};

const KUSTOMIZE: Tool = Tool::new("kustomize", "kustomize", "5.8.1");
const SHAPES: [&str; 4] = ["cluster-wide", "cluster-wide-sidecars", "namespaced", "namespaced-sidecars"];
/// The shape that is given the rights of the ingress plugin's routers.
const WITH_ROUTERS: &str = "namespaced-sidecars";
const INSTANCE_LABEL: &str = "argo-rollouts.argoproj.io/controller-instance-id";

fn routers_of(shape: &str) -> &'static [IngressRouter] {
    if shape == WITH_ROUTERS { &IngressRouter::ALL } else { &[] }
}

/// The sandbox is shared, so each installation takes its namespace's name as its own and as its instance id.
async fn helm(shape: &str, namespace: &str) -> Vec<Value> {
    let mut values = format!(
        "namespaced={},sidecars={},instanceId={namespace},plugins.istio.budget.maxQps=20.5",
        shape.starts_with("namespaced"),
        shape.ends_with("sidecars"),
    );
    values.extend(routers_of(shape).iter().map(|router| format!(",routers.{}=true", router.key())));
    let mut helm = Command::new(HELM_4.pinned().await.or_fail());
    helm.args(["template", namespace]).arg(deploy_path("helm/rollweir"));
    from_yaml(&output_of(helm.args(["--namespace", namespace, "--set", &values])))
}

async fn kustomize(shape: &str, namespace: &str) -> Vec<Value> {
    let edit = |kind: &str, name: &str, op: &str, path: &str, value: String| {
        let patch = json!([{"op": op, "path": path, "value": value}]);
        json!({"target": {"kind": kind, "name": name}, "patch": patch.to_string()})
    };
    let overlay = json!({
        "resources": [format!("kustomize/{shape}")],
        "components": Vec::from_iter(routers_of(shape).iter().map(|it| format!("kustomize/components/routers/{}", it.key()))),
        "namespace": namespace,
        "namePrefix": format!("{namespace}-"),
        "patches": [
            edit("Deployment", "rollweir", "add", "/spec/template/spec/containers/0/args/-", format!("--instance-id={namespace}")),
            edit("Role", "rollweir-leader", "replace", "/rules/1/resourceNames/0", format!("argo-rollouts-controller-lock-{namespace}")),
            edit("Role", "rollweir-leader", "replace", "/rules/2/resourceNames/0", format!("rollweir-releases-{namespace}")),
        ],
    });
    let folder = tempfile::tempdir().or_fail();
    std::os::unix::fs::symlink(deploy_path("kustomize"), folder.path().join("kustomize")).or_fail();
    std::fs::write(folder.path().join("kustomization.yaml"), overlay.to_string()).or_fail();
    from_yaml(&output_of(Command::new(KUSTOMIZE.locate().await.or_fail()).arg("build").arg(folder.path())))
}

fn pod_spec(objects: &[Value]) -> &Value {
    &objects.iter().find(|object| object["kind"] == "Deployment").unwrap()["spec"]["template"]["spec"]
}

/// Its pods must be admitted under the strictest Pod Security level.
async fn apply(world: &World, objects: &[Value]) {
    let namespace = format!("Namespace/{}", world.namespace);
    let enforce = |level: Value| json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": level}}});
    world.patch(&namespace, enforce("restricted".into())).await;
    for object in objects {
        world.create(object.clone()).await;
    }
    world.until_list("Pod", "the controller's two", |pods| pods.len() == 2).await;
    world.patch(&namespace, enforce(Value::Null)).await;
}

const ANALYSIS: &str = "
kind: Secret
metadata: {name: key}
stringData: {key: open}
---
kind: AnalysisTemplate
metadata: {name: check}
spec:
  args: [{name: key, valueFrom: {secretKeyRef: {name: key, key: key}}}]
  metrics:
    - name: job
      provider: {job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: job}]}}}}}
";

/// Between them they write every kind that an update may write.
fn apps() -> [App; 2] {
    let analysis = json!({"analysis": {"templates": [{"templateName": "check"}]}});
    let trial =
        json!({"experiment": {"duration": "1s", "templates": [{"name": "a", "specRef": "canary", "service": {}}]}});
    let relabelled = json!({"canaryMetadata": {"labels": {"role": "canary"}}});
    [
        App::gateway("web").unserved().steps(json!([{"setWeight": 50}, analysis])).strategy(relabelled),
        App::istio_subset("api").steps(json!([{"setWeight": 50}, trial])),
    ]
}

/// Needs the rights to scale a Deployment and to evict a pod.
async fn take_over_and_restart(world: &World, metadata: Value) {
    let app = App::plain("old").replicas(1).metadata(metadata);
    let spec = json!({"selector": app.rollout["spec"]["selector"], "template": app.rollout["spec"]["template"]});
    world.create(json!({"kind": "Deployment", "metadata": {"name": "old"}, "spec": spec})).await;
    let source = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "old", "scaleDown": "onsuccess"});
    world.deploy(&app.spec(json!({"template": null, "workloadRef": source}))).await;
    world.until("Deployment/old", "to give up its pod", |it| it["spec"]["replicas"] == 0).await;
    let restart_at = world.restart("old").await;
    world.until_rollout("old", "to be restarted", |it| it["status"]["restartedAt"] == *restart_at).await;
}

async fn install_and_release(world: World, shape: &str, objects: Vec<Value>, containers: usize) {
    apply(&world, &objects).await;
    assert_eq!(items(&pod_spec(&objects)["containers"]).len(), containers, "{shape}");
    let pod = Pod::run(&world, pod_spec(&objects)).await;
    let mut audit = world.sandbox.audit_log(&pod.identity.user).or_fail();

    let instance = json!({"labels": {INSTANCE_LABEL: world.namespace}});
    for mut object in from_yaml(ANALYSIS) {
        object["metadata"]["labels"] = instance["labels"].clone();
        world.create(object).await;
    }
    let routed = routers_of(shape).iter().map(|router| router.app(&router.key()).steps(json!([{"setWeight": 50}])));
    join_all(apps().into_iter().chain(routed).map(async |app| {
        let name = app.name.clone();
        world.deploy(&app.replicas(1).metadata(instance.clone())).await;
        world.set_image(&name, "app:v2").await;
        world.until_promoted(&name).await;
    }))
    .await;
    take_over_and_restart(&world, instance).await;

    let requests = audit.requests().or_fail();
    let refused: Vec<_> = requests.iter().filter(|request| request.code == Some(403)).collect();
    assert!(refused.is_empty(), "{shape}: {refused:#?}");
    for object in objects.iter().filter(|object| object["metadata"]["namespace"].is_null()) {
        assert!(shape.starts_with("cluster-wide"), "{object}");
        world.delete(&format!("{}/{}", object["kind"].as_str().unwrap(), name_of(object))).await;
    }
}

#[tokio::test]
async fn every_shape_of_the_chart_completes_a_canary() {
    join_all(SHAPES.map(async |shape| {
        let world = World::new("helm").await;
        let objects = helm(shape, &world.namespace).await;
        let containers = if shape.ends_with("sidecars") { 3 } else { 1 } + usize::from(shape == WITH_ROUTERS);
        install_and_release(world, shape, objects, containers).await;
    }))
    .await;
}

#[tokio::test]
async fn every_kustomize_base_completes_a_canary() {
    join_all(SHAPES.map(async |shape| {
        let world = World::new("kustomize").await;
        let objects = kustomize(shape, &world.namespace).await;
        install_and_release(world, shape, objects, if shape.ends_with("sidecars") { 3 } else { 1 }).await;
    }))
    .await;
}

#[tokio::test]
async fn the_chart_and_the_bases_grant_the_same_rights() {
    let rights = |objects: Vec<Value>| -> BTreeSet<String> {
        let of_role =
            |role: &Value| items(&role["rules"]).iter().map(|rule| format!("{} {rule}", role["kind"])).collect();
        objects.iter().flat_map::<Vec<_>, _>(of_role).collect()
    };
    for shape in ["cluster-wide", "namespaced", WITH_ROUTERS] {
        assert_eq!(rights(helm(shape, "x").await), rights(kustomize(shape, "x").await), "{shape}");
    }
}

#[test]
fn the_chart_ships_this_versions_crds() {
    let shipped = std::fs::read_to_string(deploy_path("helm/rollweir/files/crds.yaml")).or_fail();
    let current = output_of(Command::new(binary("rollweir")).arg("crds"));
    assert!(shipped == current, "run: target/debug/rollweir crds > deploy/helm/rollweir/files/crds.yaml");
}
