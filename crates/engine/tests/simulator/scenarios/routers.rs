//! Routes that are invalid, absent or edited from outside.

use rollweir_api::{ConditionType, Phase};
use rollweir_engine::plan::{Kind, Verb};
use rollweir_engine::traffic::Verdict;
use serde_json::{Value, json};

use super::{deployed, paused_at_20};
use crate::story::{Story, Style, containers};
use crate::world::World;

fn with_two_routers(style: Style, replicas: i32, strategy: Value) -> World {
    let mut story = Story::calm(style, replicas, strategy);
    story.add_second_router();
    deployed(story, 1)
}

/// Also gives the hash that was stable before.
fn just_promoted_on_two_routers(replicas: i32, strategy: Value) -> (World, String) {
    let mut world = with_two_routers(Style::Subsets, replicas, strategy);
    let first = world.cluster.rollout().status.stable_rs.clone();
    world.set_image("v2");
    world.run_until_it(|world| world.cluster.rollout().status.stable_rs != first);
    (world, first)
}

#[test]
fn traffic_leaves_the_only_canary_pod_for_its_restart() {
    let mut world = paused_at_20(Style::Services);
    world.patch_spec(json!({"restartAt": world.now}));
    world.run_to_rest();
    let canary = format!("evict Pod app-{}", world.cluster.rollout().status.current_pod_hash);
    let is_of_canary = |request: &&String| request.starts_with(&canary) || request.contains("route");
    let order: Vec<_> = world.requests.iter().filter(is_of_canary).map(|request| &request[..5]).collect();
    assert_eq!((order, world.router.live.canary.weight), (vec!["patch", "evict", "patch"], 20));
    assert_eq!(world.requests.iter().filter(|request| request.starts_with("evict")).count(), 6);
}

#[test]
fn routing_with_no_router_sizes_pods_and_finishes() {
    let steps = json!([{"setWeight": 40}, {"pause": {}}]);
    let strategy = json!({"steps": steps, "dynamicStableScale": true, "trafficRouting": {"plugins": null}});
    let mut world = deployed(Story::calm(Style::Services, 5, strategy), 1);
    world.set_image("v2");
    world.run_to_rest();
    world.judge_rest();
    assert_eq!((world.sizes(), &world.violation), (vec![3, 2], &None), "{}", world.report());
    world.promote();
    world.run_to_rest();
    let status = &world.cluster.rollout().status;
    assert_eq!((world.sizes(), &status.phase, &status.canary.weights), (vec![0, 5], &Some(Phase::Healthy), &None));
}

#[test]
fn invalid_routing_creates_nothing_and_is_not_rewritten_after_a_restart() {
    let mut world = World::new(Story::calm(Style::Subsets, 2, json!({})), 1);
    world.router.outage = Some(Verdict::Invalid { field: "route".into(), reason: "not found".into() });
    world.deploy();
    world.run_seconds(60);
    world.restart_controller();
    world.run_seconds(60);
    assert_eq!(world.requests, ["patch the status of Rollout app"]);
    assert!(world.condition(ConditionType::InvalidSpec).ends_with("trafficRouting.plugins.fake.route: not found"));
    world.end_outage();
    world.run_to_rest();
    assert_eq!(world.cluster.rollout().status.phase, Some(Phase::Healthy));
}

#[test]
fn outside_edits_are_repaired_without_moving_traffic() {
    let mut world = paused_at_20(Style::Services);
    for service in ["stable", "canary"] {
        let selected = world.cluster.selected_by(service).to_owned();
        world.patch(Kind::Service, service, json!({"spec": {"selector": {"rollouts-pod-template-hash": null}}}));
        world.run_to_rest();
        assert_eq!(world.cluster.selected_by(service), selected);
    }
    world.router.written.canary.weight = 70;
    world.notify();
    world.run_to_rest();
    assert_eq!(world.requests, ["patch Service stable", "patch Service canary", "patch the route"]);
    assert_eq!(world.router.live.canary.weight, 20);
}

#[test]
fn a_weighted_experiment_does_not_start_while_its_router_is_down() {
    let experiment = json!({"duration": "8s", "templates": [{"name": "try", "specRef": "canary", "weight": 10}]});
    let steps = json!([{"pause": {}}, {"experiment": experiment}]);
    let mut world = deployed(Story::calm(Style::Services, 2, json!({"steps": steps})), 1);
    world.set_image("v2");
    world.run_to_rest();
    world.router.outage = Some(Verdict::Unavailable("crashed".into()));
    world.notify();
    world.promote();
    world.run_seconds(60);
    assert_eq!((world.cluster.experiments().count(), &*world.condition(ConditionType::Waiting)), (0, "crashed"));
    world.end_outage();
    world.run_to_rest();
    assert_eq!((world.cluster.experiments().count(), world.sizes()), (1, vec![0, 2]));
}

