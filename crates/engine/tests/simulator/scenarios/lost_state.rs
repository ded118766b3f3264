//! A status, a stable ReplicaSet or the controller's memory that is lost in the middle of an update.

use rollweir_api::{ConditionType, Phase, RolloutStatus};
use rollweir_engine::plan::{Kind, Verb};
use serde_json::json;

use super::{deployed, paused_at_20};
use crate::story::{Story, Style};
use crate::world::World;

const CANARIES: [Style; 5] = [Style::Plain, Style::PlainWithServices, Style::Services, Style::Subsets, Style::PingPong];

impl World {
    fn wipe_status(&mut self) {
        let patch = self.cluster.rollout().status.patch_to(&RolloutStatus::default()).unwrap();
        self.patch_status(patch);
    }

    fn delete_stable(&mut self) {
        let metadata = self.cluster.revision(&self.cluster.rollout().status.stable_rs).unwrap().metadata.clone();
        let pods = self.cluster.pods().filter(|pod| pod.metadata.is_controlled_by(&metadata));
        let pods: Vec<_> = pods.map(|pod| pod.metadata.clone()).collect();
        self.referee.pod_broke(metadata.pod_template_hash().unwrap(), self.now);
        self.write(Kind::ReplicaSet, &metadata.name, Verb::Delete { uid: metadata.uid });
        pods.into_iter().for_each(|pod| self.write(Kind::Pod, &pod.name, Verb::Delete { uid: pod.uid }));
    }

    fn position(&self) -> (String, Option<Phase>, Option<i32>, Vec<i32>, u32) {
        let status = &self.cluster.rollout().status;
        let weight = self.router.live.canary.weight;
        (status.stable_rs.clone(), status.phase.clone(), status.current_step_index, self.sizes(), weight)
    }
}

#[test]
fn a_wiped_status_promotes_nothing() {
    for (style, restarts) in CANARIES.into_iter().flat_map(|style| [(style, false), (style, true)]) {
        let mut world = paused_at_20(style);
        let before = world.position();
        world.wipe_status();
        if restarts {
            world.restart_controller();
        }
        world.run_to_rest();
        assert_eq!((world.position(), &world.violation), (before, &None), "{}", world.report());
    }
}

#[test]
fn a_wiped_status_switches_no_blue_green_rollout() {
    let mut world = deployed(Story::calm(Style::BlueGreen, 2, json!({"autoPromotionEnabled": false})), 1);
    world.set_image("v2");
    world.run_to_rest();
    let before = (world.position(), world.cluster.selected_by("active").to_owned());
    world.wipe_status();
    world.run_to_rest();
    assert_eq!((world.position(), world.cluster.selected_by("active").to_owned()), before);
}

#[test]
fn a_status_that_is_wiped_after_the_promotion_starts_no_update() {
    for style in CANARIES {
        let mut world = paused_at_20(style);
        world.promote();
        world.run_seconds(20);
        let promoted = world.cluster.rollout().status.stable_rs.clone();
        world.wipe_status();
        world.run_to_rest();
        let (stable, phase, _, sizes, _) = world.position();
        assert_eq!((stable, phase, sizes), (promoted, Some(Phase::Healthy), vec![0, 5]), "{}", world.report());
    }
}

#[test]
fn a_deleted_stable_replica_set_is_made_again() {
    for style in CANARIES {
        let mut world = paused_at_20(style);
        let before = world.position();
        world.delete_stable();
        world.run_to_rest();
        assert_eq!(world.position(), before, "{}", world.report());
    }
}

#[test]
fn a_stable_replica_set_that_nobody_remembers_holds_the_update_until_the_user_chooses() {
    for goes_back in [false, true] {
        let mut world = paused_at_20(Style::Services);
        let status = world.cluster.rollout().status.clone();
        world.delete_stable();
        world.restart_controller();
        world.run_to_rest();
        assert_eq!(world.position(), (status.stable_rs.clone(), Some(Phase::Degraded), Some(1), vec![1], 20));
        assert!(world.condition(ConditionType::Waiting).contains("was deleted"));

        if goes_back {
            world.set_image("v1");
        } else {
            world.patch_status(json!({"promoteFull": true}));
        }
        world.run_to_rest();
        let (stable, phase, ..) = world.position();
        let chosen = if goes_back { status.stable_rs } else { status.current_pod_hash };
        assert_eq!((stable, phase), (chosen, Some(Phase::Healthy)), "{}", world.report());
    }
}

#[test]
fn time_that_a_restart_cannot_account_for_does_not_count_towards_the_deadline() {
    let mut world = deployed(Story::calm(Style::Plain, 2, json!({"steps": [{"setWeight": 50}]})), 1);
    world.patch_spec(json!({"progressDeadlineSeconds": 100, "progressDeadlineAbort": true}));
    world.set_image("never-ready");
    world.run_seconds(90);
    world.restart_controller();
    world.run_seconds(90);
    assert!(!world.cluster.rollout().status.abort);
    world.run_seconds(15);
    assert!(world.cluster.rollout().status.abort);
}

#[test]
fn a_pause_whose_start_cannot_be_read_starts_again() {
    let mut world = deployed(Story::calm(Style::Plain, 2, json!({"steps": [{"pause": {"duration": 60}}]})), 1);
    world.set_image("v2");
    world.run_seconds(10);
    let status = json!({"pauseConditions": [{"reason": "CanaryPauseStep", "startTime": "9999-12-31T23:59:59Z"}]});
    let mut stored = json!(world.cluster.rollout());
    json_patch::merge(&mut stored["status"], &status);
    let snapshot = rollweir_engine::rollout::Snapshot { rollout: crate::cluster::decode(stored), ..world.snapshot() };
    let plan = rollweir_engine::rollout::plan(&snapshot, &mut world.controller.memory, world.now).plan;
    assert_eq!((plan.waiting.as_deref(), plan.actions.len()), (Some("a timed pause"), 1));
    assert_eq!(plan.actions[0].events[0].reason, "StatusMended");
}
