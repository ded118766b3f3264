//! A plugin with more work than budget: 200 routes are edited from outside, and it has to repair them all.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::iter;
use rollweir_tests::{
    App, Bound, Controller, OrFail, Request, Signal, Value, World, canary_weight, condition, eventually, json, name_of,
};

use super::{AMPLE, Audit, ISTIO, config, sidecar, stop};

const ROLLOUTS: usize = 40;
const ROUTES_EACH: usize = 5;
const TOTAL: Bound = Bound { qps: 20.0, burst: 15.0 };
const CEILING: Bound = Bound { qps: 15.0, burst: 10.0 };
const SPOILING_PERIOD: Duration = Duration::from_secs(2);
const MODES: [&str; 2] = ["pooled", "reserved"];

/// One test, because setting the scene costs more than any part of it.
#[tokio::test]
async fn a_saturated_plugin_uses_the_budget_and_no_crash_or_restart_exceeds_it() {
    let world = World::new("saturation").await;
    deploy(&world).await;
    alone_and_uncapped_it_gets_nine_tenths(&world).await;
    for mode in MODES {
        its_ceiling_and_the_total_hold_while_it_is_killed(&world, mode).await;
    }
    both_hold_while_the_controller_restarts_beside_it(&world).await;
}

async fn deploy(world: &World) {
    let controller = spawning(world, AMPLE, "").await;
    let apps = iter(0..ROLLOUTS).map(|n| app_with_routes(&format!("app-{n}")));
    apps.for_each_concurrent(8, async |app| world.create_app(&app).await).await;
    until_at_rest(world).await;
    stop(controller).await;
}

fn app_with_routes(name: &str) -> App {
    let mut app = App::istio_subset(name).replicas(1);
    let mut route = app.companions.remove(0);
    let mut references = Vec::new();
    for n in 0..ROUTES_EACH {
        route["metadata"]["name"] = format!("{name}-{n}").into();
        references.push(json!({"name": route["metadata"]["name"], "routes": ["primary"]}));
        app.companions.push(route.clone());
    }
    app.strategy(json!({"trafficRouting": {"istio": {"virtualService": null, "virtualServices": references}}}))
}

async fn spawning(world: &World, total: Bound, budget: &str) -> Controller {
    let plugin = format!("{{name: istio, command: [{ISTIO}], budget: {{{budget}}}}}");
    world.controller().config(&config(total, &[&plugin])).start().await
}

fn capped(mode: &str) -> String {
    format!("mode: {mode}, maxQps: {}, burst: {}", CEILING.qps, CEILING.burst)
}

/// Puts a wrong weight into every route that is right.
async fn spoil_routes(world: &World) {
    let weight = |n, value| json!({"op": "add", "path": format!("/spec/http/0/route/{n}/weight"), "value": value});
    let routes = world.list("VirtualService").await;
    let spoil = async |route: &Value| {
        let address = format!("VirtualService/{}", name_of(route));
        world.patch(&address, json!([weight(0, 50), weight(1, 50)])).await;
    };
    iter(routes.iter().filter(|route| canary_weight(route) == 0)).for_each_concurrent(16, spoil).await;
}

fn is_repair(request: &Request) -> bool {
    request.process == ISTIO && request.is_write()
}

impl Audit {
    /// Routes are spoilt again and again meanwhile, as on a busy machine the plugin keeps up with one round.
    async fn until_more_repairs(&self, world: &World, count: usize) {
        let before = self.all().into_iter().filter(is_repair).count();
        spoil_routes(world).await;
        let spoil_on = async {
            loop {
                tokio::time::sleep(SPOILING_PERIOD).await;
                spoil_routes(world).await;
            }
        };
        tokio::select! {
            _ = self.until("more repairs", before + count, is_repair) => {}
            () = spoil_on => {}
        }
    }

    fn assert_both_bounds_held(&self) {
        TOTAL.check(&self.all()).or_fail();
        CEILING.check(&self.of(ISTIO)).or_fail();
    }
}