#[test]
fn a_promotion_that_never_reached_the_route_does_not_hold_up_the_next_update() {
    let mut world = deployed(Story::calm(Style::Subsets, 2, json!({})), 1);
    world.set_image("v2");
    let first = world.cluster.rollout().status.stable_rs.clone();
    while world.cluster.rollout().status.stable_rs == first {
        world.run_for(std::time::Duration::from_millis(1));
    }
    world.router.outage = Some(Verdict::TimedOut);
    world.run_seconds(1);
    assert_eq!(world.router.written.stable.pod_template_hash, first);

    // The promoted revision loses a pod for good.
    let second = world.cluster.rollout().status.stable_rs.clone();
    let broken = json!({"spec": {"template": {"spec": {"containers": containers("never-ready")}}}});
    world.patch(Kind::ReplicaSet, &format!("app-{second}"), broken);
    let pod = world.pods_of(world.cluster.revision(&second).unwrap()).remove(0);
    world.write(Kind::Pod, &pod.metadata.name, Verb::Delete { uid: pod.metadata.uid.clone() });
    world.run_seconds(5);
    world.set_image("v3");
    world.end_outage();
    world.run_seconds(120);
    assert_eq!((world.sizes(), &world.violation), (vec![0, 0, 2], &None), "{}", world.report());
}

#[test]
fn services_that_trade_roles_by_an_edit_keep_their_weights_until_their_selectors_have_moved() {
    let mut world = deployed(Story::calm(Style::PingPong, 2, json!({})), 1);
    world.set_image("v2");
    world.run_to_rest();
    assert_eq!(world.router.live.canary.weight, 100);
    let fixed = json!({"pingPong": null, "stableService": "ping", "canaryService": "pong"});
    world.patch_spec(json!({"strategy": {"canary": fixed}}));
    world.run_to_rest();
    assert_eq!((world.router.live.stable.weight, &world.violation), (100, &None), "{}", world.report());
}

#[test]
fn a_weighted_experiment_that_an_outage_keeps_from_its_traffic_is_run_again() {
    let invalid = Verdict::Invalid { field: "route".into(), reason: "not found".into() };
    for (seed, verdict) in
        (0..9).zip([Verdict::Unavailable("crashed".into()), Verdict::TimedOut, invalid].iter().cycle())
    {
        let experiment = json!({"duration": "8s", "templates": [{"name": "try", "specRef": "canary", "weight": 10}]});
        let mut world = deployed(Story::calm(Style::Services, 2, json!({"steps": [{"experiment": experiment}]})), seed);
        world.set_image("v2");
        world.run_until_it(|world| world.cluster.experiments().next().is_some());
        world.router.outage = Some(verdict.clone());
        world.run_seconds(60);
        assert_eq!(world.cluster.rollout().status.current_step_index, Some(0), "{}", world.report());
        world.end_outage();
        world.run_to_rest();
        assert_eq!((world.cluster.experiments().count(), world.sizes(), &world.violation), (2, vec![0, 2], &None));
    }
}

#[test]
fn routers_that_disagree_after_a_crash_get_no_weight_without_pods() {
    let routing = json!({"plugins": {"other": {}}});
    let strategy = json!({"steps": [{"pause": {}}, {"setWeight": 100}, {"pause": {}}], "trafficRouting": routing});
    let mut world = deployed(Story { has_second_router: true, ..Story::calm(Style::Subsets, 3, strategy) }, 1);
    world.set_image("v2");
    world.run_to_rest();
    world.promote();
    world.run_until_it(|world| world.cluster.pods().filter(|pod| pod.is_ready()).count() == 6);
    world.neighbour.outage = Some(Verdict::TimedOut);
    world.run_seconds(10);
    assert_eq!((world.router.written.canary.weight, world.neighbour.written.canary.weight), (100, 0));
    world.patch_spec(json!({"replicas": 7}));
    world.neighbour.outage = None;
    world.restart_controller();
    world.run_to_rest();
    assert_eq!((world.neighbour.live.canary.weight, &world.violation), (100, &None), "{}", world.report());
}

