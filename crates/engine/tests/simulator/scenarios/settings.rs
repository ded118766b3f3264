//! What single fields of the spec do. The random stories show only that they break no rule.

use rollweir_api::Phase;
use serde_json::{Value, json};

use super::deployed;
use crate::story::{Story, Style};
use crate::world::World;

fn updated(story: Story) -> World {
    let mut world = deployed(story, 1);
    world.set_image("v2");
    world.run_to_rest();
    world
}

fn routed(replicas: i32, strategy: Value) -> World {
    updated(Story::calm(Style::Services, replicas, strategy))
}

impl World {
    /// The sizes, oldest revision first, and the canary's weight.
    fn split(&self) -> (Vec<i32>, u32) {
        assert_eq!(self.violation, None, "{}", self.report());
        (self.sizes(), self.router.live.canary.weight)
    }

    fn promoted_once(&mut self) -> &Self {
        self.promote();
        self.run_to_rest();
        self
    }

    /// Runs until this holds, and returns how many milliseconds that took.
    pub(super) fn millis_until(&mut self, holds: impl Fn(&Self) -> bool) -> u32 {
        let has_come = |_: &u32| {
            self.run_for(std::time::Duration::from_millis(1));
            holds(self)
        };
        (1..120_000).find(has_come).unwrap_or_else(|| panic!("it never came\n{}", self.report()))
    }
}

#[test]
fn a_weight_is_a_share_of_max_traffic_weight() {
    let steps = json!([{"setWeight": 250}, {"pause": {}}]);
    let world = routed(10, json!({"steps": steps, "trafficRouting": {"maxTrafficWeight": 1000}}));
    assert_eq!((world.split(), world.router.live.stable.weight), ((vec![10, 3], 250), 750));
}

#[test]
fn a_dynamic_stable_keeps_its_pods_while_the_canary_has_a_size_of_its_own() {
    let (fixed, matching) = (json!({"replicas": 2}), json!({"matchTrafficWeight": true}));
    let pause = json!({"pause": {}});
    let steps = json!([{"setCanaryScale": fixed}, {"setWeight": 50}, pause, {"setCanaryScale": matching}, pause]);
    let mut world = routed(10, json!({"steps": steps, "dynamicStableScale": true}));
    assert_eq!(world.split(), (vec![10, 2], 50));
    assert_eq!(world.promoted_once().split(), (vec![5, 5], 50));
    assert_eq!(world.promoted_once().split(), (vec![0, 10], 0));
}

#[test]
fn no_revision_with_traffic_has_fewer_than_the_minimum_of_pods() {
    let steps = json!([{"setWeight": 5}, {"pause": {}}, {"setWeight": 95}, {"pause": {}}]);
    let mut world = routed(10, json!({"steps": steps, "dynamicStableScale": true, "minPodsPerReplicaSet": 3}));
    assert_eq!(world.split(), (vec![10, 3], 5));
    assert_eq!(world.promoted_once().split(), (vec![3, 10], 95));
}

#[test]
fn a_threshold_lets_the_weight_rise_before_the_last_pods_are_available() {
    let thresholds = [
        (json!(null), 20..21),
        (json!({"type": "Percent", "value": 50}), 10..20),
        (json!({"type": "Pods", "value": 17}), 17..20),
    ];
    for (threshold, expected) in thresholds {
        let strategy = json!({"steps": [{"setWeight": 50}, {"pause": {}}], "replicaProgressThreshold": threshold});
        let mut world = deployed(Story::calm(Style::Services, 40, strategy), 1);
        world.set_image("v2");
        world.millis_until(|world| world.router.live.canary.weight == 50);
        let available = world.cluster.pods().filter(|pod| pod.is_ready()).count() - 40;
        assert!(expected.contains(&available), "{threshold}: {available} pods");
    }
}

#[test]
fn a_weight_waits_for_min_ready_seconds() {
    let mut story = Story::calm(Style::Services, 5, json!({"steps": [{"setWeight": 20}, {"pause": {}}]}));
    story.spec["minReadySeconds"] = 20.into();
    let mut world = deployed(story, 1);
    world.set_image("v2");
    world.millis_until(|world| world.cluster.pods().filter(|pod| pod.is_ready()).count() == 6);
    assert!((20_000..22_000).contains(&world.millis_until(|world| world.router.live.canary.weight == 20)));
    assert!(world.cluster.replica_sets().all(|set| set.spec.min_ready_seconds == 20));
}

#[test]
fn blue_green_promotes_itself_after_its_time_unless_that_is_switched_off() {
    let has_switched = |world: &World| world.cluster.selected_by("active") == world.cluster.selected_by("preview");
    let mut world = deployed(Story::calm(Style::BlueGreen, 2, json!({"autoPromotionSeconds": 20})), 1);
    world.set_image("v2");
    world.millis_until(|world| world.cluster.rollout().status.phase == Some(Phase::Paused));
    // The pause's start is stored in whole seconds.
    assert!((19_000..=20_000).contains(&world.millis_until(has_switched)));

    let strategy = json!({"autoPromotionSeconds": 20, "autoPromotionEnabled": false});
    let mut world = updated(Story::calm(Style::BlueGreen, 2, strategy));
    assert!(!has_switched(&world));
    assert!(has_switched(world.promoted_once()));
}
