//! Single stories, for what the random ones do not pin down.

use std::time::Duration;

use rollweir_api::{ConditionType, Phase};
use rollweir_engine::plan::{Kind, Verb};
use rollweir_engine::traffic::Verdict;
use serde_json::{Value, json};

use crate::story::{Story, Style, containers};
use crate::world::World;

fn deployed(story: Story, seed: u64) -> World {
    let mut world = World::new(story, seed);
    world.log = Some(Vec::new());
    world.deploy();
    world.run_to_rest();
    world.requests.clear();
    world
}

fn paused_at_20(style: Style) -> World {
    let mut world = deployed(Story::calm(style, 5, json!({"steps": [{"setWeight": 20}, {"pause": {}}]})), 1);
    world.set_image("v2");
    world.run_to_rest();
    world.requests.clear();
    world
}

impl World {
    fn sizes(&self) -> Vec<i32> {
        let mut sets: Vec<_> = self.cluster.replica_sets().collect();
        sets.sort_by_key(|set| set.metadata.revision());
        sets.iter().map(|set| set.spec.replicas).collect()
    }

    fn condition(&self, kind: ConditionType) -> String {
        self.cluster.rollout().status.condition(&kind).map(|condition| condition.message.clone()).unwrap_or_default()
    }

    fn patch(&mut self, kind: Kind, name: &str, mut patch: Value) {
        patch["metadata"]["name"] = name.into();
        patch["metadata"]["namespace"] = "test".into();
        self.write(kind, name, Verb::Patch(patch));
    }

    fn run_seconds(&mut self, seconds: u64) {
        self.run_for(Duration::from_secs(seconds));
    }
}

#[test]
fn the_reference_update_stays_within_its_requests() {
    let steps =
        json!([{"setWeight": 20}, {"pause": {"duration": "2s"}}, {"setWeight": 50}, {"pause": {"duration": "2s"}}]);
    for style in [Style::Services, Style::Subsets] {
        for (backlog, limit) in [(true, 19), (false, 26)] {
            for seed in 0..10 {
                let story = Story::calm(style, 5, json!({"steps": steps, "scaleDownDelaySeconds": 1}));
                let mut world = deployed(Story { backlog, ..story }, seed);
                world.set_image("v2");
                world.run_to_rest();
                assert_eq!((world.sizes(), &world.violation), (vec![0, 5], &None));
                assert!(world.requests.len() <= limit, "{} requests\n{}", world.requests.len(), world.report());
            }
        }
    }
}

#[test]
fn an_abort_moves_the_weight_before_anything_else() {
    let mut world = paused_at_20(Style::Subsets);
    world.patch_status(json!({"abort": true}));
    world.run_for(Duration::from_millis(20));
    assert_eq!(world.router.live.canary.weight, 0, "{}", world.report());
}

#[test]
fn a_dead_plugin_is_named_and_an_abort_still_leaves_the_canary() {
    let mut world = paused_at_20(Style::Services);
    world.router.outage = Some(Verdict::Unavailable("plugin fake is unavailable: it crashed".into()));
    world.notify();
    world.run_seconds(4);
    assert!(world.requests.is_empty());
    world.run_seconds(2);
    assert_eq!(world.condition(ConditionType::Waiting), "plugin fake is unavailable: it crashed");

    world.patch_status(json!({"abort": true}));
    world.run_seconds(120);
    assert_eq!(world.cluster.selected_by("canary"), world.cluster.selected_by("stable"));
    assert_eq!((world.sizes(), &world.cluster.rollout().status.phase), (vec![5, 1], &Some(Phase::Degraded)));
    world.end_outage();
    world.run_to_rest();
    assert_eq!((world.sizes(), world.condition(ConditionType::Waiting)), (vec![5, 0], String::new()));
}

