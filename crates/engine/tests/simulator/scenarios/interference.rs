//! Webhooks and routers that hold, undo or refuse what the controller asks for.

use std::time::Duration;

use rollweir_api::{ConditionType, Phase};
use rollweir_engine::plan::Kind;
use serde_json::json;

use super::{deployed, paused_at_20};
use crate::story::{Story, Style, analysis};
use crate::world::World;

impl World {
    fn count_requests(&self, beginning: &str) -> usize {
        self.requests.iter().filter(|request| request.starts_with(beginning)).count()
    }
}

#[test]
fn a_write_that_does_not_stick_backs_off_is_named_and_holds_up_nothing() {
    let mut world = deployed(Story::calm(Style::Services, 3, json!({"steps": [{"setWeight": 50}]})), 1);
    world.stripped = vec!["team"];
    world.patch(Kind::Rollout, "app", json!({"metadata": {"annotations": {"team": "shop"}}}));
    world.run_seconds(3600);
    assert!(world.count_requests("patch ReplicaSet") <= 25, "{:#?}", world.requests);
    let waiting = world.condition(ConditionType::Waiting);
    assert!(waiting.contains("does not stick") && waiting.contains("metadata.annotations.team"), "{waiting}");

    world.patch_spec(json!({"replicas": 4}));
    world.run_for(Duration::from_millis(50));
    assert_eq!(world.sizes(), [4]);
    world.set_image("v2");
    world.run_seconds(60);
    assert_eq!((world.sizes(), world.condition(ConditionType::Waiting)), (vec![0, 4], String::new()));
}

#[test]
fn a_write_that_differs_only_in_its_time_is_the_same_write() {
    let mut world = deployed(Story::calm(Style::Services, 3, json!({})), 1);
    world.stripped = vec!["scale-down-deadline"];
    world.set_image("v2");
    world.run_seconds(3600);
    assert!(world.count_requests("patch ReplicaSet") <= 30, "{:#?}", world.requests);
    assert!(world.condition(ConditionType::Waiting).contains("scale-down-deadline"));
}

#[test]
fn a_replica_set_that_is_taken_from_us_as_it_is_made_is_not_made_again_and_again() {
    let mut world = deployed(Story::calm(Style::Plain, 3, json!({})), 1);
    world.disowns = true;
    world.set_image("v2");
    world.run_seconds(3600);
    assert_eq!(world.cluster.replica_sets().count(), 2);
    assert!(world.condition(ConditionType::Waiting).contains("took its owner"), "{}", world.report());
}

#[test]
fn an_abort_does_not_wait_for_a_write_that_is_held() {
    let mut world = paused_at_20(Style::Services);
    world.held = Some("patch ReplicaSet".into());
    world.patch_spec(json!({"replicas": 10}));
    world.run_seconds(7);
    assert!(world.condition(ConditionType::Waiting).contains("has not answered"), "{}", world.report());
    world.patch_status(json!({"abort": true}));
    world.run_for(Duration::from_millis(50));
    assert_eq!((world.router.live.canary.weight, &world.cluster.rollout().status.phase), (0, &Some(Phase::Degraded)));
    world.run_to_rest();
    assert_eq!((world.sizes(), &world.violation), (vec![10, 0], &None));
}

#[test]
fn a_step_that_its_router_cannot_serve_stays_invalid_until_it_is_aborted() {
    let header = json!({"name": "a", "match": [{"headerName": "x", "headerValue": {"exact": "y"}}]});
    let steps = json!([{"setWeight": 20}, {"setHeaderRoute": header}, {"pause": {}}]);
    let mut world = deployed(Story::calm(Style::Services, 5, json!({"steps": steps})), 1);
    world.router.lacks_rules = true;
    world.set_image("v2");
    world.run_seconds(60);
    assert!(world.condition(ConditionType::InvalidSpec).ends_with("no rules"));
    world.judge_rest();
    world.patch_status(json!({"abort": true}));
    world.run_to_rest();
    assert_eq!((world.sizes(), world.router.live.canary.weight, &world.violation), (vec![5, 0], 0, &None));
}

#[test]
fn a_gate_that_cannot_be_created_runs_into_the_deadline() {
    let experiment = json!({"experiment": {"templates": [{"name": "a", "specRef": "canary"}], "duration": "1m"}});
    for (step, request) in [(json!({"analysis": analysis()}), "create AnalysisRun"), (experiment, "create Experiment")]
    {
        let mut world = deployed(Story::calm(Style::Plain, 2, json!({"steps": [{"setWeight": 50}, step]})), 1);
        world.patch_spec(json!({"progressDeadlineSeconds": 100, "progressDeadlineAbort": true}));
        world.unanswered = Some(request.into());
        world.set_image("v2");
        world.run_seconds(90);
        assert!(world.condition(ConditionType::Waiting).contains(request) && !world.cluster.rollout().status.abort);
        world.run_seconds(30);
        assert_eq!((world.sizes(), world.cluster.rollout().status.abort), (vec![2, 0], true));
    }
}

