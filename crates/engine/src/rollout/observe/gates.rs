//! The AnalysisRuns and Experiments that the spec asks for, and those that some decisions name.

use rollweir_api::analysis::CachedRun;
use rollweir_api::experiment::Experiment;
use rollweir_api::{AnalysisPhase, ExperimentStep, RolloutAnalysis, RolloutSpec, WeightDestination};

use crate::analysis::RunPurpose;
use crate::experiment::destinations;
use crate::rollout::decisions::Decisions;
use crate::rollout::snapshot::Snapshot;
use crate::traffic::Backend;

/// What the spec asks for this purpose at the decided step.
pub fn analysis<'a>(spec: &'a RolloutSpec, decisions: &Decisions, purpose: RunPurpose) -> Option<&'a RolloutAnalysis> {
    let analysis = match purpose {
        RunPurpose::Step(index) => return spec.steps().get(usize::try_from(index).ok()?)?.analysis.as_deref(),
        RunPurpose::Background => {
            let has_started = |analysis: &&RolloutAnalysis| {
                decisions.step.is_none_or(|index| index >= analysis.starting_step.unwrap_or(0))
            };
            spec.canary()?.analysis.as_ref().filter(has_started)
        }
        RunPurpose::PrePromotion => spec.blue_green()?.pre_promotion_analysis.as_ref(),
        RunPurpose::PostPromotion => spec.blue_green()?.post_promotion_analysis.as_ref(),
    };
    analysis.filter(|analysis| !analysis.templates.is_empty())
}

pub fn experiment_step<'a>(spec: &'a RolloutSpec, decisions: &Decisions) -> Option<&'a ExperimentStep> {
    spec.steps().get(usize::try_from(decisions.step?).ok()?)?.experiment.as_deref()
}

pub fn weighted_experiment<'a>(snapshot: &'a Snapshot, decisions: &Decisions) -> Option<&'a Experiment> {
    let step = experiment_step(&snapshot.rollout.spec, decisions)?;
    snapshot
        .experiment(&decisions.experiment)
        .filter(|_| step.templates.iter().any(|template| template.weight.is_some()))
}

pub fn named_run<'a>(snapshot: &'a Snapshot, decisions: &Decisions, purpose: RunPurpose) -> Option<&'a CachedRun> {
    snapshot.run(&decisions.run(purpose)?.name)
}

/// True too when the spec asks for no such analysis.
pub fn has_passed(snapshot: &Snapshot, decisions: &Decisions, purpose: RunPurpose) -> bool {
    analysis(&snapshot.rollout.spec, decisions, purpose).is_none()
        || named_run(snapshot, decisions, purpose).is_some_and(CachedRun::passed)
}

/// Whether the current step's analysis or Experiment has passed.
pub fn has_step_passed(snapshot: &Snapshot, decisions: &Decisions) -> bool {
    let has_experiment = experiment_step(&snapshot.rollout.spec, decisions).is_some();
    has_passed(snapshot, decisions, RunPurpose::Step(decisions.step.unwrap_or(0)))
        && (!has_experiment || snapshot.experiment(&decisions.experiment).is_some_and(Experiment::passed))
}

/// Whether a run or an Experiment is named that does not exist.
pub fn is_yet_to_be_created(snapshot: &Snapshot, decisions: &Decisions) -> bool {
    decisions.named_runs().any(|named| snapshot.run(&named.name).is_none())
        || (!decisions.experiment.is_empty() && snapshot.experiment(&decisions.experiment).is_none())
}

pub fn is_failure(phase: AnalysisPhase) -> bool {
    matches!(phase, AnalysisPhase::Failed | AnalysisPhase::Error)
}

/// What has failed among all that the stored status names, for when the spec cannot be trusted.
pub fn stored_failure(snapshot: &Snapshot, stored: &Decisions) -> Option<String> {
    let runs = stored.named_runs().filter_map(|named| snapshot.run(&named.name));
    let run = runs.filter(|run| is_failure(run.phase) && !run.cut_short).map(|run| &run.metadata.name).min();
    let experiment =
        snapshot.experiment(&stored.experiment).filter(|it| is_failure(it.status.phase) && !it.is_cut_short());
    let failed = run.or(experiment.map(|it| &it.metadata.name))?;
    (stored.aborted_at.is_none() && !stored.promote_full).then(|| format!("{failed} has failed"))
}

/// The weighted templates of the current Experiment that can serve.
pub fn experiment_backends(snapshot: &Snapshot, decisions: &Decisions) -> Vec<Backend> {
    let step = experiment_step(&snapshot.rollout.spec, decisions);
    let Some((step, experiment)) = step.zip(snapshot.experiment(&decisions.experiment)) else { return Vec::new() };
    let backend = |destination: WeightDestination| {
        let ports = &snapshot.service(&destination.service_name)?.spec.ports;
        let port = ports.iter().find(|port| port.name == "http").or(ports.first()).map_or(0, |port| port.port);
        Some(Backend {
            service: destination.service_name,
            pod_template_hash: destination.pod_template_hash,
            weight: destination.weight.try_into().ok()?,
            port: port.try_into().ok()?,
        })
    };
    destinations(step, experiment).into_iter().filter_map(backend).collect()
}
