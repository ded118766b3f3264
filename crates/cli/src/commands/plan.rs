//! `plan`: the pods and the weight at each step, from a manifest alone.

use anyhow::{Result, ensure};
use clap::Args;
use rollweir_api::{ResourceKind, Rollout};
use rollweir_engine::rollout::{StepPreview, preview};
use serde::Serialize;

use crate::lint::Linter;
use crate::manifest::{Files, Input};
use crate::output::{Cell, Printer, Table};
use rollweir_views::decode;
use rollweir_views::health::strategy_of;

#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    files: Files,
    /// Plan for this many pods instead of spec.replicas, as when an autoscaler sets it
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(i32).range(0..))]
    replicas: Option<i32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RolloutPlan {
    name: String,
    strategy: &'static str,
    replicas: i32,
    /// False if traffic simply follows the pods, so that a weight is only approached.
    routed: bool,
    max_weight: i32,
    steps: Vec<Stage>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stage {
    /// As in `status.currentStepIndex`.
    index: Option<usize>,
    description: String,
    weight: Option<i32>,
    canary_pods: i32,
    stable_pods: i32,
}

impl Plan {
    pub fn run(self, printer: &Printer) -> Result<()> {
        let Input { documents, failures, .. } = self.files.read();
        failures.into_iter().next().map_or(Ok(()), Err)?;
        let (linter, mut plans) = (Linter::new(&documents), Vec::new());
        for document in documents.iter().filter(|it| it.resource_kind() == Some(ResourceKind::Rollout)) {
            linter.refuse_errors(document)?;
            let mut rollout: Rollout = decode(&document.object)?;
            rollout.spec.replicas = self.replicas.or(rollout.spec.replicas);
            plans.push(RolloutPlan::of(&rollout));
        }
        ensure!(!plans.is_empty(), "found no Rollout to plan");
        printer.show(&plans, || plans.iter().map(RolloutPlan::describe).collect::<Vec<_>>().join("\n"))
    }
}

impl RolloutPlan {
    fn of(rollout: &Rollout) -> Self {
        let spec = &rollout.spec;
        let stage = |StepPreview { step, description, weight, canary_pods, stable_pods }| Stage {
            index: step,
            description,
            weight,
            canary_pods,
            stable_pods,
        };
        Self {
            name: rollout.metadata.name.clone(),
            strategy: strategy_of(rollout),
            replicas: spec.replicas(),
            routed: spec.traffic_routing().is_some() || spec.blue_green().is_some(),
            max_weight: spec.max_traffic_weight(),
            steps: preview(spec).into_iter().map(stage).collect(),
        }
    }

    fn describe(&self) -> String {
        let mut table = Table::headed(&["STEP", "ACTION", "WEIGHT", "NEW PODS", "STABLE PODS", "TRAFFIC"]);
        for stage in &self.steps {
            table.push([
                Cell::or_dash(stage.index),
                Cell::new(&stage.description),
                Cell::or_dash(stage.weight),
                Cell::new(stage.canary_pods),
                Cell::new(stage.stable_pods),
                Cell::or_dash(self.percent_of_traffic(stage).map(|percent| format!("{percent}%"))),
            ]);
        }
        let traffic = if self.routed { "" } else { ", no traffic routing" };
        format!("Rollout {}: {}, {} replicas{traffic}\n{table}", Cell::new(&self.name), self.strategy, self.replicas)
    }

    /// The new revision's share, to a tenth of a percent.
    fn percent_of_traffic(&self, stage: &Stage) -> Option<f64> {
        let (part, whole) = if self.routed {
            (stage.weight?, f64::from(self.max_weight))
        } else {
            (stage.canary_pods, f64::from(stage.canary_pods) + f64::from(stage.stable_pods))
        };
        (whole > 0.0).then(|| (1000.0 * f64::from(part) / whole).round() / 10.0)
    }
}
