//! Faults and commands that cross at an awkward moment. Each script is played with many timings.

use std::time::Duration;

use rollweir_engine::plan::Kind;
use rollweir_engine::traffic::Verdict;
use serde_json::{Value, json};

use super::deployed;
use crate::cluster::Object;
use crate::story::{Story, Style};
use crate::world::World;

fn cross(story: Story, script: impl Fn(&mut World, Duration)) {
    for (seed, millis) in (0..).zip([0, 1, 3, 10, 30, 100, 300, 700, 1100, 1600, 2400, 4000]) {
        let mut world = deployed(story.clone(), seed);
        world.set_image("v2");
        world.run_to_rest();
        script(&mut world, Duration::from_millis(millis));
        world.run_seconds(10);
        (world.loses_reply, world.router.loses_answers) = (None, false);
        world.end_outage();
        world.see_it_through();
        assert_eq!(world.violation, None, "{}", world.report());
    }
}

/// Pauses at the first weight, and again at the second.
fn story(style: Style, weights: [i32; 2], mut strategy: Value) -> Story {
    strategy["steps"] = json!([{"setWeight": weights[0]}, {"pause": {}}, {"setWeight": weights[1]}, {"pause": {}}]);
    Story::calm(style, 5, strategy)
}

fn tight() -> Story {
    story(Style::Plain, [50, 80], json!({"maxSurge": 0, "maxUnavailable": 1}))
}

impl World {
    fn restart_pods(&mut self) {
        self.patch_spec(json!({"restartAt": self.now}));
    }

    fn resize(&mut self, replicas: i32) {
        self.patch_spec(json!({"replicas": replicas}));
        self.referee.resized(self.cluster.rollout());
    }

    fn set_abort(&mut self, abort: bool) {
        self.patch_status(json!({"abort": abort}));
    }

    fn until_reply_is_lost(&mut self, request: &str) {
        self.loses_reply = Some(request.into());
        self.run_until_it(|world| world.loses_reply.is_none());
    }
}

#[test]
fn a_restart_meets_pods_that_are_ready_and_not_yet_available() {
    let mut story = tight();
    story.spec["minReadySeconds"] = 2.into();
    cross(story, |world, gap| {
        world.promote();
        world.run_for(gap);
        world.restart_pods();
    });
}

#[test]
fn the_reply_to_an_eviction_is_lost_before_an_abort_shrinks_the_canary() {
    cross(tight(), |world, gap| {
        world.restart_pods();
        world.until_reply_is_lost("evict");
        world.run_for(gap);
        world.set_abort(true);
    });
}

#[test]
fn an_eviction_is_held_while_the_status_trails_and_its_revision_shrinks() {
    cross(story(Style::Plain, [0, 100], json!({"maxSurge": 0, "maxUnavailable": 2})), |world, gap| {
        world.held = Some("evict".into());
        world.restart_pods();
        world.run_for(gap);
        world.held = None;
        let stable = world.cluster.revision(&world.cluster.rollout().status.stable_rs).unwrap();
        let mut trailing = stable.as_ref().clone();
        trailing.status.available_replicas -= 1;
        world
            .controller
            .cache
            .put((Kind::ReplicaSet, trailing.metadata.name.clone()), Some(Object::ReplicaSet(trailing.into())));
        world.pods_start_by_hand = true;
        world.promote();
        world.run_seconds(30);
        world.pods_start_by_hand = false;
        for pod in Vec::from_iter(world.cluster.pods().filter(|pod| !pod.is_ready()).cloned()) {
            world.set_ready(&pod.metadata.name, true);
        }
    });
}

#[test]
fn the_reply_to_a_scale_down_is_lost_before_an_eviction() {
    cross(tight(), |world, gap| {
        world.promote();
        world.until_reply_is_lost("patch ReplicaSet");
        world.run_for(gap);
        world.restart_pods();
    });
}

#[test]
fn the_reply_to_lifting_a_deadline_is_lost_just_before_the_deadline() {
    let strategy = json!({"previewService": "preview", "autoPromotionEnabled": false, "scaleDownDelaySeconds": 10});
    cross(Story::calm(Style::BlueGreen, 2, strategy), |world, gap| {
        let left = world.cluster.rollout().status.current_pod_hash.clone();
        let deadline = |world: &World| world.cluster.revision(&left).unwrap().scale_down_deadline();
        world.set_image("v3");
        world.run_until_it(|world| deadline(world).is_some());
        let deadline = deadline(world).unwrap();
        world.run_for(world.now.duration_until(deadline).unsigned_abs() - Duration::from_secs(1));
        world.controller.delivered.insert(Kind::ReplicaSet, deadline + Duration::from_millis(400));
        world.set_image("v2");
        world.until_reply_is_lost(&format!("patch ReplicaSet app-{left}"));
        world.run_for(gap);
        world.set_image("v3");
    });
}

