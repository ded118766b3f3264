//! The lines above a tree.

use rollweir_api::analysis::AnalysisRun;
use rollweir_api::experiment::Experiment;
use rollweir_api::{ConditionStatus, ConditionType, ObjectMeta, ReplicaSet, Rollout};

use crate::output::{Cell, Table};
use rollweir_views::health::{Health, images_of, roles, step_of, strategy_of};
use rollweir_views::weight::Weight;

pub(super) fn of_rollout(rollout: &Rollout, replica_sets: &[ReplicaSet]) -> Table {
    let (health, status) = (Health::of(rollout), &rollout.status);
    let mut summary = heading(&rollout.metadata, health.phase.as_str(), &health.message);
    let waiting = status.condition(&ConditionType::Waiting).filter(|it| it.status == ConditionStatus::True);
    let images = replica_sets.iter().filter(|it| it.spec.replicas > 0).map(|it| describe_images(rollout, it));
    let replicas = format!(
        "{} desired, {} current, {} updated, {} ready, {} available",
        rollout.spec.replicas(),
        status.replicas,
        status.updated_replicas,
        status.ready_replicas,
        status.available_replicas,
    );
    let fields = [
        ("Waiting", waiting.map(|condition| condition.message.to_string())),
        ("Strategy", Some(strategy_of(rollout).to_owned())),
        ("Step", step_of(rollout)),
        ("Weight", Weight::of(rollout, replica_sets).map(|weight| weight.to_string())),
        ("Images", images.reduce(|left, right| format!("{left}; {right}"))),
        ("Replicas", Some(replicas)),
    ];
    for (label, value) in fields {
        value.into_iter().for_each(|value| summary.field(label, Cell::new(value)));
    }
    summary
}

pub(super) fn of_experiment(experiment: &Experiment) -> Table {
    heading(&experiment.metadata, experiment.status.phase.as_str(), &experiment.status.message)
}

pub(super) fn of_run(run: &AnalysisRun) -> Table {
    heading(&run.metadata, run.status.phase.as_str(), &run.status.message)
}

fn heading(metadata: &ObjectMeta, phase: &str, message: &str) -> Table {
    let mut summary = Table::default();
    summary.field("Name", Cell::new(&metadata.name));
    summary.field("Namespace", Cell::new(&metadata.namespace));
    summary.field("Status", Cell::state(phase));
    if !message.is_empty() {
        summary.field("Message", Cell::new(message));
    }
    summary
}

fn describe_images(rollout: &Rollout, replica_set: &ReplicaSet) -> String {
    let images = images_of(&replica_set.spec.template);
    let roles = Some(roles(rollout, replica_set.hash()).join(", ")).filter(|roles| !roles.is_empty());
    format!("{} ({})", images.join(", "), roles.as_deref().unwrap_or("old"))
}
