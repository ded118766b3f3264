//! Each router through a release, an outside edit, a restart and the Rollout's deletion.

use futures::future::join_all;

use super::*;

/// As a GitOps sync with pruning leaves them: the user's objects as they were given, and nothing else.
async fn sync_from_git(world: &World, router: IngressRouter, given: &Value) {
    for object in world.list(router.kind()).await {
        let (address, given) = (format!("{}/{}", router.kind(), name_of(&object)), &given[name_of(&object)]);
        if given.is_null() {
            world.delete(&address).await;
        } else {
            let set = |path: &str, value: &Value| json!({"op": "add", "path": path, "value": value});
            world
                .patch(
                    &address,
                    json!([set("/spec", &given["spec"]), set("/metadata/annotations", &given["annotations"])]),
                )
                .await;
        }
    }
}

async fn live_and_leave(router: IngressRouter) {
    let world = World::new(&router.key()).await;
    let start = || hasty(&world).args(&["--leader-elect=false"]).start();
    let controller = start().await;
    let mut steps = vec![json!({"setWeight": 30}), json!({"pause": {}})];
    if matches!(router, Nginx | Alb | Apisix) {
        steps.insert(1, header_step("testers"));
    }
    let app = with_managed_routes(router.app("app").replicas(1).steps(json!(steps)), &["testers"]);
    let mut objects = app.objects(&world.namespace);
    let rollout = objects.pop().unwrap();
    join_all(objects.into_iter().map(|object| world.create(object))).await;
    let mut given = world.objects_of(router).await;
    world.create(rollout).await;
    world.until_promoted("app").await;
    let at_rest = world.objects_of(router).await;

    update_until_paused(&world, "app", steps.len() as u32 - 1).await;
    world.until_weight_on(router, 30).await;
    let paused = world.objects_of(router).await;
    sync_from_git(&world, router, &given).await;
    eventually("the repair", || async { (world.objects_of(router).await == paused).then_some(()) }).await;

    // Taking over costs nothing, so the abort's own writes are all that follows.
    drop(controller);
    let mut audit = world.audit();
    let _controller = start().await;
    world.patch_spec("app", json!({"revisionHistoryLimit": 5})).await;
    world.until_paused_at("app", steps.len() as u32 - 1).await;
    world.abort("app").await;
    eventually("the abort", || async { (world.objects_of(router).await == at_rest).then_some(()) }).await;
    // A header route goes first, in a write of its own, if the new controller still waits for the selectors to settle.
    let (requests, most) = (plugin_requests(&mut audit), steps.len() - 1);
    // A write that is broken off by the next call is looked up, and may be made again.
    let looks = requests.iter().filter(|request| request.starts_with("get ")).count();
    assert!(looks <= 1 && (1..=most + looks).contains(&(requests.len() - looks)), "{router:?}: {requests:?}");

    world.retry("app").await;
    world.until_weight_on(router, 30).await;
    world.promote_full("app").await;
    world.until_finished("app").await;
    assert_eq!(world.objects_of(router).await, at_rest, "{router:?}");

    world.delete("Rollout/app").await;
    if router == Alb {
        let action = r#"{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"app-stable","ServicePort":"28080","Weight":100}]}}"#;
        given["app"]["annotations"] = json!({"alb.ingress.kubernetes.io/actions.app-stable": action});
    }
    eventually("nothing to be left", || async { (world.objects_of(router).await == given).then_some(()) }).await;
}

#[tokio::test]
async fn every_router_is_repaired_writes_nothing_at_rest_and_leaves_nothing() {
    join_all(IngressRouter::ALL.map(live_and_leave)).await;
}

#[tokio::test]
async fn alb_plays_ping_pong_and_gives_an_experiment_its_share() {
    let world = World::new("alb-ping-pong").await;
    let _controller = hasty(&world).start().await;
    let trial = json!({"experiment": {"templates": [{"name": "trial", "specRef": "canary", "weight": 10}]}});
    let services = json!({"pingService": "app-stable", "pongService": "app-canary"});
    let routing = json!({"alb": {"rootService": "root"}});
    let strategy =
        json!({"pingPong": services, "stableService": null, "canaryService": null, "trafficRouting": routing});
    let mut app = Alb.app("app").replicas(1).steps(json!([{"setWeight": 20}, trial])).strategy(strategy);
    app.companions[2]["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] = json!("root");
    world.deploy(&app).await;
    let until_groups = async |wanted: Value| {
        let holds = |ingress: &Value| {
            let action = ingress["metadata"]["annotations"]["alb.ingress.kubernetes.io/actions.root"].as_str().unwrap();
            let groups = serde_json::from_str::<Value>(action).unwrap()["ForwardConfig"]["TargetGroups"].take();
            let role = |group: &Value| group["ServiceName"].as_str().unwrap().rsplit('-').next().unwrap().to_owned();
            Value::from_iter(items(&groups).iter().map(|group| json!([role(group), group["Weight"]]))) == wanted
        };
        world.until("Ingress/app", &format!("to hold {wanted}"), holds).await;
    };
    world.set_image("app", "app:v2").await;
    until_groups(json!([["canary", 20], ["trial", 10], ["stable", 70]])).await;
    world.promote_full("app").await;
    world.until_finished("app").await;
    until_groups(json!([["stable", 0], ["canary", 100]])).await;
}
