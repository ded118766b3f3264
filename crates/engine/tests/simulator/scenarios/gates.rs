//! Limits, brakes, windows and groups, on small fleets.

use std::time::Duration;

use rollweir_api::{ConditionType, Phase, names};
use serde_json::{Value, json};

use crate::fleet::Fleet;
use crate::story::{Story, Style, analysis};

type Place = (&'static str, Option<&'static str>);
const ALONE: Place = ("a", None);
const TOGETHER: Place = ("a", Some("shop"));

/// Canaries of 5 that wait for a person at 20%.
fn fleet(places: &[Place], releases: Value) -> Fleet {
    let steps = json!({"steps": [{"setWeight": 20}, {"pause": {}}, {"setWeight": 60}]});
    fleet_of(Story::calm(Style::Services, 5, steps), places, releases)
}

fn fleet_of(story: Story, places: &[Place], releases: Value) -> Fleet {
    let mut fleet =
        Fleet::new(places.iter().map(|(namespace, group)| (story.clone(), *namespace, *group)).collect(), 1, true);
    fleet.configure(releases);
    fleet
}

fn limit(most: u32) -> Value {
    json!({"limits": [{"name": "all", "maxActive": most}]})
}

impl Fleet {
    fn wait(&mut self, seconds: u64) {
        self.run_for(Duration::from_secs(seconds));
        assert_eq!(self.violation(), None, "{}", self.report());
    }

    fn push_each(&mut self, indices: impl IntoIterator<Item = usize>) {
        for index in indices {
            self.push(index);
            self.wait(1);
        }
        self.wait(20);
    }

    fn command(&mut self, index: usize, status: Value) {
        self.seats[index].world.patch_status(status);
        self.wait(20);
    }

    fn promote(&mut self, index: usize) {
        self.command(index, json!({"pauseConditions": null}));
    }

    /// A letter for each: Healthy, Paused, Degraded, queued, held, or moving.
    fn states(&self) -> String {
        let state = |status: &rollweir_api::RolloutStatus| match (
            status.phase.clone().unwrap(),
            &*status.condition(&ConditionType::Progressing).unwrap().reason,
        ) {
            (Phase::Progressing, "RolloutQueued") => 'q',
            (Phase::Progressing, "RolloutHeld") => 'h',
            (Phase::Progressing, _) => 'm',
            (phase, _) => phase.to_string().remove(0),
        };
        self.seats.iter().map(|seat| state(&seat.world.cluster.rollout().status)).collect()
    }

    fn message(&self, index: usize) -> &str {
        &self.seats[index].world.cluster.rollout().status.message
    }

    fn close_for(&mut self, seconds: u64) {
        self.configure(
            json!({"windows": [{"name": "w", "from": self.now, "until": self.now + Duration::from_secs(seconds)}]}),
        );
    }

    fn requests(&self) -> Vec<usize> {
        self.seats.iter().map(|seat| seat.world.requests.len()).collect()
    }
}

#[test]
fn the_line_goes_by_priority_then_by_namespaces_in_turn_then_by_arrival_and_outlasts_a_crash() {
    let mut fleet = fleet(&[ALONE, ALONE, ALONE, ("b", None), ("b", None), ALONE], limit(1));
    fleet.annotate(5, names::PRIORITY_ANNOTATION, "1");
    fleet.push_each([0, 2, 1, 3, 4, 5]);
    assert_eq!(fleet.states(), "Pqqqqq");
    assert_eq!(
        fleet.message(1),
        "waiting for a place under the limit all (maxActive 1); it joined the line at place 2"
    );
    assert_eq!(fleet.seats[1].world.sizes(), [5]);

    let before = fleet.requests();
    fleet.crash();
    fleet.wait(3600);
    assert_eq!(fleet.requests(), before);
    let mut order = Vec::new();
    while let Some(paused) = fleet.states().find('P') {
        order.push(paused);
        fleet.promote(paused);
    }
    assert_eq!(order, [0, 5, 3, 2, 4, 1]);
}

#[test]
fn waiting_in_line_costs_one_request() {
    let cost = |releases| {
        let mut fleet = fleet_of(
            Story::calm(Style::Plain, 1, json!({"steps": [{"pause": {"duration": 9}}]})),
            &[ALONE; 8],
            releases,
        );
        (0..8).for_each(|index| fleet.push(index));
        fleet.wait(600);
        assert_eq!(fleet.states(), "HHHHHHHH");
        fleet.requests().iter().sum::<usize>()
    };
    assert!(cost(limit(2)) <= cost(json!({})) + 8 * 2);
}

