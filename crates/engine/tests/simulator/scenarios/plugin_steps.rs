//! Steps that a plugin carries out.

use rollweir_api::{ConditionType, Phase, StepPhase};
use rollweir_engine::plugins::StepAnswer;
use serde_json::json;

use super::deployed;
use crate::step_plugin::answer;
use crate::story::{Story, Style};
use crate::world::World;

fn updating(script: impl IntoIterator<Item = Option<StepAnswer>>) -> World {
    let plugin = json!({"plugin": {"name": "step", "config": {"a": 1}}});
    let mut world = deployed(Story::calm(Style::Services, 5, json!({"steps": [{"setWeight": 20}, plugin, plugin]})), 1);
    world.step_plugin.script.extend(script);
    world.set_image("v2");
    world
}

impl World {
    fn step_calls(&self) -> Vec<String> {
        self.step_plugin.calls.iter().map(|call| format!("{} {}", call.operation, call.index)).collect()
    }
}

#[test]
fn a_step_is_run_again_after_its_back_off_with_the_status_of_its_last_sound_answer() {
    let mut world = updating([StepPhase::Running, StepPhase::Error].map(answer).map(Some));
    world.run_until_it(|world| world.step_plugin.calls.len() == 1);
    let waits = [2, 3].map(|count| world.millis_until(|world| world.step_plugin.calls.len() == count) / 1000);
    assert!((10..=11).contains(&waits[0]) && (29..=30).contains(&waits[1]), "{waits:?}");
    assert_eq!(world.step_plugin.calls[2].status.as_ref().unwrap().as_str(), r#"{"last":"Running"}"#);
    world.run_to_rest();
    let status = &world.cluster.rollout().status;
    let executions = Vec::from_iter(status.canary.step_plugin_statuses.iter().map(|run| run.executions));
    assert_eq!((&status.phase, executions), (&Some(Phase::Healthy), vec![3, 1]));
}

#[test]
fn a_failed_step_aborts_and_undoes_those_that_succeeded_and_a_retry_starts_afresh() {
    let mut world = updating([StepPhase::Successful, StepPhase::Failed].map(answer).map(Some));
    world.run_to_rest();
    assert!(world.condition(ConditionType::Progressing).ends_with("Step Plugin 3 (step) failed: said"));
    assert_eq!(world.step_calls(), ["Run 1", "Run 2", "Abort 1"]);
    world.patch_status(json!({"abort": false}));
    world.run_to_rest();
    assert_eq!(world.step_calls()[3..], ["Run 1", "Run 2"]);
    assert_eq!((world.step_plugin.calls[3].executions, &world.violation), (0, &None));
}

#[test]
fn a_hung_plugin_does_not_hold_up_an_aborts_traffic_and_its_step_is_undone_after_a_crash() {
    let mut world = updating([Some(answer(StepPhase::Successful)), None]);
    world.run_until_it(|world| world.step_plugin.calls.len() == 2);
    world.patch_status(json!({"abort": true}));
    assert!(world.millis_until(|world| world.router.live.canary.weight == 0) < 100);
    world.restart_controller();
    world.run_to_rest();
    assert_eq!(world.step_calls()[2..], ["Abort 2", "Abort 1"]);
}

#[test]
fn a_running_step_that_is_skipped_is_terminated_once() {
    for command in [json!({"promoteFull": true}), json!({"currentStepIndex": 3})] {
        let mut world = updating([StepPhase::Running, StepPhase::Running].map(answer).map(Some));
        world.run_seconds(9);
        world.patch_status(command);
        world.run_to_rest();
        assert_eq!(world.step_calls(), ["Run 1", "Terminate 1"]);
        assert_eq!(world.cluster.rollout().status.canary.step_plugin_statuses[1].phase, Some(StepPhase::Failed));
    }
}

#[test]
fn a_plugin_that_is_down_is_named_and_a_disabled_one_passes() {
    let down = std::iter::repeat_n(Some(StepAnswer::Unavailable("it is down".into())), 10);
    let mut world = updating(down.chain([Some(StepAnswer::Disabled)]));
    world.run_until_it(|world| world.condition(ConditionType::Waiting) == "it is down");
    world.run_to_rest();
    let status = &world.cluster.rollout().status;
    let run = &status.canary.step_plugin_statuses[0];
    assert_eq!((&status.phase, run.disabled, run.executions), (&Some(Phase::Healthy), true, 0));
}

#[test]
fn a_retry_ends_the_aborts_delay_and_a_first_step_that_wants_no_canary_drains_it() {
    let mut world = super::paused_at_20(Style::Services);
    world.step_plugin.script.push_back(Some(answer(StepPhase::Failed)));
    world.step_plugin.script.push_back(None);
    world.patch_spec(json!({"strategy": {"canary": {"steps": [{"plugin": {"name": "step"}}]}}}));
    world.run_until_it(|world| world.cluster.rollout().status.abort);
    world.run_seconds(7);
    world.patch_status(json!({"abort": false}));
    world.run_seconds(7);
    assert_eq!((world.sizes(), &world.violation), (vec![5, 0], &None), "{}", world.report());
}