async fn alone_and_uncapped_it_gets_nine_tenths(world: &World) {
    // Slow enough that the budget is the limit on a busy machine too.
    let total = Bound { qps: 10.0, ..TOTAL };
    let audit = Audit::open(world);
    let controller = spawning(world, total, "").await;
    // A route that is spoilt before the controller's first look is news to the status, and costs it a write.
    let has_looked_at_all = || async {
        let metrics = controller.get("/metrics").await;
        let counts = metrics.lines().filter(|line| line.starts_with("rollweir_plugin_call_duration_seconds_count"));
        let calls: usize = counts.filter_map(|line| line.rsplit(' ').next()?.parse::<usize>().ok()).sum();
        (calls >= ROLLOUTS).then_some(())
    };
    eventually("a look at every route", has_looked_at_all).await;
    let mut requests = requests_during_repairs(world).await;
    // When the server itself fails requests, statuses rightly say so, and that run measures something else.
    for _ in 0..2 {
        if requests.iter().filter(|request| request.code >= Some(429)).count() > 5 {
            requests = requests_during_repairs(world).await;
        }
    }
    stop(controller).await;

    total.check(&audit.all()).or_fail();
    let own = requests.iter().filter(|request| request.process == ISTIO).count();
    let seconds = requests[requests.len() - 1].at.duration_since(requests[0].at).as_secs_f64();
    let summary = format!("the plugin sent {own} of {} requests in {seconds:.1} s of repairs", requests.len());
    println!("{summary} at {total:?}");
    let others = Vec::from_iter(requests.iter().filter(|request| request.process != ISTIO));
    assert!(own * 10 > requests.len() * 9, "{summary}; the rest are {others:?}");
}

/// Spoils the routes of a fleet at rest, and returns what was sent from the first repair to the last.
async fn requests_during_repairs(world: &World) -> Vec<Request> {
    until_at_rest(world).await;
    let audit = Audit::open(world);
    spoil_routes(world).await;
    world.until_list("VirtualService", "repaired", |all| all.iter().all(|route| canary_weight(route) == 0)).await;
    let requests = audit.all();
    let (first, last) = (requests.iter().position(is_repair).unwrap(), requests.iter().rposition(is_repair).unwrap());
    requests[first..=last].to_vec()
}

async fn until_at_rest(world: &World) {
    let is_at_rest = |it: &&Value| condition(it, "Healthy")["status"] == "True" && condition(it, "Waiting").is_null();
    world.until_list("Rollout", "all at rest", |all| all.iter().all(is_at_rest)).await;
}

async fn its_ceiling_and_the_total_hold_while_it_is_killed(world: &World, mode: &str) {
    let audit = Audit::open(world);
    let controller = spawning(world, TOTAL, &capped(mode)).await;
    audit.until_more_repairs(world, 40).await;
    for kills in 1..=10 {
        controller.signal_plugin(ISTIO, Signal::SIGKILL).await;
        let starts = || async { (controller.log().matches("granted a budget").count() > kills).then_some(()) };
        eventually("a new session", starts).await;
        audit.until_more_repairs(world, 3).await;
    }
    stop(controller).await;
    audit.assert_both_bounds_held();
}

async fn both_hold_while_the_controller_restarts_beside_it(world: &World) {
    let audit = Audit::open(world);
    let (mut plugin, socket) = sidecar(world, ISTIO);
    for mode in MODES.repeat(2) {
        let entry = format!("{{name: istio, socket: {socket:?}, budget: {{{}}}}}", capped(mode));
        let controller = world.controller().config(&config(TOTAL, &[&entry])).args(&["--leader-elect=false"]).spawn();
        audit.until_more_repairs(world, 20).await;
        controller.signal(Signal::SIGKILL);
        controller.until_exit().await;
    }
    assert_eq!(plugin.exit_status(), None);
    audit.assert_both_bounds_held();
}