#[test]
fn a_large_update_is_not_starved_and_goes_alone_if_it_exceeds_the_pods_allowed() {
    let mut fleet = fleet(&[ALONE; 3], json!({"limits": [{"name": "pods", "maxSurgePods": 12}]}));
    fleet.seats[1].world.patch_spec(json!({"replicas": 20}));
    fleet.seats[1].watch.was_resized = true;
    fleet.wait(20);
    fleet.push_each(0..3);
    assert_eq!(fleet.states(), "Pqq");
    fleet.promote(0);
    assert_eq!(fleet.states(), "HPq");
    fleet.promote(1);
    assert_eq!(fleet.states(), "HHq", "the old pods count until they are gone");
    fleet.wait(40);
    assert_eq!(fleet.states(), "HHP");
}

#[test]
fn the_brake_holds_until_it_is_resumed_whatever_becomes_of_the_aborted() {
    let halt_after = json!({"failures": 2, "within": "30m"});
    let mut fleet = fleet(&[ALONE; 4], json!({"limits": [{"name": "all", "maxActive": 1, "haltAfter": halt_after}]}));
    fleet.push_each(0..4);
    fleet.command(0, json!({"abort": true}));
    fleet.command(1, json!({"abort": true}));
    assert_eq!(fleet.states(), "DDqq");
    assert!(fleet.message(2).contains("until it is resumed"));
    for index in [0, 1] {
        fleet.seats[index].world.set_image("v1");
    }
    fleet.wait(7200);
    fleet.crash();
    fleet.wait(20);
    assert_eq!(fleet.states(), "HHqq");
    fleet.resume();
    fleet.wait(20);
    fleet.command(2, json!({"abort": true}));
    assert_eq!(fleet.states(), "HHDP");
}

#[test]
fn a_closed_window_holds_a_step_that_raises_the_share_and_stops_the_deadline() {
    for style in [Style::Plain, Style::Services, Style::Subsets, Style::PingPong, Style::BlueGreen] {
        let steps = json!({"steps": [{"setWeight": 20}, {"pause": {}}, {"analysis": analysis()}, {"setWeight": 60}]});
        let mut story = Story::calm(
            style,
            5,
            if style == Style::BlueGreen { json!({"autoPromotionEnabled": false}) } else { steps },
        );
        json_patch::merge(&mut story.spec, &json!({"progressDeadlineSeconds": 30, "progressDeadlineAbort": true}));
        let mut fleet = fleet_of(story, &[ALONE; 2], json!({}));
        fleet.push_each([0]);
        fleet.close_for(3600);
        fleet.push_each([1]);
        fleet.promote(0);
        fleet.wait(3000);
        assert_eq!(fleet.states(), "hq", "{style:?}");
        assert!(fleet.message(0).starts_with("the release window w is closed until Thu 2026-01-01 01:0"));
        let index = fleet.seats[0].world.cluster.rollout().status.current_step_index;
        assert_eq!(index, (style != Style::BlueGreen).then_some(2), "the analysis runs, as it raises nothing");
        // Argo's `promote` skips to the next step by itself.
        fleet.command(0, json!({"currentStepIndex": index.map(|_| 3)}));
        assert_eq!(fleet.states(), "hq", "{style:?}");
        fleet.wait(700);
        assert_eq!(fleet.states(), "HP", "{style:?}");
    }
}

#[test]
fn nothing_holds_scaling_a_restart_an_abort_or_the_way_back_to_stable() {
    let mut fleet = fleet(&[ALONE; 2], json!({}));
    fleet.push_each([0]);
    fleet.close_for(3600);
    fleet.push_each([1]);
    for seat in &mut fleet.seats {
        seat.world.referee.restarting(&seat.world.cluster.rollout().clone(), seat.world.now);
        seat.world.patch_spec(json!({"replicas": 10, "restartAt": fleet.now.round(jiff::Unit::Second).unwrap()}));
        seat.world.referee.resized(seat.world.cluster.rollout());
    }
    fleet.wait(120);
    assert_eq!([0, 1].map(|index| fleet.seats[index].world.sizes()), [vec![10, 2], vec![10]]);
    assert!(fleet.seats.iter().all(|seat| seat.world.cluster.rollout().status.restarted_at.is_some()));
    fleet.command(0, json!({"abort": true}));
    fleet.seats[1].world.set_image("v1");
    fleet.wait(60);
    assert_eq!((&*fleet.states(), fleet.seats[0].world.sizes()), ("DH", vec![10, 0]));
    fleet.command(0, json!({"abort": false}));
    assert_eq!((&*fleet.states(), fleet.seats[0].world.sizes()), ("qH", vec![10, 0]));
}

