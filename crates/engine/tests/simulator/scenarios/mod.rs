//! Single stories, for what the random ones do not pin down.

mod aborts;
mod crossings;
mod failures;
mod gates;
mod inherited;
mod interference;
mod lost_state;
mod objects;
mod order;
mod plugin_steps;
mod requests;
mod routers;
mod sabotages;
mod settings;

use std::time::Duration;

use rollweir_api::ConditionType;
use rollweir_engine::plan::{Kind, Verb};
use serde_json::{Value, json};

use crate::story::{Story, Style};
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
        self.cluster
            .rollout()
            .status
            .condition(&kind)
            .map(|condition| condition.message.to_string())
            .unwrap_or_default()
    }

    fn patch(&mut self, kind: Kind, name: &str, mut patch: Value) {
        patch["metadata"]["name"] = name.into();
        patch["metadata"]["namespace"] = "test".into();
        self.write(kind, name, Verb::Patch(patch));
    }

    fn run_until_it(&mut self, holds: impl Fn(&Self) -> bool) {
        self.millis_until(holds);
    }

    fn run_seconds(&mut self, seconds: u64) {
        self.run_for(Duration::from_secs(seconds));
    }
}