#[test]
fn an_abort_that_a_refusing_router_never_saw_moves_no_weight_after_its_retry() {
    let mut world = paused_at_20(Style::Services);
    let stable = world.cluster.rollout().status.stable_rs.clone();
    world.lose_pods(&stable, 2);
    world.router.outage = Some(Verdict::Invalid { field: "route".into(), reason: "not found".into() });
    world.run_seconds(10);
    world.restart_controller();
    world.run_seconds(1);
    world.unanswered = Some("patch".into());
    for abort in [true, false] {
        world.patch_status(json!({"abort": abort}));
        world.run_seconds(1);
    }
    world.unanswered = None;
    world.end_outage();
    world.run_seconds(60);
    assert_eq!((world.router.live.canary.weight, &world.violation), (20, &None), "{}", world.report());
}

#[test]
fn an_abort_does_not_take_one_router_for_another_that_is_down() {
    let steps = json!([{"setWeight": 20}, {"pause": {}}, {"setWeight": 0}, {"pause": {}}]);
    let mut world = with_two_routers(Style::Subsets, 2, json!({"steps": steps, "dynamicStableScale": true}));
    world.set_image("v2");
    world.run_to_rest();
    world.router.outage = Some(Verdict::TimedOut);
    world.promote();
    world.run_seconds(10);
    let stable = world.cluster.rollout().status.stable_rs.clone();
    world.lose_pods(&stable, 2);
    world.run_seconds(10);
    world.patch_status(json!({"abort": true}));
    world.restart_controller();
    world.run_seconds(10);
    world.end_outage();
    world.run_seconds(60);
    assert_eq!((world.router.live.canary.weight, &world.violation), (20, &None), "{}", world.report());
}

#[test]
fn a_blue_green_switch_counts_only_once_the_load_balancer_has_the_new_pods() {
    for strategy in [json!({}), json!({"postPromotionAnalysis": crate::story::analysis()})] {
        let mut world = deployed(Story { checks_targets: true, ..Story::calm(Style::BlueGreen, 2, strategy) }, 1);
        world.router.is_deaf = true;
        world.set_image("v2");
        world.run_seconds(60);
        world.crash();
        world.run_seconds(60);
        let status = world.cluster.rollout().status.clone();
        assert_eq!(status.blue_green.active_selector, status.current_pod_hash);
        assert!(!status.is_fully_promoted() && world.cluster.runs().next().is_none());
        assert!(world.condition(ConditionType::Waiting).contains("not registered"));
        assert_eq!(world.sizes(), [2, 2]);

        world.router.is_deaf = false;
        world.run_to_rest();
        assert_eq!((world.sizes(), world.controller.memory.routers().count()), (vec![0, 2], 0));
    }
}

#[test]
fn a_router_that_has_taken_an_abort_gets_no_weight_back_from_one_that_has_not() {
    let strategy = json!({"steps": [{"setWeight": 20}, {"pause": {}}], "trafficRouting": {"plugins": {"other": {}}}});
    // The seed decides which of the two answers first after the restart.
    for seed in 0..8 {
        let story = Story { has_second_router: true, ..Story::calm(Style::Services, 2, strategy.clone()) };
        let mut world = deployed(story, seed);
        world.set_image("v2");
        world.run_to_rest();
        world.neighbour.outage = Some(Verdict::TimedOut);
        world.patch_status(json!({"abort": true}));
        world.run_seconds(2);
        world.neighbour.outage = None;
        world.restart_controller();
        for _ in 0..5000 {
            assert_eq!(world.router.written.canary.weight, 0, "{}", world.report());
            world.run_for(std::time::Duration::from_millis(1));
        }
        assert_eq!((world.neighbour.live.canary.weight, &world.violation), (0, &None));
    }
}

#[test]
fn a_router_that_was_down_through_a_restart_lets_its_selector_settle() {
    let mut world = with_two_routers(Style::Subsets, 2, json!({"steps": [{"setWeight": 50}, {"pause": {}}]}));
    world.neighbour.outage = Some(Verdict::TimedOut);
    world.set_image("v2");
    world.run_seconds(10);
    world.patch_status(json!({"abort": true}));
    world.restart_controller();
    world.run_seconds(2);
    world.patch_status(json!({"abort": false}));
    world.run_seconds(10);
    world.neighbour.outage = None;
    world.run_seconds(60);
    assert_eq!((world.neighbour.live.canary.weight, &world.violation), (50, &None), "{}", world.report());
}