#[test]
fn an_abort_after_a_restart_does_not_wait_for_a_gateway_that_never_acknowledges() {
    let mut world = paused_at_20(Style::Subsets);
    world.story.router_verifies = true;
    world.router.is_deaf = true;
    world.router.live = Default::default();
    world.restart_controller();
    world.run_seconds(10);
    world.patch_status(json!({"abort": true}));
    world.run_seconds(120);
    assert_eq!((world.router.written.canary.weight, world.sizes()), (0, vec![5, 1]));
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
fn a_dynamic_abort_trades_pods_back_along_the_steps() {
    let steps = json!([{"setWeight": 20}, {"setWeight": 50}, {"setWeight": 80}, {"pause": {}}]);
    let mut world = deployed(Story::calm(Style::Services, 10, json!({"steps": steps, "dynamicStableScale": true})), 1);
    world.set_image("v2");
    world.run_to_rest();
    world.patch_status(json!({"abort": true}));
    let mut sizes = vec![world.sizes()];
    for _ in 0..60_000 {
        world.run_for(Duration::from_millis(1));
        sizes.extend(Some(world.sizes()).filter(|now| sizes.last() != Some(now)));
    }
    assert_eq!(sizes, [[2, 8], [5, 8], [5, 5], [8, 5], [8, 2], [10, 2], [10, 0]]);
}

#[test]
fn a_wait_for_the_budget_of_a_plugin_is_named_unless_that_adds_to_a_backlog() {
    for backlog in [false, true] {
        let mut world = paused_at_20(Style::Subsets);
        world.story.backlog = backlog;
        world.router.is_frozen = true;
        world.notify();
        world.run_seconds(1);
        world.controller.memory.set_router_note("fake", Some("plugin fake waits for budget".into()));
        world.run_seconds(20);
        assert_eq!(world.condition(ConditionType::Waiting), if backlog { "" } else { "plugin fake waits for budget" });
    }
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
fn an_abort_acts_although_the_spec_is_invalid() {
    let mut world = paused_at_20(Style::Services);
    world.patch_spec(json!({"strategy": {"canary": {"steps": [{"setWeight": 150}]}}}));
    world.run_to_rest();
    assert_eq!((world.sizes(), world.router.live.canary.weight), (vec![5, 1], 20));
    world.patch_status(json!({"abort": true}));
    world.run_to_rest();
    assert_eq!((world.sizes(), world.router.live.canary.weight), (vec![5, 0], 0));
}

#[test]
fn an_abort_given_before_the_update_is_announced_applies_to_it() {
    let mut world = deployed(Story::calm(Style::Plain, 4, json!({"steps": [{"setWeight": 50}]})), 1);
    world.set_image("v2");
    world.patch_status(json!({"abort": true}));
    world.run_to_rest();
    assert_eq!((world.sizes(), world.cluster.rollout().status.abort), (vec![4, 0], true));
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
fn a_template_that_admission_changed_is_taken_over_and_remembered() {
    let mut world = paused_at_20(Style::Plain);
    // As if another controller had hashed this spec, and a webhook had then rewritten the ReplicaSet.
    let generation = world.cluster.rollout().metadata.generation + 1;
    world.patch_spec(json!({
        "template": {"spec": {"containers": containers("registry/v2")}},
        "strategy": {"canary": {"steps": [{"setWeight": 20}, {"pause": {}}, {"setWeight": 90}]}},
    }));
    world.patch_status(json!({"observedGeneration": generation.to_string()}));
    world.restart_controller();
    world.run_seconds(60);
    assert_eq!(world.requests, ["patch Rollout app"]);

    world.patch_spec(json!({"replicas": 10}));
    world.restart_controller();
    world.run_seconds(60);
    assert_eq!((world.sizes(), world.cluster.rollout().status.current_step_index), (vec![8, 2], Some(1)));
}

#[test]
fn a_name_that_is_taken_counts_as_a_collision() {
    let mut world = World::new(Story::calm(Style::Plain, 2, json!({})), 1);
    let template = rollweir_api::PodTemplate::from(&world.story.spec["template"]);
    world.create(Kind::ReplicaSet, &format!("app-{}", template.hash(None)), json!({"replicas": 0}));
    world.deploy();
    world.run_to_rest();
    let status = &world.cluster.rollout().status;
    assert_eq!((status.collision_count, &status.stable_rs), (Some(1), &template.hash(Some(1))));
}

#[test]
fn time_spent_waiting_for_budget_does_not_count_towards_the_deadline() {
    let mut world = deployed(Story::calm(Style::Plain, 2, json!({})), 1);
    world.patch_spec(json!({"progressDeadlineSeconds": 20}));
    world.set_image("never-ready");
    world.run_seconds(5);
    world.controller.memory.waited_for_budget(Duration::from_secs(30));
    world.run_seconds(40);
    assert_eq!(world.cluster.rollout().status.phase, Some(Phase::Progressing));
    assert!(world.condition(ConditionType::Waiting).starts_with("pods of ReplicaSet"));
    world.run_seconds(10);
    assert_eq!(world.cluster.rollout().status.phase, Some(Phase::Degraded));
}
