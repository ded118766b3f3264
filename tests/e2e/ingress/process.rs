//! When the plugin runs, what it watches, and what it is told.

use std::collections::BTreeSet;

use rollweir_sandbox::children_of;

use super::*;

const PLUGIN: &str = "rollweir-plugin-ingress";

fn resources_asked_for(audit: &mut AuditLog) -> BTreeSet<String> {
    audit.requests().or_fail().into_iter().filter(|it| it.process == PLUGIN).map(|it| it.resource).collect()
}

#[tokio::test]
async fn it_starts_with_the_first_rollout_that_needs_it_and_watches_only_what_is_named() {
    let world = World::new("on-demand").await;
    let mut audit = world.audit();
    let controller = hasty(&world).args(&["--traffic-split-api-version", "v1alpha2"]).start().await;
    world.deploy(&App::gateway("other").unserved().replicas(1)).await;
    assert!(children_of(controller.pid()).len() <= 2 && !controller.get("/v1/budget").await.contains("ingress"));
    assert!(resources_asked_for(&mut audit).is_empty());

    world.deploy(&Smi.app("app").replicas(1).steps(pause_at(30))).await;
    assert_eq!(Vec::from_iter(resources_asked_for(&mut audit)), ["trafficsplits"]);
    assert!(audit.requests().or_fail().iter().all(|it| it.process != PLUGIN || it.uri.contains("/v1alpha2/")));
    assert!(controller.get("/metrics").await.contains(r#"rollweir_plugin_up{plugin="ingress"} 1"#));

    // One Rollout behind two routers of the one process, which dies on the way.
    let mut both = Traefik.app("app");
    world.create(both.companions.remove(2)).await;
    world.patch_spec("app", json!({"strategy": both.rollout["spec"]["strategy"]})).await;
    controller.signal_plugin(PLUGIN, Signal::SIGKILL).await;
    update_until_paused(&world, "app", 1).await;
    tokio::join!(world.until_weight_on(Smi, 30), world.until_weight_on(Traefik, 30));
    assert_eq!(Vec::from_iter(resources_asked_for(&mut audit)), ["traefikservices", "trafficsplits"]);
    assert_eq!(world.get("TrafficSplit/app").await["spec"]["backends"][0]["weight"], json!(30));
}

#[tokio::test]
async fn a_config_with_its_own_plugins_has_it_only_once_it_is_listed() {
    let world = World::new("own-plugins").await;
    let _controller = world.controller().config("plugins: []").start().await;
    world.create_app(&Nginx.app("app").replicas(1)).await;
    let message = world.until_phase("app", "Degraded").await["status"]["message"].to_string();
    assert!(message.contains("no plugin is configured for the router nginx"), "{message}");

    world.write(
        "config.yaml",
        &format!("plugins: [{{name: ingress, command: [{PLUGIN}], routers: [nginx], onDemand: true}}]"),
    );
    world.until_promoted("app").await;
    world.get("Ingress/app-app-canary").await;
}

#[tokio::test]
async fn a_wrong_flag_and_a_missing_right_are_named_in_the_status() {
    let world = World::new("no-right").await;
    let identity = world.sandbox.service_account(&world.namespace, "narrow").await.or_fail();
    let all_of = |groups: &[&str]| json!({"apiGroups": groups, "resources": ["*"], "verbs": ["*"]});
    let base = all_of(&["", "apps", "argoproj.io", "batch", "coordination.k8s.io"]);
    let metadata = json!({"name": "narrow"});
    world.create(json!({"kind": "Role", "metadata": metadata, "rules": [base]})).await;
    let (role, account) =
        (json!({"kind": "Role", "name": "narrow"}), json!({"kind": "ServiceAccount", "name": "narrow"}));
    world.create(json!({"kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": [account]})).await;
    let _controller =
        hasty(&world).kubeconfig(&identity.kubeconfig).args(&["--traefik-api-group=acme.test"]).start().await;
    world.create_app(&Nginx.app("app").replicas(1)).await;
    world.create_app(&Traefik.app("other").replicas(1)).await;
    until_waiting_for(&world, "other", "--traefik-api-group is acme.test").await;
    until_waiting_for(&world, "app", r#"cannot list resource "ingresses""#).await;

    let reading =
        json!({"apiGroups": ["networking.k8s.io"], "resources": ["ingresses"], "verbs": ["get", "list", "watch"]});
    world.patch("Role/narrow", json!({"rules": [base, reading]})).await;
    until_waiting_for(&world, "app", r#"cannot create resource "ingresses""#).await;
    world.patch("Role/narrow", json!({"rules": [base, all_of(&["networking.k8s.io"])]})).await;
    world.until_promoted("app").await;
}
