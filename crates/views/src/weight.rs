//! The share of traffic that a canary really has, which is not always the one that its step asks for.

use std::fmt;

use rollweir_api::{ReplicaSet, Rollout};
use rollweir_engine::rollout::{Stage, Standing};

#[derive(Debug, PartialEq)]
pub struct Weight {
    /// What the routes hold or, without routing, the canary's share of the available pods.
    actual: i32,
    /// What the steps so far ask for.
    set: i32,
    /// Whether the routes send traffic to a revision that has no available pod.
    is_unserved: bool,
}

impl Weight {
    /// The part of it that pods are there to serve.
    pub fn carried(&self) -> i32 {
        if self.is_unserved { 0 } else { self.actual }
    }

    /// None at rest, and where it would take ReplicaSets that could not be read.
    pub fn of(rollout: &Rollout, replica_sets: &[ReplicaSet]) -> Option<Self> {
        let Rollout { spec, status, .. } = rollout;
        spec.canary().filter(|_| !status.is_fully_promoted())?;
        let available = |set: &ReplicaSet| i64::from(set.status.available_replicas);
        let pods_of = |hash: &str| replica_sets.iter().filter(|set| set.hash() == hash).map(available).sum::<i64>();
        let set = asked_for(rollout);
        if spec.traffic_routing().is_some() {
            let canary = status.canary.weights.clone().unwrap_or_default().canary;
            let hash =
                if canary.pod_template_hash.is_empty() { &status.current_pod_hash } else { &canary.pod_template_hash };
            let is_unserved = canary.weight > 0 && !replica_sets.is_empty() && pods_of(hash) == 0;
            return Some(Self { actual: canary.weight, set, is_unserved });
        }
        // The status also counts the pods of older revisions, which a caller need not read.
        let counted = replica_sets.iter().map(available).reduce(|left, right| left + right)?;
        let all = counted.max(status.available_replicas.into()).max(1);
        let share = (100 * pods_of(&status.current_pod_hash) + all / 2) / all;
        Some(Self { actual: share.try_into().ok()?, set, is_unserved: false })
    }
}

fn asked_for(rollout @ Rollout { spec, status, .. }: &Rollout) -> i32 {
    let index = usize::try_from(status.current_step_index.unwrap_or(0)).unwrap_or_default();
    match spec.steps().get(..=index) {
        _ if status.abort || Standing::of(rollout).stage == Stage::Queued => 0,
        Some(reached) if !status.promote_full => reached.iter().rev().find_map(|step| step.set_weight).unwrap_or(0),
        _ => spec.max_traffic_weight(),
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { actual, is_unserved: true, .. } => {
                write!(formatter, "0 ({actual} is routed, but no pod is available)")
            }
            Self { actual, set, .. } if actual != set => write!(formatter, "{actual} (set to {set})"),
            Self { actual, .. } => write!(formatter, "{actual}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use rollweir_api::names::HASH_LABEL;
    use serde_json::{Value, json};

    use super::*;
    use crate::decode;

    fn shown(routing: Value, weights: Value, pods: &[(&str, i32)]) -> Option<String> {
        let canary = json!({"steps": [{"setWeight": 20}], "trafficRouting": routing});
        let status = json!({"stableRS": "old", "currentPodHash": "new", "canary": {"weights": weights}});
        let rollout = decode(&json!({"spec": {"strategy": {"canary": canary}}, "status": status})).unwrap();
        let set = |(hash, count): &(&str, i32)| {
            decode(&json!({"metadata": {"labels": {HASH_LABEL: hash}}, "status": {"availableReplicas": count}}))
                .unwrap()
        };
        Weight::of(&rollout, &pods.iter().map(set).collect::<Vec<_>>()).map(|weight| weight.to_string())
    }

    #[test]
    fn without_routing_the_weight_is_that_of_the_available_pods() {
        let plain = |pods| shown(Value::Null, Value::Null, pods);
        assert_eq!(plain(&[("old", 4), ("new", 1)]).unwrap(), "20");
        assert_eq!(plain(&[("old", 4), ("new", 0)]).unwrap(), "0 (set to 20)");
        assert_eq!(plain(&[("old", 2), ("new", 1)]).unwrap(), "33 (set to 20)");
        assert_eq!(plain(&[]), None);
    }

    #[test]
    fn with_routing_it_is_what_the_routes_hold_and_pods_can_serve() {
        let routed = |weights, pods| shown(json!({"istio": {}}), weights, pods).unwrap();
        assert_eq!(routed(Value::Null, &[("old", 5)]), "0 (set to 20)");
        assert_eq!(routed(json!({"canary": {"weight": 20}}), &[("old", 5), ("new", 1)]), "20");
        assert!(routed(json!({"canary": {"weight": 20}}), &[("old", 5)]).starts_with("0 (20 is routed"));
    }
}
