//! What the controller does to live pods: evicting them for a restart, and relabelling them.

use rollweir_tests::{App, Value, World, condition, eventually, json, name_of};

use super::hasty_controller;

#[tokio::test]
async fn a_restart_waits_for_a_disruption_budget_and_then_replaces_every_pod() {
    let world = World::new("restart").await;
    let controller = hasty_controller(&world).await;
    world.deploy(&App::plain("app").replicas(3)).await;
    let budget = json!({"selector": {"matchLabels": {"app": "app"}}, "minAvailable": 3});
    let kind = "PodDisruptionBudget";
    world.create(json!({"apiVersion": "policy/v1", "kind": kind, "metadata": {"name": "app"}, "spec": budget})).await;
    world.until("PodDisruptionBudget/app", "to count the pods", |it| it["status"]["currentHealthy"] == 3).await;
    let old = world.list("Pod").await;
    let is_old = |pod: &Value| old.iter().any(|old| name_of(old) == name_of(pod));

    let restart_at = world.restart("app").await;
    controller.until_logged("disruption budget").await;
    let pods = world.list("Pod").await;
    assert!(pods.len() == 3 && pods.iter().all(|pod| is_old(pod) && pod["metadata"]["deletionTimestamp"].is_null()));

    world.patch("PodDisruptionBudget/app", json!({"spec": {"minAvailable": 2}})).await;
    world.until_rollout("app", "to be restarted", |it| it["status"]["restartedAt"] == *restart_at).await;
    world.until_list("Pod", "three new ones", |pods| pods.len() == 3 && !pods.iter().any(|pod| is_old(pod))).await;
}

#[tokio::test]
async fn live_pods_are_relabelled_in_place_and_only_when_wrong() {
    let world = World::new("relabel").await;
    let _controller = hasty_controller(&world).await;
    let role = |role: &str| json!({"labels": {"role": role}, "annotations": {"role": role}});
    let roles = json!({"canaryMetadata": role("canary"), "stableMetadata": role("stable")});
    world.deploy(&App::plain("app").replicas(4).steps(json!([{"setWeight": 50}, {"pause": {}}])).strategy(roles)).await;
    world.set_image("app", "app:v2").await;
    world.until_paused_at("app", 1).await;
    let canaries = world.until_list("Pod?labelSelector=role=canary", "two", |pods| pods.len() == 2).await;

    let mut audit = world.audit();
    world.promote("app").await;
    world.until_finished("app").await;
    let all_stable = |pods: &[&Value]| {
        let is_stable =
            |pod: &&Value| ["labels", "annotations"].iter().all(|it| pod["metadata"][it]["role"] == "stable");
        pods.len() == 4 && pods.iter().all(is_stable)
    };
    let pods = world.until_list("Pod", "four stable ones", all_stable).await;
    assert!(canaries.iter().all(|canary| pods.iter().any(|pod| name_of(pod) == name_of(canary))));

    let patches = audit.requests().unwrap().into_iter().filter(|it| it.verb == "patch" && it.resource == "pods");
    let patched: Vec<String> = patches.map(|patch| patch.name).collect();
    assert!(canaries.iter().all(|canary| patched.iter().any(|name| name == name_of(canary))), "{patched:?}");
    assert!(patched.iter().all(|name| patched.iter().filter(|other| *other == name).count() == 1), "{patched:?}");
    assert!(patched.iter().all(|name| pods.iter().any(|pod| name_of(pod) == name)), "{patched:?}");
}

/// Has admission refuse every change to one pod, and returns the address of what does so.
async fn freeze(world: &World, pod: &str) -> String {
    let metadata = json!({"name": world.namespace});
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["pods"]});
    let namespace = json!({"matchLabels": {"kubernetes.io/metadata.name": world.namespace}});
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": namespace},
        "validations": [{"expression": format!("object.metadata.name != '{pod}'"), "message": "this pod is frozen"}],
    });
    world.create(json!({"kind": "ValidatingAdmissionPolicy", "metadata": metadata, "spec": policy})).await;
    let binding = json!({"policyName": world.namespace, "validationActions": ["Deny"]});
    world.create(json!({"kind": "ValidatingAdmissionPolicyBinding", "metadata": metadata, "spec": binding})).await;
    let (address, change) = (format!("Pod/{pod}?dryRun=All"), json!({"metadata": {"labels": {"probe": "yes"}}}));
    eventually("the policy to be in force", || async { world.cluster.patch(&address, &change).await.err() }).await;
    format!("ValidatingAdmissionPolicy/{}", world.namespace)
}

#[tokio::test]
async fn a_pod_that_cannot_be_relabelled_is_named_and_stops_no_other() {
    let world = World::new("relabel-refused").await;
    let _controller = world.controller().args(&["--ephemeral-metadata-threads=1"]).start().await;
    world.deploy(&App::plain("app").replicas(4)).await;
    // The first by name is the first to be tried.
    let frozen = name_of(&world.list("Pod").await[0]).to_owned();
    let policy = freeze(&world, &frozen).await;

    world.patch_spec("app", json!({"strategy": {"canary": {"stableMetadata": {"labels": {"role": "stable"}}}}})).await;
    world.until_list("Pod?labelSelector=role=stable", "the other three", |pods| pods.len() == 3).await;
    let waiting = world.until_rollout("app", "to wait", |it| condition(it, "Waiting")["reason"] == "WriteFailed").await;
    let message = condition(&waiting, "Waiting")["message"].as_str().unwrap();
    assert!(message.contains(&frozen) && message.contains("this pod is frozen"), "{message}");

    world.delete(&policy).await;
    world.until_list("Pod?labelSelector=role=stable", "all four", |pods| pods.len() == 4).await;
    world.until_rollout("app", "to wait no more", |it| condition(it, "Waiting").is_null()).await;
}
