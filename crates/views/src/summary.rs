//! One Rollout as a row of the fleet.

use jiff::Timestamp;
use rollweir_api::{ConditionType, Phase, ReplicaSet, Rollout, StringMap};
use rollweir_engine::rollout::GateKind;
use serde::Serialize;

use crate::actions::{self, Action, Offer};
use crate::explain::Wait;
use crate::health::{Health, images_of, step_of, strategy_of, unseen_change};
use crate::objects::Family;
use crate::patches::is_paused;
use crate::trouble::{of_pods, trouble};
use crate::weight::Weight;

/// How much a Rollout needs a person, most first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Attention {
    #[default]
    Failed,
    Stuck,
    /// Until it is promoted. A timed pause counts as moving.
    Paused,
    Moving,
    Held,
    Healthy,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub namespace: String,
    pub name: String,
    pub labels: StringMap,
    pub attention: Attention,
    pub phase: String,
    pub cause: String,
    /// A closer cause, for those who may see pods.
    #[serde(skip)]
    pub pod_cause: Option<String>,
    pub strategy: &'static str,
    pub step: Option<String>,
    /// In percent.
    pub weight: Option<i64>,
    pub images: Vec<String>,
    pub replicas: i32,
    pub available: i32,
    /// Its last progress.
    pub since: Option<Timestamp>,
    /// See [`actions::position`].
    pub position: String,
    /// Those that suit several Rollouts at once: ending a pause, and aborting.
    pub offers: Vec<Offer>,
}

impl Summary {
    pub fn of(rollout: &Rollout, family: &Family<'_>) -> Self {
        let Rollout { metadata, spec, status } = rollout;
        let (replica_sets, health): (Vec<ReplicaSet>, _) = (family.owned("ReplicaSet", metadata), Health::of(rollout));
        let (trouble, wait) = (trouble(rollout, &health), Wait::stated(rollout, None));
        let attention = match &health.phase {
            Phase::Degraded => Attention::Failed,
            _ if trouble.is_some() => Attention::Stuck,
            Phase::Paused if wait.as_ref().is_none_or(|wait| wait.until.is_none()) => Attention::Paused,
            Phase::Healthy => Attention::Healthy,
            _ if unseen_change(rollout).is_none() && GateKind::named_in(status).is_some() => Attention::Held,
            _ => Attention::Moving,
        };
        let current = replica_sets.iter().find(|set| set.hash() == status.current_pod_hash);
        let template = current.filter(|_| spec.workload_ref.is_some()).map_or(&spec.template, |set| &set.spec.template);
        // A row has little room, and what comes after these words is the news.
        let message = health.message.trim_start_matches("RolloutAborted: Rollout ").to_owned();
        let suits_many =
            |it: &Offer| it.action == Action::Abort || (it.action == Action::Promote && is_paused(rollout));
        Self {
            namespace: metadata.namespace.to_string(),
            name: metadata.name.clone(),
            labels: metadata.labels.clone(),
            attention,
            phase: health.phase.to_string(),
            cause: wait.map(|wait| wait.cause).filter(|_| attention != Attention::Failed).unwrap_or(message),
            pod_cause: of_pods(rollout, &replica_sets, family),
            strategy: strategy_of(rollout),
            step: step_of(rollout),
            weight: Weight::of(rollout, &replica_sets)
                .map(|weight| percent(weight.carried(), spec.max_traffic_weight())),
            images: images_of(template),
            replicas: spec.replicas(),
            available: status.available_replicas,
            since: status.condition(&ConditionType::Progressing).map(|condition| condition.last_update_time),
            position: actions::position(rollout),
            offers: actions::offers(rollout).into_iter().filter(suits_many).collect(),
        }
    }

    pub fn unreadable(namespace: &str, name: &str, cause: String) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            phase: "Unreadable".to_owned(),
            cause,
            ..Self::default()
        }
    }
}

pub(crate) fn percent(part: i32, whole: i32) -> i64 {
    let whole = i64::from(whole.max(1));
    (100 * i64::from(part) + whole / 2) / whole
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Objects;

    #[test]
    fn what_needs_a_person_is_told_from_what_goes_on_by_itself() {
        let paused = |step| json!({"phase": "Paused", "currentStepIndex": step, "pauseConditions": [{"reason": "CanaryPauseStep"}]});
        let waiting =
            |reason| json!({"conditions": [{"type": "Waiting", "status": "True", "reason": reason, "message": "why"}]});
        for (mut status, attention, cause) in [
            (json!({"phase": "Degraded", "message": "timed out"}), Attention::Failed, "timed out"),
            (waiting("TrafficRouting"), Attention::Stuck, "why"),
            (paused(0), Attention::Paused, "paused by a pause step until promoted"),
            (paused(1), Attention::Moving, "paused by a pause step until its time is up"),
            (waiting("ReleaseWindow"), Attention::Held, "why"),
            (json!({"phase": "Healthy"}), Attention::Healthy, ""),
        ] {
            status["observedGeneration"] = "0".into();
            let spec = json!({"strategy": {"canary": {"steps": [{"pause": {}}, {"pause": {"duration": 5}}]}}});
            let rollout = serde_json::from_value(json!({"spec": spec, "status": status})).unwrap();
            let summary = Summary::of(&rollout, &Family::new(&Objects::default()));
            assert_eq!((summary.attention, summary.cause.as_str()), (attention, cause));
        }
    }
}
