//! Objects that are applied together arrive in any order, and none of that is a verdict.

use rollweir_tests::{App, OrFail, Value, World, condition, is_promoted, json, name_of};

use super::{hasty, until_condition};

#[tokio::test]
async fn a_rollout_that_comes_before_all_that_it_names_is_never_degraded() {
    let world = World::new("together").await;
    let _controller = hasty(&world).start().await;
    let metric = json!({"name": "m", "provider": {"web": {"url": world.sandbox.echo_url()}}});
    let template = json!({"kind": "AnalysisTemplate", "metadata": {"name": "check"}, "spec": {"metrics": [metric]}});
    let mut analysed = App::plain("analysed").steps(json!([{"analysis": {"templates": [{"templateName": "check"}]}}]));
    analysed.companions.push(template);
    let mut referring = App::plain("referring");
    let pods =
        json!({"kind": "PodTemplate", "metadata": {"name": "pods"}, "template": referring.rollout["spec"]["template"]});
    referring.companions.push(pods);
    let reference =
        json!({"template": null, "workloadRef": {"apiVersion": "v1", "kind": "PodTemplate", "name": "pods"}});
    let apps = [App::blue_green("services"), App::istio_subset("routed"), analysed, referring.spec(reference)];

    let count = apps.len();
    let watch = world.until_list("Rollout", "all to be promoted", |all| {
        let degraded = all.iter().find(|it| it["status"]["phase"] == "Degraded");
        assert_eq!(degraded.map(|it| (name_of(it), &it["status"]["message"])), None);
        all.len() == count && all.iter().all(|it| is_promoted(it))
    });
    let apply = async {
        for object in apps.iter().flat_map(|app| app.clone().replicas(1).objects(&world.namespace).into_iter().rev()) {
            world.create(object).await;
        }
    };
    tokio::join!(watch, apply);
}

#[tokio::test]
async fn the_server_is_asked_before_a_service_is_called_missing_and_not_again_after_a_restart() {
    let world = World::new("absent").await;
    let mut audit = world.audit();
    let first = hasty(&world).args(&["--leader-elect=false"]).start().await;
    world.create_app(&App::plain("app").replicas(1).strategy(json!({"stableService": "absent"}))).await;
    until_condition(&world, "app", "InvalidSpec", "not found").await;
    drop(first);

    let _controller = hasty(&world).start().await;
    super::until_silent(world.audit()).await;
    let requests = audit.requests().or_fail();
    let asked: Vec<_> = requests.iter().filter(|it| it.name == "absent" || it.resource == "rollouts/status").collect();
    assert_eq!(asked.iter().map(|it| it.verb.as_str()).collect::<Vec<_>>(), ["get", "patch"]);
    assert_ne!(condition(&world.get("Rollout/app").await, "InvalidSpec"), &Value::Null);
}
