//! The AnalysisRuns and Experiments that the spec asks for, and those that some decisions name.

use rollweir_api::analysis::CachedRun;
use rollweir_api::experiment::Experiment;
use rollweir_api::{ExperimentStep, RolloutAnalysis, WeightDestination};

use super::Observation;
use crate::analysis::RunPurpose;
use crate::experiment::destinations;
use crate::rollout::decisions::Decisions;
use crate::traffic::Backend;

impl<'a> Observation<'a> {
    /// What the spec asks for this purpose at the decided step.
    pub fn analysis(&self, decisions: &Decisions, purpose: RunPurpose) -> Option<&'a RolloutAnalysis> {
        let analysis = match purpose {
            RunPurpose::Step(index) => return self.spec.steps().get(usize::try_from(index).ok()?)?.analysis.as_deref(),
            RunPurpose::Background => {
                let has_started = |analysis: &&RolloutAnalysis| {
                    decisions.step.is_none_or(|index| index >= analysis.starting_step.unwrap_or(0))
                };
                self.spec.canary()?.analysis.as_ref().filter(has_started)
            }
            RunPurpose::PrePromotion => self.spec.blue_green()?.pre_promotion_analysis.as_ref(),
            RunPurpose::PostPromotion => self.spec.blue_green()?.post_promotion_analysis.as_ref(),
        };
        analysis.filter(|analysis| !analysis.templates.is_empty())
    }

    pub fn experiment_step(&self, decisions: &Decisions) -> Option<&'a ExperimentStep> {
        self.spec.steps().get(usize::try_from(decisions.step?).ok()?)?.experiment.as_deref()
    }

    pub fn weighted_experiment(&self, decisions: &Decisions) -> Option<&'a Experiment> {
        let step = self.experiment_step(decisions)?;
        let is_weighted = step.templates.iter().any(|template| template.weight.is_some());
        self.snapshot.experiment(&decisions.experiment).filter(|_| is_weighted)
    }

    pub fn named_run(&self, decisions: &Decisions, purpose: RunPurpose) -> Option<&'a CachedRun> {
        self.snapshot.run(&decisions.run(purpose)?.name)
    }

    /// True too when the spec asks for no such analysis.
    pub fn has_passed(&self, decisions: &Decisions, purpose: RunPurpose) -> bool {
        self.analysis(decisions, purpose).is_none() || self.named_run(decisions, purpose).is_some_and(CachedRun::passed)
    }

    /// Whether the current step's analysis or Experiment has passed.
    pub fn has_step_passed(&self, decisions: &Decisions) -> bool {
        let has_experiment = self.experiment_step(decisions).is_some();
        self.has_passed(decisions, RunPurpose::Step(decisions.step.unwrap_or(0)))
            && (!has_experiment || self.snapshot.experiment(&decisions.experiment).is_some_and(Experiment::passed))
    }

    /// Whether a run or an Experiment is named that does not exist.
    pub fn is_yet_to_be_created(&self, decisions: &Decisions) -> bool {
        decisions.named_runs().any(|named| self.snapshot.run(&named.name).is_none())
            || (!decisions.experiment.is_empty() && self.snapshot.experiment(&decisions.experiment).is_none())
    }

    /// What has failed among all that the stored status names, for when the spec cannot be trusted.
    pub fn stored_failure(&self) -> Option<String> {
        let (snapshot, stored) = (self.snapshot, &self.decided);
        let runs = stored.named_runs().filter_map(|named| snapshot.run(&named.name));
        let run = runs.filter(|run| run.phase.is_failure() && !run.cut_short).map(|run| &run.metadata.name).min();
        let experiment =
            snapshot.experiment(&stored.experiment).filter(|it| it.status.phase.is_failure() && !it.is_cut_short());
        let failed = run.or(experiment.map(|it| &it.metadata.name))?;
        (stored.aborted_at.is_none() && !stored.promote_full).then(|| format!("{failed} has failed"))
    }

    /// The weighted templates of the current Experiment that can serve.
    pub fn experiment_backends(&self, decisions: &Decisions) -> Vec<Backend> {
        let Some(step) = self.experiment_step(decisions) else { return Vec::new() };
        let Some(experiment) = self.snapshot.experiment(&decisions.experiment) else { return Vec::new() };
        let backend = |destination: WeightDestination| {
            let ports = &self.snapshot.service(&destination.service_name)?.spec.ports;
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
}
