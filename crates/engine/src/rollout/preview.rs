//! The pods and weights that each step of an update comes to rest at, worked out from the spec alone.

use rollweir_api::RolloutSpec;

use super::classify::Position;
use super::target::{Target, at_position};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepPreview {
    /// The index into `steps`; none for the promotion, and for the stages of blue-green.
    pub step: Option<usize>,
    pub description: String,
    /// The new revision's share of `maxTrafficWeight`. Without routing, the share that the pods approximate.
    pub weight: Option<i32>,
    pub canary_pods: i32,
    pub stable_pods: i32,
}

pub fn preview(spec: &RolloutSpec) -> Vec<StepPreview> {
    let stage = |at, description: String| {
        let Target { weight, pods, .. } = at_position(spec, at);
        let step = if let Position::Step(index) = at { Some(index) } else { None };
        StepPreview { step, description, weight: Some(weight), canary_pods: pods.canary, stable_pods: pods.stable }
    };
    let steps = spec.steps().iter().enumerate();
    let mut stages: Vec<_> = match (spec.canary(), spec.blue_green()) {
        (Some(_), _) => steps.map(|(index, step)| stage(Position::Step(index), step.describe())).collect(),
        (None, Some(_)) => vec![
            stage(Position::Preview, "preview".into()),
            stage(Position::ClearedToSwitch, "switch the active Service".into()),
        ],
        (None, None) => return Vec::new(),
    };
    let (weight, canary_pods) = (Some(spec.max_traffic_weight()), spec.replicas());
    stages.push(StepPreview { step: None, description: "promoted".into(), weight, canary_pods, stable_pods: 0 });
    stages
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_dynamic_stable_revision_gives_up_what_the_canary_takes() {
        let steps = json!([{"setCanaryScale": {"replicas": 4}}, {"setCanaryScale": {"matchTrafficWeight": true}}, {"setWeight": 25}]);
        let canary = json!({"steps": steps, "dynamicStableScale": true, "trafficRouting": {"istio": {}}});
        let spec = serde_json::from_value(json!({"replicas": 10, "strategy": {"canary": canary}})).unwrap();
        let rows: Vec<_> = preview(&spec).iter().map(|row| (row.weight, row.canary_pods, row.stable_pods)).collect();
        assert_eq!(rows, [(Some(0), 4, 10), (Some(0), 0, 10), (Some(25), 3, 8), (Some(100), 10, 0)]);
    }
}
