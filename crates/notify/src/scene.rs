//! What conditions and templates see.

use jiff::Timestamp;
use rollweir_api::{ConditionStatus, ConditionType, RolloutStatus, Workload, names};
use rollweir_expr::Variables;
use rollweir_gotemplate::{Data, Numbers};
use serde_json::{Value, json};

use crate::config::{Config, MASK};

#[derive(Clone, Default)]
pub struct Scene {
    pub rollout: Value,
    /// Null if there are none.
    pub runs: Value,
    /// None if the Rollout has only changed.
    pub event: Option<Occurrence>,
    pub is_stuck: bool,
    pub now: Timestamp,
    /// For output that people read.
    pub hides_secrets: bool,
}

/// An event of a Rollout.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Occurrence {
    pub reason: String,
    pub message: String,
    pub is_warning: bool,
    /// Its id in the Rollout's outbox, if it is there.
    pub outcome: Option<i64>,
}

/// Since when the Rollout has named a cause that holds it up.
pub fn stuck_since(status: &RolloutStatus) -> Option<Timestamp> {
    let waiting = status.condition(&ConditionType::Waiting).filter(|it| it.status == ConditionStatus::True);
    // A release gate holds an update on purpose.
    waiting.filter(|it| !it.reason.starts_with("Release")).map(|it| it.last_transition_time)
}

impl Scene {
    /// Of the `runs`, those of the Rollout's present revision are kept, newest first.
    pub fn of(mut rollout: Value, workload: Option<&Workload>, mut runs: Vec<Value>, now: Timestamp) -> Self {
        (rollout["apiVersion"], rollout["kind"]) = (names::API_VERSION.into(), "Rollout".into());
        if let Some(workload) = workload {
            rollout["spec"]["template"] = json!(workload.pod_template());
            if rollout["spec"]["selector"].is_null() {
                rollout["spec"]["selector"] = json!(workload.spec.selector);
            }
        }
        let revision = |object: &Value| object["metadata"]["annotations"][names::REVISION_ANNOTATION].clone();
        let hash = &rollout["status"]["currentPodHash"];
        runs.retain(|run| run["metadata"]["labels"][names::HASH_LABEL] == *hash && revision(run) == revision(&rollout));
        runs.sort_by_key(|run| std::cmp::Reverse(run["metadata"]["creationTimestamp"].to_string()));
        Self { rollout, runs: if runs.is_empty() { Value::Null } else { runs.into() }, now, ..Self::default() }
    }

    pub fn variables(&self, config: &Config) -> Variables {
        self.with_values(config, |values| Variables::new(values, self.now))
    }

    /// Templates written for Argo expect floats after an event, and integers otherwise.
    pub fn data(&self, config: &Config) -> Data {
        let numbers = if self.event.is_some() { Numbers::Floats } else { Numbers::Integers };
        self.with_values(config, |values| Data::new(values, numbers, self.now))
    }

    fn with_values<T>(&self, config: &Config, make: impl FnOnce(&[(&'static str, &Value)]) -> T) -> T {
        let secrets = config.secrets.iter().map(|(key, value)| (key, if self.hides_secrets { MASK } else { value }));
        let event = self.event.as_ref().map(|it| json!({"reason": it.reason, "message": it.message}));
        make(&[
            ("rollout", &self.rollout),
            ("analysisRuns", &self.runs),
            ("secrets", &secrets.collect()),
            ("context", &config.context),
            ("event", &event.unwrap_or_default()),
        ])
    }
}
