//! The ingress plugin's routers, with another controller taking over before every act.
//!
//! Each story is played twice, so that both controllers play every act. A takeover must change nothing, and each act
//! must leave the same objects whoever played it.

use std::path::PathBuf;

use rollweir_tests::{App, IngressRouter, Value, World, json};
use tokio::time::timeout;

use super::cases::{name_of_case, run_all};
use super::partner::Turns;
use super::stories::REST;

#[tokio::test]
async fn no_takeover_moves_traffic_and_both_controllers_write_the_same() {
    run_all(IngressRouter::ALL.map(|router| router.key().into()).into(), compare).await;
}

async fn compare(world: World, case: PathBuf) {
    let router = IngressRouter::ALL.into_iter().find(|router| router.key() == name_of_case(&case)).unwrap();
    let other = World::in_sandbox(world.sandbox.clone(), &router.key()).await;
    let (first, second) = tokio::join!(play(&world, router, false), play(&other, router, true));
    for (act, (first, second)) in first.iter().zip(&second).enumerate() {
        assert_eq!(first.to_string(), second.to_string(), "after act {act}");
    }
}

fn app(router: IngressRouter) -> App {
    let matches = json!([{"headerName": "x-tester", "headerValue": {"exact": "yes"}}]);
    let header = json!({"setHeaderRoute": {"name": "testers", "match": matches}});
    let (step, routing) = match router {
        IngressRouter::Alb => {
            let sticky = json!({"stickinessConfig": {"enabled": true, "durationSeconds": 60}});
            (header, json!({"alb": sticky, "managedRoutes": [{"name": "testers"}]}))
        }
        IngressRouter::Apisix => (header, json!({"managedRoutes": [{"name": "testers"}]})),
        IngressRouter::Nginx => {
            let more = json!({"additionalIngressAnnotations": {"canary-by-cookie": "beta"}, "canaryIngressAnnotations": {"team": "shop"}});
            (json!({"setWeight": 20}), json!({"nginx": more, "maxTrafficWeight": 1000}))
        }
        _ => (json!({"setWeight": 20}), json!({})),
    };
    let steps = json!([{"setWeight": 20}, step, {"pause": {}}, {"setWeight": 60}, {"pause": {}}]);
    let mut app = router.app("app").replicas(2).steps(steps);
    if router == IngressRouter::Alb {
        // Argo panics on an Ingress with no annotations at all.
        app.companions[2]["metadata"]["annotations"] = json!({"alb.ingress.kubernetes.io/scheme": "internal"});
    }
    app.strategy(json!({"trafficRouting": routing, "abortScaleDownDelaySeconds": 1}))
}

/// Returns the router's objects after each act.
async fn play(world: &World, router: IngressRouter, skips_first_turn: bool) -> Vec<Value> {
    let mut turns = Turns::new(world).await;
    if skips_first_turn {
        turns.skip_turn();
    }
    let mut states: Vec<Value> = Vec::new();
    for (act, weight) in [0, 20, 0, 20, 60, 0].into_iter().enumerate() {
        turns.hand_over().await;
        if let Some(before) = states.last() {
            // An edit that changes nothing shows when the new controller has made a whole pass.
            world.patch_spec("app", json!({"revisionHistoryLimit": 20 + act})).await;
            world.until_rollout("app", "to be looked at", |_| true).await;
            assert_eq!(at_rest(world, router).await.to_string(), before.to_string(), "taking over before act {act}");
        }
        perform(world, router, act).await;
        world.until_weight_on(router, weight).await;
        states.push(at_rest(world, router).await);
    }
    states
}

async fn perform(world: &World, router: IngressRouter, act: usize) {
    match act {
        0 => world.create_app(&app(router)).await,
        1 => world.set_image("app", "app:v2").await,
        2 => world.abort("app").await,
        3 => world.retry("app").await,
        _ => world.promote("app").await,
    }
    match act {
        1 | 3 => world.until_paused_at("app", 2).await,
        2 => world.until_rollout("app", "to lose its canary", |it| it["status"]["replicas"] == 2).await,
        4 => world.until_paused_at("app", 4).await,
        _ => world.until_finished("app").await,
    };
}

async fn at_rest(world: &World, router: IngressRouter) -> Value {
    let mut changes = world.cluster.watch(router.kind());
    let quiet = async { while timeout(REST, changes.recv()).await.is_ok() {} };
    timeout(world.patience, quiet).await.expect("the objects never came to rest");
    let mut objects = world.objects_of(router).await;
    // Argo leaves its canary Mapping without an owner.
    if let Some(mapping) = objects.get_mut("app-canary") {
        mapping["owners"].take();
    }
    objects
}
