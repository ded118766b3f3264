//! Rollouts that take their pod template from another object.

use rollweir_tests::{App, Value, World, condition, json};

use super::{hasty_controller, until_sizes};

fn source(kind: &str, replicas: u32) -> Value {
    let spec = &App::plain("app").rollout["spec"];
    let spec = json!({"replicas": replicas, "selector": spec["selector"], "template": spec["template"]});
    json!({"kind": kind, "metadata": {"name": "source"}, "spec": spec})
}

fn referring(api_version: &str, kind: &str, scale_down: &str) -> App {
    let reference = json!({"apiVersion": api_version, "kind": kind, "name": "source", "scaleDown": scale_down});
    App::plain("app").replicas(2).spec(json!({"template": null, "workloadRef": reference}))
}

fn new_image(template_path: &str) -> Value {
    json!([{"op": "replace", "path": format!("{template_path}/spec/containers/0/image"), "value": "app:v2"}])
}

async fn until_updated(world: &World) -> Value {
    let is_v2 = |set: &&Value| super::image_of(set) == "app:v2" && set["metadata"]["labels"][super::HASH].is_string();
    world.until_list("ReplicaSet", "a second revision", |sets| sets.iter().any(is_v2)).await;
    let is_second = |it: &Value| it["status"]["workloadObservedGeneration"] == "2";
    world.until_rollout("app", "to observe its workload", is_second).await;
    world.until_finished("app").await
}

#[tokio::test]
async fn a_rollout_takes_its_template_and_then_its_pods_from_a_deployment() {
    let world = World::new("workload-ref").await;
    let _controller = hasty_controller(&world).await;
    world.create(source("Deployment", 2)).await;
    world.deploy(&referring("apps/v1", "Deployment", "onsuccess").spec(json!({"selector": null}))).await;
    world.until("Deployment/source", "to give up its pods", |it| it["spec"]["replicas"] == 0).await;

    world.patch("Deployment/source", new_image("/spec/template")).await;
    until_sizes(&world, &[("app:v2", 2)]).await;
    assert_eq!(world.until_finished("app").await["spec"]["template"], Value::Null);
}

#[tokio::test]
async fn a_deployment_gives_up_its_pods_progressively_as_the_rollout_gains_its_own() {
    let world = World::new("workload-progressive").await;
    let _controller = hasty_controller(&world).await;
    world.create(source("Deployment", 4)).await;
    world.until("Deployment/source", "to have its pods", |it| it["status"]["availableReplicas"] == 4).await;
    // Admission goes by the quota's status, which no controller of the sandbox keeps. Here it has room for one pod.
    let hard = json!({"pods": "5"});
    let quota =
        json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "room"}, "spec": {"hard": hard}});
    world.create(quota).await;
    world.patch("ResourceQuota/room/status", json!({"status": {"hard": hard, "used": {"pods": "4"}}})).await;

    world.create_app(&referring("apps/v1", "Deployment", "progressively").replicas(4)).await;
    world.until("Deployment/source", "to give up one pod", |it| it["spec"]["replicas"] == 3).await;
    world.delete("ResourceQuota/room").await;
    world.until("Deployment/source", "to give up the rest", |it| it["spec"]["replicas"] == 0).await;
    assert_eq!(world.until_finished("app").await["status"]["availableReplicas"], 4);
}

#[tokio::test]
async fn a_deployment_keeps_its_pods_when_told_never_to_scale_down() {
    let world = World::new("workload-never").await;
    let _controller = hasty_controller(&world).await;
    world.create(source("Deployment", 1)).await;
    world.deploy(&referring("apps/v1", "Deployment", "never")).await;
    world.patch("Deployment/source", new_image("/spec/template")).await;
    until_updated(&world).await;
    assert_eq!(world.get("Deployment/source").await["spec"]["replicas"], 1);
}

#[tokio::test]
async fn a_replica_set_or_a_pod_template_can_be_the_source() {
    let template = App::plain("app").rollout["spec"]["template"].take();
    let pod_template =
        json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "source"}, "template": template});
    for (api_version, object, template_path) in
        [("apps/v1", source("ReplicaSet", 0), "/spec/template"), ("v1", pod_template, "/template")]
    {
        let world = World::new("workload-kinds").await;
        let _controller = hasty_controller(&world).await;
        let kind = world.create(object).await["kind"].as_str().unwrap().to_owned();
        world.deploy(&referring(api_version, &kind, "never")).await;
        world.patch(&format!("{kind}/source"), new_image(template_path)).await;
        until_updated(&world).await;
        until_sizes(&world, &[("app:v2", 2)]).await;
    }
}

#[tokio::test]
async fn a_workload_that_may_not_be_listed_is_named_and_holds_up_no_other_rollout() {
    let world = World::new("workload-forbidden").await;
    let identity = world.sandbox.service_account(&world.namespace, "limited").await.unwrap();
    let groups = ["", "argoproj.io", "coordination.k8s.io", "gateway.networking.k8s.io", "networking.istio.io"];
    let rules = |of_apps: &[&str]| {
        json!([
            {"apiGroups": groups, "resources": ["*"], "verbs": ["*"]},
            {"apiGroups": ["apps"], "resources": of_apps, "verbs": ["*"]},
        ])
    };
    let metadata = json!({"name": "limited"});
    world.create(json!({"kind": "Role", "metadata": metadata, "rules": rules(&["replicasets"])})).await;
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "limited"});
    let subjects = json!([{"kind": "ServiceAccount", "name": "limited", "namespace": world.namespace}]);
    world.create(json!({"kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects})).await;
    world.create(source("Deployment", 0)).await;
    world.create_app(&referring("apps/v1", "Deployment", "never")).await;
    let _controller = world.controller().kubeconfig(&identity.kubeconfig).start().await;

    let held = world.until("Rollout/app", "to wait", |it| condition(it, "Waiting")["reason"] == "ReadFailed").await;
    assert!(condition(&held, "Waiting")["message"].as_str().unwrap().starts_with("cannot watch deployments"));
    assert_eq!(held["status"]["observedGeneration"], Value::Null);
    world.deploy(&App::plain("other").replicas(1)).await;

    world.patch("Role/limited", json!({"rules": rules(&["replicasets", "deployments"])})).await;
    assert_eq!(condition(&world.until_finished("app").await, "Waiting"), &Value::Null);
}
