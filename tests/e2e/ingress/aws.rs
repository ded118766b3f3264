//! `--aws-verify-target-group`.

use futures::future::join_all;

use super::moto::Moto;
use super::*;

async fn bind(world: &World, service: &str, group: &str) {
    let spec =
        json!({"targetGroupARN": group, "targetType": "ip", "serviceRef": {"name": service, "port": SERVICE_PORT}});
    world.create(json!({"kind": "TargetGroupBinding", "metadata": {"name": service}, "spec": spec})).await;
}

/// Gives an app's Ingress the load balancer. Returns its canary and stable groups, and the rule that splits them.
async fn provision(world: &World, moto: &Moto, app: &str) -> ([String; 2], String) {
    let group = async |role: &str| {
        moto.target_group(&format!("{app}-{role}"), &format!("{}/{app}-{app}-{role}:{SERVICE_PORT}", world.namespace))
            .await
    };
    let groups = [group("canary").await, group("stable").await];
    let rule = moto.split(None, &groups, 0).await;
    let status = json!({"status": {"loadBalancer": {"ingress": [{"hostname": moto.hostname}]}}});
    world.patch(&format!("Ingress/{app}/status"), status).await;
    (groups, rule)
}

async fn create_template(world: &World, name: &str) {
    let metric = json!({"name": "m", "successCondition": "true", "provider": {"web": {"url": format!("{}/?v=1", world.sandbox.echo_url())}}});
    let spec = json!({"args": [{"name": "group", "value": "none"}], "metrics": [metric]});
    world.create(json!({"kind": "AnalysisTemplate", "metadata": {"name": name}, "spec": spec})).await;
}

#[tokio::test]
#[ignore = "needs moto, and so Python"]
async fn a_canary_waits_for_aws_at_each_weight_and_for_its_targets_but_an_abort_does_not() {
    let world = World::new("aws-canary").await;
    let moto = Moto::start(&world).await;
    let controller = moto.controller(&world).start().await;
    create_template(&world, "check").await;
    let argument =
        json!({"name": "group", "valueFrom": {"fieldRef": {"fieldPath": "status.alb.canaryTargetGroup.fullName"}}});
    let analysis = json!({"analysis": {"templates": [{"templateName": "check"}], "args": [argument]}});
    world.deploy(&Alb.app("app").replicas(2).steps(json!([{"setWeight": 20}, analysis, {"pause": {}}]))).await;
    let (groups, rule) = provision(&world, &moto, "app").await;
    bind(&world, "app-stable", &groups[1]).await;
    moto.register(&world, &groups[1]).await;

    world.set_image("app", "app:v2").await;
    let held =
        until_waiting_for(&world, "app", "the load balancer edge has yet to give app-canary the weight 20").await;
    assert_eq!(held["status"]["currentStepIndex"], 0);
    moto.split(Some(&rule), &groups, 20).await;
    let status = world.until_paused_at("app", 2).await["status"].take();
    let full_name = groups[0].split_once('/').unwrap().1;
    assert_eq!(
        status["alb"]["canaryTargetGroup"],
        json!({"name": "app-canary", "arn": groups[0], "fullName": full_name})
    );
    assert_eq!([&status["albs"][0]["ingress"], &status["albs"][0]["loadBalancer"]["name"]], ["app", "edge"]);
    assert_eq!(status["canary"]["weights"]["verified"], true);
    assert_eq!(world.list("AnalysisRun").await[0]["spec"]["args"][0]["value"], full_name);

    world.promote("app").await;
    world.until_weight_on(Alb, 100).await;
    moto.split(Some(&rule), &groups, 100).await;
    until_waiting_for(&world, "app", "has yet to register the new pods of app-stable").await;
    assert_eq!(
        Alb.canary_weight(&[&world.get("Ingress/app").await]),
        100,
        "stable gets nothing before it has its pods"
    );
    moto.register(&world, &groups[1]).await;
    world.until_weight_on(Alb, 0).await;
    moto.split(Some(&rule), &groups, 0).await;
    world.until_finished("app").await;

    world.set_image("app", "app:v3").await;
    world.until_weight_on(Alb, 20).await;
    drop(moto);
    until_waiting_for(&world, "app", "AWS's Describe").await;
    world.patch_spec("app", json!({"strategy": {"canary": {"abortScaleDownDelaySeconds": 1}}})).await;
    world.abort("app").await;
    world.until_weight_on(Alb, 0).await;
    world.until_list("Pod", "only the stable pods", |pods| pods.len() == 2).await;
    assert!(!controller.log().contains("secret-session-token"));
}

#[tokio::test]
#[ignore = "needs moto, and so Python"]
async fn blue_green_waits_for_its_targets_before_its_analysis_and_needs_no_ingress() {
    let world = World::new("aws-blue-green").await;
    let (moto, mut audit) = (Moto::start(&world).await, world.audit());
    let _controller = moto.controller(&world).start().await;
    create_template(&world, "check").await;
    let app = App::blue_green("app")
        .replicas(2)
        .strategy(json!({"postPromotionAnalysis": {"templates": [{"templateName": "check"}]}}));
    let inside = App::blue_green("inside").replicas(1);
    tokio::join!(world.deploy(&app), world.deploy(&inside));
    let group = moto.target_group("active", "any").await;
    bind(&world, "app-active", &group).await;
    moto.register(&world, &group).await;

    tokio::join!(world.set_image("app", "app:v2"), world.set_image("inside", "app:v2"));
    world.until_finished("inside").await;
    let status =
        until_waiting_for(&world, "app", "has yet to register the new pods of app-active").await["status"].take();
    assert!(
        status["blueGreen"]["activeSelector"] == status["currentPodHash"]
            && status["stableRS"] != status["currentPodHash"]
    );
    assert!(world.list("AnalysisRun").await.is_empty());
    moto.register(&world, &group).await;
    world.until_finished("app").await;
    assert_eq!(world.list("AnalysisRun").await.len(), 1);
    assert!(audit.requests().or_fail().iter().all(|request| request.resource != "ingresses"));
}

#[tokio::test]
#[ignore = "needs moto, and so Python"]
async fn rollouts_on_one_load_balancer_share_their_reads() {
    let world = World::new("aws-shared").await;
    let moto = Moto::start(&world).await;
    let names = Vec::from_iter((0..12).map(|index| format!("app{index}")));
    for name in &names {
        world.create_app(&Alb.app(name).replicas(0)).await;
        provision(&world, &moto, name).await;
    }
    let _controller = moto.controller(&world).start().await;
    join_all(
        names.iter().map(|name| world.until_rollout(name, "to have status.alb", |it| it["status"]["alb"].is_object())),
    )
    .await;
    // Their 24 groups take two requests, since AWS names no more than 20 at once.
    assert_eq!(moto.count("DescribeTags"), 2);
    // A read that fails or is broken off is made again.
    assert!((1..=2).contains(&moto.count("DescribeLoadBalancers")));
}