#[test]
fn an_experiment_that_could_never_run_is_refused_at_once() {
    let template = |replicas| json!({"name": "a", "specRef": "canary", "replicas": replicas});
    for (templates, field) in [(json!([template(1), template(1)]), "[1].name"), (json!([template(-1)]), "[0].replicas")]
    {
        let world =
            deployed(Story::calm(Style::Plain, 2, json!({"steps": [{"experiment": {"templates": templates}}]})), 1);
        assert!(world.condition(ConditionType::InvalidSpec).contains(field), "{}", world.report());
    }
}

#[test]
fn a_restart_of_one_replica_leaves_a_pod_at_every_moment() {
    let mut world = deployed(Story::calm(Style::Plain, 1, json!({"steps": [{"setWeight": 50}, {"pause": {}}]})), 1);
    world.set_image("v2");
    world.run_seconds(60);
    world.patch_spec(json!({"restartAt": world.now}));
    for _ in 0..30_000 {
        world.run_for(Duration::from_millis(1));
        assert!(world.cluster.pods().any(|pod| pod.is_ready()), "{}", world.report());
    }
    assert_eq!(world.count_requests("evict"), 2);
}

#[test]
fn no_pod_is_relabelled_while_its_replica_set_is_not() {
    let mut world = deployed(Story::calm(Style::Plain, 2, json!({})), 1);
    world.unanswered = Some("patch ReplicaSet".into());
    world.patch_spec(json!({"strategy": {"canary": {"stableMetadata": {"labels": {"role": "stable"}}}}}));
    world.run_seconds(60);
    assert_eq!(world.count_requests("patch Pod"), 0);
    world.unanswered = None;
    world.run_to_rest();
    assert_eq!(world.count_requests("patch Pod"), 2);
}

#[test]
fn a_pod_that_a_disruption_budget_protects_holds_up_no_other_eviction() {
    for index in 0..4 {
        let mut world = deployed(Story::calm(Style::Plain, 4, json!({})), 1);
        let old: Vec<_> = world.cluster.pods().map(|pod| pod.metadata.name.clone()).collect();
        world.protected_pod = Some(old[index].clone());
        world.patch_spec(json!({"restartAt": world.now}));
        world.run_seconds(120);
        let left: Vec<_> = world.cluster.pods().map(|pod| &pod.metadata.name).filter(|it| old.contains(it)).collect();
        assert_eq!(left, [&old[index]], "{}", world.report());
        assert!(world.count_requests("evict") < 20 && world.condition(ConditionType::Waiting).contains("budget"));
    }
}

#[test]
fn a_revision_keeps_its_pods_while_a_held_write_may_yet_point_a_service_at_it() {
    let mut world = deployed(Story::calm(Style::BlueGreen, 2, json!({"scaleDownDelaySeconds": 0})), 1);
    world.held = Some("patch Service active".into());
    world.set_image("v2");
    world.run_seconds(15);
    world.held = None;
    // The edit makes the controller give the write up, but the API server may carry it out all the same.
    world.set_image("v3");
    world.run_seconds(2);
    assert_eq!(world.sizes(), [2, 2, 2], "{}", world.report());
    world.run_to_rest();
    assert_eq!((world.sizes(), &world.violation), (vec![0, 0, 2], &None));
}

#[test]
fn the_stable_service_joins_the_canarys_only_when_the_pods_can_carry_both() {
    let strategy = json!({"steps": [{"setWeight": 50}, {"setWeight": 100}, {"pause": {}}]});
    let mut world = deployed(Story::calm(Style::Services, 4, strategy), 1);
    world.set_image("v2");
    world.run_to_rest();
    let status = world.cluster.rollout().status.clone();
    world.lose_pods(&status.stable_rs, 2);
    world.run_seconds(10);
    world.held = Some("patch the status".into());
    world.patch_status(json!({"currentStepIndex": 3, "pauseConditions": null, "controllerPause": false}));
    world.run_seconds(2);
    world.held = None;
    world.lose_pods(&status.current_pod_hash, 4);
    world.run_seconds(10);
    assert_eq!(world.router.live.canary.weight, 50, "{}", world.report());
    for pod in world.pods_of(&world.cluster.revision(&status.current_pod_hash).unwrap().clone()).iter().take(2) {
        world.set_ready(&pod.metadata.name, true);
    }
    world.run_seconds(30);
    assert_eq!(world.cluster.rollout().status.stable_rs, status.current_pod_hash, "{}", world.report());
    assert_eq!((world.cluster.selected_by("stable"), &world.violation), (&*status.stable_rs, &None));
}
