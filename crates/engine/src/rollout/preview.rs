//! The pods and weights that each step of an update comes to rest at, worked out from the spec alone.

use rollweir_api::{BlueGreenStrategy, CanaryStrategy, RolloutSpec};

use super::arithmetic::{Scale, Split, leeway, split_pods};
use super::steps;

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
    let mut stages = match (spec.canary(), spec.blue_green()) {
        (Some(strategy), _) => (0..strategy.steps.len()).map(|index| canary_step(spec, strategy, index)).collect(),
        (None, Some(strategy)) => blue_green_stages(spec, strategy),
        (None, None) => return Vec::new(),
    };
    stages.push(stage("promoted", spec.max_traffic_weight(), Split { canary: spec.replicas(), stable: 0 }));
    stages
}

fn canary_step(spec: &RolloutSpec, strategy: &CanaryStrategy, index: usize) -> StepPreview {
    let scale = Scale::of(spec);
    let mut weight = steps::weight_at(&strategy.steps, index, scale.total);
    let pods = if strategy.traffic_routing.is_none() {
        split_pods(scale.replicas, weight, leeway(spec).surge > 0)
    } else {
        let canary = steps::fixed_size_at(strategy, index, scale).unwrap_or(scale.pods_for(weight));
        weight = if canary > 0 { weight } else { 0 };
        let stable_weight = if strategy.dynamic_stable_scale {
            scale.total.saturating_sub(steps::room_at(&strategy.steps, index, weight))
        } else {
            scale.total
        };
        Split { canary, stable: scale.pods_for(stable_weight) }
    };
    StepPreview { step: Some(index), ..stage(&steps::describe(&strategy.steps[index]), weight, pods) }
}

fn blue_green_stages(spec: &RolloutSpec, strategy: &BlueGreenStrategy) -> Vec<StepPreview> {
    let stable = spec.replicas();
    vec![
        stage("preview", 0, Split { canary: strategy.preview_replica_count.unwrap_or(stable), stable }),
        stage("switch the active Service", 100, Split { canary: stable, stable }),
    ]
}

fn stage(description: &str, weight: i32, pods: Split) -> StepPreview {
    let description = description.to_owned();
    StepPreview { step: None, description, weight: Some(weight), canary_pods: pods.canary, stable_pods: pods.stable }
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