#[test]
fn a_template_that_replaces_a_canary_in_a_closed_window_sends_its_traffic_back() {
    for style in [Style::Plain, Style::Services, Style::Subsets] {
        let mut fleet =
            fleet_of(Story::calm(style, 5, json!({"steps": [{"setWeight": 20}, {"pause": {}}]})), &[ALONE], json!({}));
        fleet.push_each([0]);
        fleet.close_for(3600);
        fleet.push_each([0]);
        assert_eq!((&*fleet.states(), fleet.seats[0].world.sizes()), ("q", vec![5, 0]), "{style:?}");
    }
}

#[test]
fn a_person_lets_one_update_through_and_that_leaves_an_event() {
    let mut fleet = fleet(&[ALONE; 2], json!({}));
    fleet.close_for(3600);
    fleet.push_each([0, 1]);
    fleet.seats.iter_mut().for_each(|seat| seat.watch.was_let_through = true);
    let hash = fleet.seats[0].world.cluster.rollout().status.current_pod_hash.clone();
    fleet.annotate(0, names::LET_THROUGH_ANNOTATION, &hash);
    fleet.command(1, json!({"promoteFull": true}));
    assert_eq!(fleet.states(), "PH");
    for seat in &fleet.seats {
        assert!(seat.world.events.iter().any(|event| event.reason == "RolloutLetThrough"));
    }
    fleet.promote(0);
    fleet.push_each([0]);
    assert_eq!(fleet.states(), "qH");
}

#[test]
fn a_group_starts_together_steps_together_and_aborts_together() {
    let mut fleet = fleet(&[TOGETHER, TOGETHER, TOGETHER, ("b", Some("shop"))], json!({}));
    fleet.push(0);
    fleet.wait(6);
    assert_eq!(fleet.states(), "qHHH");
    fleet.push_each([1, 3]);
    assert_eq!(fleet.states(), "PPHP");
    fleet.promote(0);
    assert_eq!((&*fleet.states(), fleet.message(0)), ("hPHP", "waiting for 1 in the group shop"));
    fleet.command(1, json!({"abort": true}));
    assert_eq!(fleet.states(), "DDHP");
    assert!(fleet.message(0).ends_with("Rollout 1 of its group was aborted"));

    fleet.crash();
    fleet.push_each([2]);
    assert_eq!(fleet.states(), "DDPP", "an abort from before it began is none of its business");
    fleet.promote(2);
    fleet.seats[0].world.patch_status(json!({"abort": false}));
    fleet.wait(1);
    fleet.command(1, json!({"abort": false}));
    fleet.promote(0);
    fleet.promote(1);
    assert_eq!(fleet.states(), "HHHP");
}

#[test]
fn a_group_passes_a_limit_whole_and_alone_if_it_is_larger() {
    let mut fleet = fleet(&[ALONE, TOGETHER, TOGETHER, TOGETHER, ALONE], limit(2));
    fleet.push_each(0..5);
    assert_eq!(fleet.states(), "Pqqqq");
    fleet.promote(0);
    assert_eq!(fleet.states(), "HPPPq");
    (1..4).for_each(|index| fleet.promote(index));
    assert_eq!(fleet.states(), "HHHHP");
}

#[test]
fn a_paused_rollout_takes_no_place_and_a_config_without_gates_lets_all_go() {
    let mut fleet = fleet(&[ALONE; 3], limit(1));
    fleet.seats[0].world.patch_spec(json!({"paused": true}));
    fleet.push_each(0..3);
    assert_eq!((&*fleet.states(), fleet.seats[0].world.sizes()), ("PPq", vec![5]));
    fleet.configure(json!({}));
    fleet.wait(20);
    assert_eq!(fleet.states(), "PPP");
}
