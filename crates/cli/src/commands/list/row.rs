//! What a list says about one object.

use std::fmt;

use rollweir_api::{AnalysisPhase, ReplicaSet, ResourceKind, Rollout};
use rollweir_engine::rollout::Gate;
use rollweir_views::trouble::{of_pods, trouble};
use serde_json::Value;

use crate::output::Cell;
use rollweir_views::Family;
use rollweir_views::decode;
use rollweir_views::health::{Health, step_of, strategy_of};
use rollweir_views::weight::Weight;

/// `explain` has the rest.
const LONGEST_CAUSE: usize = 120;

pub struct Row {
    /// Those under [`Row::headings`].
    pub cells: Vec<Cell>,
    pub status: String,
    pub is_stuck: bool,
    cause: String,
}

impl Row {
    pub fn headings(kind: ResourceKind) -> &'static [&'static str] {
        match kind {
            ResourceKind::Rollout => &["STRATEGY", "STATUS", "STEP", "WEIGHT", "DESIRED", "UP-TO-DATE", "AVAILABLE"],
            _ => &["STATUS"],
        }
    }

    pub fn of(kind: ResourceKind, object: &Value, family: &Family<'_>) -> Self {
        if kind != ResourceKind::Rollout {
            let phase: AnalysisPhase = decode(&object["status"]["phase"]).unwrap_or_default();
            let cause = object["status"]["message"].as_str().unwrap_or_default().to_owned();
            return Self {
                cells: vec![Cell::state(phase)],
                status: phase.to_string(),
                is_stuck: phase.is_bad(),
                cause,
            };
        }
        match decode(object) {
            Ok(rollout) => Self::of_rollout(&rollout, family),
            Err(error) => {
                let mut cells = vec![Cell::new("-"); Self::headings(kind).len()];
                cells[1] = Cell::state("Unreadable");
                Self { cells, status: "Unreadable".to_owned(), is_stuck: true, cause: error.root_cause().to_string() }
            }
        }
    }

    fn of_rollout(rollout: &Rollout, family: &Family<'_>) -> Self {
        let replica_sets: Vec<ReplicaSet> = family.owned("ReplicaSet", &rollout.metadata);
        let health = Health::of(rollout);
        let trouble = trouble(rollout, &health);
        let cells = vec![
            Cell::new(strategy_of(rollout)),
            Cell::state(&health.phase),
            Cell::or_dash(step_of(rollout)),
            Cell::or_dash(Weight::of(rollout, &replica_sets).map(|weight| weight.carried())),
            Cell::new(rollout.spec.replicas()),
            Cell::new(rollout.status.updated_replicas),
            Cell::new(rollout.status.available_replicas),
        ];
        let is_stuck = trouble.is_some();
        let cause = of_pods(rollout, &replica_sets, family).or(trouble).unwrap_or(health.message);
        Self { cells, status: health.phase.to_string(), is_stuck, cause }
    }

    /// Puts the place in line that it has now for the one at which it joined.
    pub fn set_place(&mut self, place: usize) {
        self.cause = format!("place {place} in line: {}", Gate::stem(&self.cause));
    }

    pub fn cause_cell(&self) -> Cell {
        match self.cause.chars().count() {
            0 => Cell::new("-"),
            1..=LONGEST_CAUSE => Cell::new(&self.cause),
            _ => Cell::new(format_args!("{:.LONGEST_CAUSE$}…", self.cause)),
        }
    }
}

/// All that can change but the age, by which a watch tells whether to print the row again.
impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cells.iter().try_for_each(|cell| write!(formatter, "{cell} "))?;
        formatter.write_str(&self.cause)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use rollweir_views::Objects;

    #[test]
    fn a_planned_pause_is_not_stuck_and_all_else_that_stands_still_is() {
        let waiting = json!([{"type": "Waiting", "status": "True", "reason": "TrafficRouting", "message": "no route"}]);
        let paused = |reason| json!({"phase": "Paused", "message": reason, "pauseConditions": [{"reason": reason}]});
        for (mut status, is_stuck, cause) in [
            (json!({"phase": "Healthy"}), false, ""),
            (json!({"phase": "Progressing", "message": "more replicas"}), false, "more replicas"),
            (paused("CanaryPauseStep"), false, "CanaryPauseStep"),
            (paused("InconclusiveAnalysisRun"), true, "InconclusiveAnalysisRun"),
            (json!({"phase": "Healthy", "conditions": waiting}), true, "TrafficRouting: no route"),
            (json!({"phase": "Degraded", "message": "timed out"}), true, "timed out"),
            (json!({"observedGeneration": ""}), true, "waiting for the controller to see the new spec"),
        ] {
            status.as_object_mut().unwrap().entry("observedGeneration").or_insert("0".into());
            let objects = Objects::default();
            let row = Row::of(ResourceKind::Rollout, &json!({"status": status}), &Family::new(&objects));
            assert_eq!((row.is_stuck, row.cause.as_str()), (is_stuck, cause));
        }
    }
}