#[test]
fn a_guess_about_a_slow_router_ends_when_it_has_looked() {
    let header = json!({"name": "a", "match": [{"headerName": "x", "headerValue": {"exact": "1"}}]});
    let steps = json!([{"setHeaderRoute": header}, {"setWeight": 100}, {"pause": {}}]);
    let mut world = with_two_routers(Style::Subsets, 2, json!({"steps": steps, "dynamicStableScale": true}));
    world.set_image("v2");
    world.run_to_rest();
    (world.router.outage, world.neighbour.outage) = (Some(Verdict::TimedOut), Some(Verdict::TimedOut));
    let promoted = world.cluster.rollout().status.current_pod_hash.clone();
    world.patch_status(json!({"stableRS": promoted, "currentStepIndex": 3, "pauseConditions": null}));
    world.set_image("v3");
    world.run_seconds(10);
    world.patch_status(json!({"abort": true}));
    world.router.outage = None;
    world.restart_controller();
    world.run_seconds(10);
    world.neighbour.outage = None;
    world.run_seconds(120);
    let stable = &world.neighbour.live.stable;
    assert_eq!(
        (&stable.pod_template_hash, stable.weight, &world.violation),
        (&promoted, 100, &None),
        "{}",
        world.report()
    );
}

#[test]
fn what_a_router_has_told_outlasts_its_silence() {
    let mut world = with_two_routers(Style::Services, 5, json!({"steps": [{"setWeight": 80}, {"pause": {}}]}));
    world.set_image("v2");
    world.run_until_it(|world| world.router.written.canary.weight == 80);
    // As if the controller had died before the second router got its call.
    world.crash();
    assert_eq!(world.neighbour.written.canary.weight, 0);
    world.neighbour.outage = Some(Verdict::TimedOut);
    world.restart_controller();
    world.run_seconds(2);
    world.router.outage = Some(Verdict::TimedOut);
    world.notify();
    world.run_seconds(2);
    world.neighbour.outage = None;
    world.run_seconds(10);
    world.router.outage = None;
    world.requests.clear();
    world.run_seconds(60);
    assert!(!world.requests.iter().any(|request| request.contains("route")), "{}", world.report());
    assert_eq!((world.router.live.canary.weight, world.neighbour.live.canary.weight), (80, 80), "{}", world.report());
}

#[test]
fn an_abort_with_no_canary_waits_for_a_slow_router_to_look() {
    let mut world = with_two_routers(Style::Subsets, 2, json!({"steps": [{"setWeight": 100}]}));
    world.set_image("v2");
    world.run_until_it(|world| {
        world.cluster.rollout().status.canary.weights.as_ref().is_some_and(|it| it.canary.weight == 100)
    });
    world.neighbour.outage = Some(Verdict::TimedOut);
    world.run_until_it(|world| {
        world.router.written.stable.pod_template_hash == world.router.written.canary.pod_template_hash
    });
    world.set_image("v3");
    world.run_until_it(|world| world.cluster.replica_sets().count() == 3);
    world.patch_status(json!({"abort": true}));
    world.restart_controller();
    world.run_seconds(3);
    world.neighbour.outage = None;
    world.run_seconds(60);
    assert_eq!((world.neighbour.live.stable.weight, &world.violation), (100, &None), "{}", world.report());
}

#[test]
fn a_call_that_is_sent_again_gives_no_weight_to_a_canary_that_has_lost_its_pods() {
    let strategy = json!({"steps": [{"setWeight": 100}], "scaleDownDelaySeconds": 600});
    let mut world = deployed(Story::calm(Style::Subsets, 3, strategy), 1);
    world.patch_spec(json!({"rollbackWindow": {"revisions": 2}}));
    let first = world.cluster.rollout().status.stable_rs.clone();
    world.set_image("v2");
    world.run_until_it(|world| world.router.written.stable.pod_template_hash != first);
    let second = world.cluster.rollout().status.stable_rs.clone();
    world.router.outage = Some(Verdict::Blocked("no route".into()));
    world.lose_pods(&second, 3);
    world.set_image("v1");
    world.run_seconds(10);
    world.lose_pods(&first, 2);
    for pod in world.pods_of(world.cluster.revision(&second).unwrap()).iter().take(2) {
        world.set_ready(&pod.metadata.name, true);
    }
    world.run_seconds(10);
    world.end_outage();
    world.run_seconds(10);
    assert_eq!(world.violation, None, "{}", world.report());
    assert!(world.router.live.canary.weight == 0 || world.router.live.canary.pod_template_hash == second);
}

