//! The bound over whole fleets: under a backlog, under 429s and at rest. And the checker can fail.

use std::time::Duration;

use rollweir_tests::{App, Bound, OrFail, Request, World, binary, condition, eventually, json};

use super::fleet::Fleet;
use super::{AMPLE, Audit, GATEWAY_API, ISTIO, config, stop};

const TOTAL: Bound = Bound { qps: 20.0, burst: 40.0 };

#[tokio::test]
async fn sixty_rollouts_finish_within_the_bound_and_then_fall_silent() {
    let mut world = World::new("promise").await;
    world.patience *= 2;
    let hasty = world.controller().config(&config(AMPLE, &[])).start().await;
    let fleet = Fleet::deploy(&world, 30).await;
    stop(hasty).await;

    let audit = Audit::open(&world);
    let _controller = world.controller().budget(TOTAL.qps, 40).args(&["--rollout-resync=1"]).start().await;
    fleet.update("app:v2").await;
    fleet.until_finished("").await;

    TOTAL.check(&audit.all()).or_fail();
    for plugin in [GATEWAY_API, ISTIO] {
        assert!(audit.of(plugin).iter().filter(|request| request.is_write()).count() >= 30 * 3, "{plugin}");
    }
    eventually("silence", || async { ends_with_renewals(&audit.all(), 4).then_some(()) }).await;
}

/// Whether nothing but upkeep was sent during the last `count` renewals of the lease.
fn ends_with_renewals(requests: &[Request], count: usize) -> bool {
    let quiet = requests.iter().rev().take_while(|request| request.is_upkeep());
    quiet.filter(|request| request.is_write()).count() > count
}

#[tokio::test]
async fn real_429s_slow_the_pool_and_every_rollout_finishes() {
    let world = World::new("throttled").await;
    let audit = Audit::open(&world);
    let controller = world.controller().config(&config(TOTAL, &[])).start().await;
    let fleet = Fleet::deploy(&world, 4).await;

    allow_few_requests_at_once(&world).await;
    world.sandbox.slow_webhook(&world.namespace, "CREATE", "replicasets", Duration::from_secs(1)).await.or_fail();
    let is_refused = |request: &Request| request.code == Some(429);
    // The server takes a moment to act on both, so the first update may yet pass untouched.
    for version in 2..6 {
        fleet.update(&format!("app:v{version}")).await;
        fleet.until_finished("").await;
        if audit.all().iter().any(is_refused) {
            break;
        }
    }

    assert!(audit.all().iter().any(is_refused), "the server refused nothing");
    assert!(controller.log().contains("answered 429"));
    TOTAL.check(&audit.all()).or_fail();
}

/// Gives the world's identity the API server's smallest share of seats, for all but the lease.
async fn allow_few_requests_at_once(world: &World) {
    let name = &world.namespace;
    let uid = &world.get(&format!("Namespace/{name}")).await["metadata"]["uid"];
    let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": name, "uid": uid});
    let metadata = json!({"name": name, "ownerReferences": [owner]});
    let limited = json!({
        "nominalConcurrencyShares": 1, "lendablePercent": 0, "borrowingLimitPercent": 0,
        "limitResponse": {"type": "Reject"},
    });
    let level = json!({"type": "Limited", "limited": limited});
    world.create(json!({"kind": "PriorityLevelConfiguration", "metadata": metadata, "spec": level})).await;
    let groups = ["", "apps", "argoproj.io", "gateway.networking.k8s.io", "networking.istio.io"];
    let rule = json!({
        "subjects": [{"kind": "User", "user": {"name": world.identity.user}}],
        "resourceRules": [{"verbs": ["*"], "apiGroups": groups, "resources": ["*"], "namespaces": ["*"]}],
    });
    let schema = json!({"matchingPrecedence": 100, "priorityLevelConfiguration": {"name": name}, "rules": [rule]});
    world.create(json!({"kind": "FlowSchema", "metadata": metadata, "spec": schema})).await;
    world.until(&format!("FlowSchema/{name}"), "to apply", |it| condition(it, "Dangling")["status"] == "False").await;
}

#[tokio::test]
async fn the_checker_fails_on_a_plugin_that_overspends() {
    let world = World::new("overspend").await;
    let total = Bound { qps: 4.0, burst: 4.0 };
    let plugin = json!({"name": "test/greedy", "command": [binary("rollweir-test-plugin"), "overspend"]});
    let audit = Audit::open(&world);
    let _controller = world.controller().config(&config(total, &[&plugin.to_string()])).start().await;
    world.create(json!({"kind": "ConfigMap", "metadata": {"name": "app"}})).await;
    let routing = json!({"trafficRouting": {"plugins": {"test/greedy": {"configMap": "app"}}}});
    world.create_app(&App::plain("app").replicas(1).strategy(routing)).await;

    eventually("the checker to object", || async { total.check(&audit.all()).err() }).await;
    total.check(&audit.of("rollweir")).or_fail();
}