#[test]
fn the_active_service_is_repaired_while_its_revision_is_too_small() {
    cross(Story::calm(Style::BlueGreen, 2, json!({"previewReplicaCount": 1})), |world, gap| {
        world.set_image("v3");
        world.until_reply_is_lost("patch Service active");
        world.set_image("v4");
        world.run_for(gap);
        world.resize(8);
    });
}

#[test]
fn a_crash_an_abort_and_a_retry_come_before_any_route_is_confirmed() {
    cross(story(Style::Subsets, [50, 80], json!({})), |world, gap| {
        world.router.loses_answers = true;
        world.restart_controller();
        world.set_abort(true);
        world.run_for(gap);
        world.set_abort(false);
    });
}

#[test]
fn the_reply_to_an_eviction_is_lost_before_weight_returns_to_that_revision() {
    cross(story(Style::Services, [50, 0], json!({})), |world, gap| {
        world.restart_pods();
        world.until_reply_is_lost("evict");
        world.run_for(gap);
        world.promote();
    });
}

#[test]
fn a_route_is_in_doubt_while_a_pause_keeps_the_pods_too_few_for_any_weight() {
    cross(story(Style::Services, [20, 80], json!({"dynamicStableScale": true})), |world, gap| {
        world.router.loses_answers = true;
        world.promote();
        world.run_until_it(|world| world.router.written.canary.weight == 80);
        world.run_for(gap);
        world.patch_spec(json!({"paused": true}));
        world.resize(8);
    });
}

#[test]
fn the_pods_of_a_restart_trail_their_replica_set_at_a_scale_down() {
    cross(tight(), |world, gap| {
        world.pod_lag_millis = 1400;
        world.restart_pods();
        world.run_for(gap);
        world.promote();
    });
}

#[test]
fn a_weight_is_no_longer_safe_to_repeat_when_it_is_acknowledged() {
    cross(Story { router_verifies: true, ..story(Style::Services, [20, 80], json!({})) }, |world, gap| {
        world.promote();
        world.run_until_it(|world| world.router.written.canary.weight == 80);
        world.run_for(gap / 20);
        world.patch_spec(json!({"paused": true}));
        world.resize(8);
    });
}

#[test]
fn a_subset_is_moved_again_when_its_pods_no_longer_suffice() {
    cross(Story::calm(Style::Subsets, 2, json!({})), |world, gap| {
        let stable = world.cluster.rollout().status.stable_rs.clone();
        world.set_image("v3");
        world.run_until_it(|world| world.cluster.rollout().status.stable_rs != stable);
        world.router.outage = Some(Verdict::TimedOut);
        world.run_seconds(1);
        world.resize(8);
        world.run_for(gap);
        world.end_outage();
    });
}

#[test]
fn a_restart_begins_just_before_a_third_revision() {
    cross(tight(), |world, gap| {
        world.restart_pods();
        world.run_for(gap);
        world.set_image("v3");
    });
}

#[test]
fn the_reply_to_a_scale_down_of_the_canary_is_lost_before_its_weight_rises() {
    cross(story(Style::Services, [80, 20], json!({})), |world, gap| {
        world.promote();
        world.until_reply_is_lost("patch ReplicaSet");
        world.run_for(gap);
        world.patch_spec(json!({"strategy": {"canary": {"steps": [{"setWeight": 80}, {"pause": {}}]}}}));
    });
}

#[test]
fn a_silent_router_is_restarted_at_a_header_step_that_a_pause_holds_open() {
    let header = json!({"name": "a", "match": [{"headerName": "x", "headerValue": {"exact": "1"}}]});
    let steps = json!([{"setWeight": 20}, {"pause": {}}, {"setHeaderRoute": header}, {"pause": {}}]);
    cross(
        Story { router_observes: false, ..Story::calm(Style::Services, 5, json!({"steps": steps})) },
        |world, gap| {
            world.promote();
            world.run_until_it(|world| world.cluster.rollout().status.current_step_index == Some(2));
            world.patch_spec(json!({"paused": true}));
            world.run_for(gap + Duration::from_secs(60));
            world.judge_rest();
        },
    );
}

#[test]
fn the_stable_revision_grows_while_the_weight_leaves_a_canary_that_is_scaled_to_zero() {
    let steps = json!([{"setWeight": 80}, {"pause": {}}, {"setCanaryScale": {"replicas": 0}}, {"pause": {}}]);
    cross(Story::calm(Style::Services, 5, json!({"steps": steps, "dynamicStableScale": true})), |world, gap| {
        world.promote();
        world.run_for(gap);
        world.resize(8);
    });
}

#[test]
fn an_abort_and_a_promotion_leave_both_a_weight_and_a_hash_in_doubt() {
    cross(story(Style::Subsets, [50, 80], json!({})), |world, gap| {
        world.router.loses_answers = true;
        world.set_abort(true);
        world.run_for(gap);
        world.patch_status(json!({"promoteFull": true}));
    });
}
