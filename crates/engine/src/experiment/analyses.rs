//! An Experiment's AnalysisRuns. A run's name is saved before the run is made, so a crash cannot double it.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use rollweir_api::analysis::{Argument, CachedRun};
use rollweir_api::experiment::{ExperimentAnalysis, ExperimentRunStatus};
use rollweir_api::{AnalysisPhase, ObjectMeta, names};
use serde_json::json;

use super::pass::ExperimentPlanner;
use crate::analysis::size::brief;
use crate::analysis::{CHECKED_BYTES, TemplateError, cut_short, fill_text};
use crate::plan::{EventLevel, Kind};
use crate::time::later;
use crate::write::{create, event, owned_by};

/// How long after the Experiment a template may arrive, as when one file holds both.
const TEMPLATE_GRACE: SignedDuration = SignedDuration::from_secs(2);

impl<'a> ExperimentPlanner<'a> {
    pub fn follow_analyses(&mut self) {
        let statuses = self.analyses().map(|analysis| self.follow_analysis(analysis));
        self.status.analysis_runs = statuses.filter(|it| !it.analysis_run.is_empty() || it.phase.is_final()).collect();
        if self.experiment.status.phase.is_final() {
            for run in self.snapshot.runs.iter().filter(|run| !run.phase.is_final() && !run.terminated) {
                let message = format!("Terminating {}", run.metadata.name);
                let terminating = event(EventLevel::Detail, "AnalysisRunTerminating", message);
                self.change(cut_short(Kind::AnalysisRun, &run.metadata), Some(terminating));
            }
        }
    }

    /// Chooses each run's name, once the templates are available.
    pub fn name_runs(&mut self) {
        if self.status.available_at.is_none() || self.status.phase.is_final() {
            return;
        }
        for analysis in self.analyses() {
            if self.status.analysis(&analysis.name).is_none() {
                let first = format!("{}-{}", self.experiment.metadata.name, analysis.name);
                let mut candidates =
                    std::iter::once(first.clone()).chain((1..).map(|clash| format!("{first}.{clash}")));
                // An unfinished run of that name is one that Argo made just before it stopped.
                let usable = |name: &String| self.run(name).is_none_or(|run| !run.phase.is_final() && !run.terminated);
                let analysis_run = candidates.find(usable).unwrap_or(first);
                let name = analysis.name.clone();
                self.status.analysis_runs.push(ExperimentRunStatus { name, analysis_run, ..Default::default() });
            }
        }
    }

    /// Whether some analysis has shown nothing yet: its run is not made, or a metric's latest try ended in an error.
    pub fn awaits_analysis(&self) -> bool {
        let has_begun = |it: &ExperimentRunStatus| it.phase.is_final() || self.run(&it.analysis_run).is_some();
        if !self.analyses().all(|analysis| self.status.analysis(&analysis.name).is_some_and(has_begun)) {
            return true;
        }
        let live = self.snapshot.runs.iter().filter_map(|run| run.live.as_ref());
        live.flat_map(|run| &run.status.metric_results).any(|result| !result.dry_run && result.consecutive_error > 0)
    }

    fn follow_analysis(&mut self, analysis: &ExperimentAnalysis) -> ExperimentRunStatus {
        let saved = self.experiment.status.analysis(&analysis.name).cloned().unwrap_or_default();
        let is_over = self.experiment.spec.terminate || self.experiment.status.phase.is_final();
        let (phase, message) = match self.run(&saved.analysis_run) {
            _ if saved.phase.is_final() || self.experiment.status.phase.is_final() => (saved.phase, saved.message),
            Some(run) if run.cut_short => (AnalysisPhase::Inconclusive, "The run was cut short".to_owned()),
            Some(run) => (run.phase, run.message.to_string()),
            None if is_over => (saved.phase, saved.message),
            None if saved.phase == AnalysisPhase::Running => {
                (AnalysisPhase::Error, format!("AnalysisRun '{}' not found", saved.analysis_run))
            }
            None => match self.make_run(analysis, &saved.analysis_run) {
                Ok(setback) => (AnalysisPhase::Pending, setback),
                Err(detail) => (AnalysisPhase::Error, format!("Analysis '{}': {detail}", analysis.name)),
            },
        };
        ExperimentRunStatus {
            name: analysis.name.clone(),
            analysis_run: saved.analysis_run,
            phase,
            message: brief(message),
        }
    }

    /// Without a name yet, only checks the templates, so that a fault shows before the pods are waited for.
    fn make_run(&mut self, analysis: &ExperimentAnalysis, name: &str) -> Result<String, String> {
        // The runs that this pass leaves out are made by the passes that follow its writes.
        if self.template_bytes >= CHECKED_BYTES {
            return Ok(String::new());
        }
        self.template_bytes += self.snapshot.templates.weight_of(&[analysis.template()]) + self.shared_bytes();
        let args = if name.is_empty() { analysis.args.clone() } else { self.arguments(analysis)? };
        let spec = &self.experiment.spec;
        let flattened = self.snapshot.templates.flatten_with(
            &[analysis.template()],
            &args,
            &spec.dry_run,
            &spec.measurement_retention,
        );
        let grace = later(self.snapshot.memory.first_seen.unwrap_or(self.now), TEMPLATE_GRACE);
        match flattened {
            Err(TemplateError::NotFound { .. }) if self.waits_until(grace) => Ok(String::new()),
            Err(error) => Err(error.to_string()),
            Ok(_) if name.is_empty() => Ok(String::new()),
            Ok(run) => {
                let write = create(Kind::AnalysisRun, self.run_metadata(name), run);
                self.require(write, None)
            }
        }
    }

    /// What the Experiment itself adds to each of its runs.
    fn shared_bytes(&self) -> usize {
        let spec = &self.experiment.spec;
        json!([spec.dry_run, spec.measurement_retention, spec.analysis_run_metadata]).to_string().len()
    }

    fn arguments(&self, analysis: &ExperimentAnalysis) -> Result<Vec<Argument>, String> {
        let mut values = BTreeMap::new();
        values.extend(self.status.available_at.map(|time| ("experiment.availableAt".to_owned(), time.to_string())));
        values.extend(self.ends_at().map(|time| ("experiment.finishedAt".to_owned(), time.to_string())));
        for template in self.templates().filter(|_| !analysis.args.is_empty()) {
            if let Some(pods) = self.pods_of(template) {
                values.insert(format!("templates.{}.podTemplateHash", template.name), pods.hash().to_owned());
                values.insert(format!("templates.{}.replicaset.name", template.name), pods.metadata.name.clone());
            }
        }
        let fill = |arg: &Argument| {
            let value = arg.value.as_deref().map(|value| fill_text(value, &values)).transpose();
            Ok(Argument { value: value.map_err(|error| error.to_string())?, ..arg.clone() })
        };
        analysis.args.iter().map(fill).collect()
    }

    fn run_metadata(&self, name: &str) -> ObjectMeta {
        let extra = self.experiment.spec.analysis_run_metadata.clone();
        let mut labels = extra.labels;
        let instance = self.experiment.metadata.labels.get(names::INSTANCE_LABEL);
        labels.extend(instance.map(|instance| (names::INSTANCE_LABEL, instance)));
        ObjectMeta { labels, annotations: extra.annotations, ..owned_by("Experiment", &self.experiment.metadata, name) }
    }

    fn run(&self, name: &str) -> Option<&'a CachedRun> {
        self.snapshot.runs.iter().map(AsRef::as_ref).find(|run: &&CachedRun| run.metadata.name == name)
    }
}