#[test]
fn routers_that_a_crash_left_apart_after_a_promotion_with_no_pods_come_together() {
    let mut world = with_two_routers(Style::PingPong, 3, json!({"steps": [{"setWeight": 100}]}));
    let first = world.cluster.rollout().status.stable_rs.clone();
    world.patch_spec(json!({"replicas": 0}));
    world.run_to_rest();
    world.set_image("v2");
    world.run_until_it(|world| world.cluster.rollout().status.stable_rs != first);
    world.router.outage = Some(Verdict::TimedOut);
    world.run_seconds(2);
    world.crash();
    world.router.outage = None;
    world.patch_spec(json!({"replicas": 4}));
    world.restart_controller();
    world.run_seconds(120);
    let phase = &world.cluster.rollout().status.phase;
    assert_eq!((phase, &world.violation), (&Some(Phase::Healthy), &None), "{}", world.report());
}

#[test]
fn a_router_is_not_led_back_to_an_old_revision_that_has_no_pods_either() {
    let (mut world, first) = just_promoted_on_two_routers(1, json!({}));
    let second = world.cluster.rollout().status.stable_rs.clone();
    world.neighbour.is_frozen = true;
    world.run_until_it(|world| world.router.written.stable.pod_template_hash == second);
    [&first, &second].into_iter().for_each(|hash| world.lose_pods(hash, 1));
    world.run_seconds(10);
    world.neighbour.is_frozen = false;
    world.restart_controller();
    world.run_seconds(10);
    assert_eq!((&world.router.written.stable.pod_template_hash, &world.violation), (&second, &None));
    let pod = world.pods_of(world.cluster.revision(&second).unwrap()).remove(0);
    world.set_ready(&pod.metadata.name, true);
    world.run_seconds(60);
    assert_eq!((&world.neighbour.live.stable.pod_template_hash, world.sizes()), (&second, vec![0, 1]));
}

#[test]
fn routers_that_differ_in_weight_get_the_stable_hash_before_its_weight() {
    let (mut world, first) = just_promoted_on_two_routers(2, json!({"steps": [{"setWeight": 100}]}));
    // An undo reached one router before the promotion was stored.
    world.crash();
    let route = &mut world.neighbour.written;
    (route.stable.weight, route.canary.weight) = (100, 0);
    world.neighbour.live = route.clone();
    world.set_image("v1");
    world.restart_controller();
    world.run_seconds(120);
    let status = &world.cluster.rollout().status;
    assert_eq!((&status.stable_rs, &world.violation), (&first, &None), "{}", world.report());
}

#[test]
fn dry_runs_end_when_routers_hold_different_states_and_neither_is_safe_to_write() {
    let steps = json!([{"pause": {}}, {"setWeight": 80}, {"pause": {}}]);
    let mut world = with_two_routers(Style::Services, 5, json!({"steps": steps}));
    world.set_image("v2");
    world.run_to_rest();
    world.router.loses_answers = true;
    world.promote();
    world.run_until_it(|world| world.router.written.canary.weight == 80 && world.neighbour.written.canary.weight == 80);
    world.router.outage = Some(Verdict::TimedOut);
    world.set_image("v1");
    world.run_until_it(|world| world.neighbour.written.canary.weight == 0);
    world.patch_spec(json!({"paused": true, "replicas": 7}));
    world.run_seconds(1);
    world.router.loses_answers = false;
    world.end_outage();
    world.run_to_rest();
    assert_eq!(world.violation, None);
}

#[test]
fn a_router_that_missed_a_promotion_gets_the_stable_hash_before_its_weight() {
    let (mut world, first) = just_promoted_on_two_routers(2, json!({"steps": [{"setWeight": 100}]}));
    world.neighbour.is_frozen = true;
    world.run_until_it(|world| world.router.written.stable.pod_template_hash != first);
    world.patch_spec(json!({"replicas": 0}));
    world.run_until_it(|world| world.router.written.canary.weight == 0);
    world.run_seconds(2);
    world.patch_spec(json!({"replicas": 1}));
    world.neighbour.is_frozen = false;
    world.run_seconds(120);
    assert_eq!((world.neighbour.live.stable.weight, &world.violation), (100, &None), "{}", world.report());
}
