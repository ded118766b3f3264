//! Lists and writes that keep failing.

use rollweir_api::{ConditionType, Phase};
use rollweir_engine::plan::Kind;
use serde_json::json;

use super::{deployed, paused_at_20};
use crate::story::{Story, Style, analysis};
use crate::world::World;

impl World {
    fn restart_without_the_right_to_list_pods(&mut self) {
        self.cannot_list_pods = true;
        self.patch_spec(json!({"restartAt": self.now}));
    }

    /// Whether `Waiting` says this, without a break, from the sixth second on.
    fn keeps_waiting_for(&mut self, cause: &str) -> bool {
        self.run_seconds(5);
        (0..120).all(|_| {
            self.run_seconds(1);
            self.condition(ConditionType::Waiting).ends_with(cause)
        })
    }
}

#[test]
fn an_abort_acts_although_pods_cannot_be_listed() {
    for style in [Style::Plain, Style::Services, Style::Subsets] {
        let mut world = paused_at_20(style);
        world.restart_without_the_right_to_list_pods();
        assert!(world.keeps_waiting_for("cannot watch pods"));
        world.patch_status(json!({"abort": true}));
        world.run_seconds(60);
        let status = &world.cluster.rollout().status;
        assert_eq!((world.sizes(), world.router.live.canary.weight), (vec![5, 0], 0), "{}", world.report());
        assert_eq!((&status.phase, status.restarted_at), (&Some(Phase::Degraded), None));

        world.cannot_list_pods = false;
        world.run_to_rest();
        assert!(world.cluster.rollout().status.restarted_at.is_some());
        assert_eq!((world.condition(ConditionType::Waiting), &world.violation), (String::new(), &None));
    }
}

#[test]
fn a_failed_analysis_aborts_although_pods_cannot_be_listed() {
    let strategy = json!({"steps": [{"setWeight": 20}, {"pause": {}}], "analysis": analysis()});
    let mut world = deployed(Story::calm(Style::Subsets, 5, strategy), 1);
    world.set_image("v2");
    world.run_to_rest();
    world.restart_without_the_right_to_list_pods();
    let run = world.cluster.runs().next().unwrap().metadata.name.clone();
    world.patch(Kind::AnalysisRun, &run, json!({"status": {"phase": "Failed"}}));
    world.run_seconds(60);
    assert_eq!((world.sizes(), world.router.live.canary.weight), (vec![5, 0], 0), "{}", world.report());
}

#[test]
fn a_resize_that_gets_no_answer_is_named_and_holds_up_no_other() {
    let mut world = paused_at_20(Style::Plain);
    world.unanswered = Some(format!("patch ReplicaSet app-{}", world.cluster.rollout().status.current_pod_hash));
    world.patch_status(json!({"abort": true}));
    world.run_seconds(1);
    assert_eq!(world.sizes(), [5, 1]);
    assert!(world.keeps_waiting_for("a webhook is down"), "{}", world.report());
    world.unanswered = None;
    world.run_to_rest();
    assert_eq!(world.sizes(), [5, 0]);
}

#[test]
fn a_pod_that_cannot_be_relabelled_stays_named_while_it_is_tried_again() {
    let mut world = deployed(Story::calm(Style::Plain, 2, json!({})), 1);
    world.unanswered = Some("patch Pod".into());
    world.patch_spec(json!({"strategy": {"canary": {"stableMetadata": {"labels": {"role": "stable"}}}}}));
    world.run_seconds(10);
    world.now = world.controller.wake_at.unwrap();
    let snapshot = world.snapshot();
    let plan =
        |world: &mut World| rollweir_engine::rollout::plan(&snapshot, &mut world.controller.memory, world.now).plan;
    let retry = plan(&mut world).actions.remove(0);
    world.controller.memory.started(&retry);
    let during = plan(&mut world);
    assert!(during.actions.is_empty() && during.waiting.is_some_and(|cause| cause.ends_with("a webhook is down")));
}

#[test]
fn a_blue_green_retry_is_no_fast_rollback_while_its_deadline_cannot_be_removed() {
    let mut world = deployed(Story::calm(Style::BlueGreen, 2, json!({})), 1);
    world.set_image("v2");
    world.run_to_rest();
    let active = world.cluster.selected_by("active").to_owned();
    world.patch_spec(json!({"strategy": {"blueGreen": {"autoPromotionEnabled": false}}}));
    world.set_image("v1");
    world.run_to_rest();
    world.patch_status(json!({"abort": true}));
    world.run_seconds(1);
    world.unanswered = Some("patch ReplicaSet".into());
    world.patch_status(json!({"abort": false}));
    world.run_seconds(10);
    world.unanswered = None;
    world.run_to_rest();
    let status = &world.cluster.rollout().status;
    assert_eq!((world.cluster.selected_by("active"), &status.phase), (&*active, &Some(Phase::Paused)));
    assert_eq!(status.aborted_at, None);
}
