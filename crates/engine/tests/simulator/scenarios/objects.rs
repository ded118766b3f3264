//! Takeover, collisions and templates that do not run.

use rollweir_api::{ConditionType, Phase};
use rollweir_engine::plan::{Kind, Verb, Write};
use serde_json::json;

use super::{deployed, paused_at_20};
use crate::story::{Story, Style, containers};
use crate::world::World;

#[test]
fn blue_green_takes_the_fix_of_a_first_deploy_that_never_served_without_a_pause() {
    let mut story = Story::calm(Style::BlueGreen, 2, json!({"autoPromotionEnabled": false}));
    story.spec["template"]["spec"]["containers"] = containers("never-ready");
    let mut world = deployed(story, 1);
    world.set_image("v2");
    world.run_to_rest();
    assert_eq!((world.sizes(), &world.cluster.rollout().status.phase), (vec![0, 2], &Some(Phase::Healthy)));
}

#[test]
fn a_refused_template_is_invalid_until_the_spec_changes() {
    let strategy = json!({"canaryMetadata": {"labels": {"role": "a b"}}});
    let mut world = deployed(Story::calm(Style::Plain, 2, strategy), 1);
    world.set_image("v2");
    world.run_seconds(10);
    assert!(world.condition(ConditionType::InvalidSpec).ends_with("is invalid: spec.template.labels: has a space"));
    assert_eq!(world.sizes(), [2]);
    world.patch_spec(json!({"strategy": {"canary": {"canaryMetadata": null}}}));
    world.run_seconds(30);
    assert_eq!(world.sizes(), [0, 2]);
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
fn an_orphan_is_adopted_unless_the_rollouts_own_deletion_made_it() {
    for is_deleted in [false, true] {
        let mut world = deployed(Story::calm(Style::Plain, 2, json!({})), 1);
        if is_deleted {
            // Straight into the store, so that no watch tells of it.
            let verb = Verb::Patch(json!({"metadata": {"name": "app", "deletionTimestamp": world.now}}));
            let deletion = Write { kind: Kind::Rollout, namespace: "test".into(), name: "app".into(), verb };
            world.cluster.apply(&deletion, world.now).unwrap();
        }
        let name = world.cluster.replica_sets().next().unwrap().metadata.name.clone();
        world.patch(Kind::ReplicaSet, &name, json!({"metadata": {"ownerReferences": null}}));
        world.run_seconds(60);
        assert_eq!(world.cluster.replica_sets().next().unwrap().metadata.controller().is_none(), is_deleted);
    }
}

#[test]
fn a_reused_replica_set_repels_the_stable_one_only_while_the_spec_says_so() {
    let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": {}});
    let mut world =
        deployed(Story::calm(Style::Plain, 2, json!({"antiAffinity": required, "steps": [{"pause": {}}]})), 1);
    let stable = world.cluster.rollout().status.stable_rs.clone();
    let mut repels_after = |strategy, image| {
        world.patch_spec(json!({"strategy": {"canary": strategy}}));
        world.set_image(image);
        world.run_to_rest();
        let new = world.cluster.revision(&world.cluster.rollout().status.current_pod_hash).unwrap();
        new.spec.template.to_value()["spec"]["affinity"].to_string().contains(&stable)
    };
    assert!(repels_after(json!({}), "v2"));
    assert!(!repels_after(json!({"antiAffinity": null}), "v1"));
    assert!(!repels_after(json!({}), "v2"));
}
