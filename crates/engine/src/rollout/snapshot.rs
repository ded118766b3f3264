//! What a pass is given, and what the controller must cache for it.

use std::sync::Arc;

use rollweir_api::analysis::CachedRun;
use rollweir_api::experiment::Experiment;
use rollweir_api::{
    AnalysisTemplateRef, ConditionType, LabelSelector, Pod, PodTemplate, ReplicaSet, Rollout, Service, Workload,
    WorkloadKind, names,
};

use super::clearance::Clearance;
use super::settings::Settings;
use crate::analysis::Templates;
use crate::plugins::KnownPlugins;

/// One Rollout and the objects around it. None may be older than our own last write to it.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub rollout: Arc<Rollout>,
    pub workload: Option<Arc<Workload>>,
    /// Its own, and those of its namespace that nobody controls.
    pub replica_sets: Vec<Arc<ReplicaSet>>,
    /// Those it names, those marked with its name, and those of its Experiments.
    pub services: Vec<Arc<Service>>,
    /// Those of its ReplicaSets, if [`needs_pods`].
    pub pods: Vec<Arc<Pod>>,
    pub runs: Vec<Arc<CachedRun>>,
    pub experiments: Vec<Arc<Experiment>>,
    pub templates: Templates,
    pub settings: Settings,
    pub plugins: KnownPlugins,
    /// None where no release gate applies.
    pub clearance: Option<Clearance>,
    /// Whether requests are queueing for budget.
    pub backlog: bool,
    /// Why pods, templates or the workload could not be listed, so that their absence here means nothing.
    pub unreadable: Option<String>,
    /// Whether the objects that the Rollout names come from watches, which may trail the Rollout's own. A fault that
    /// they could explain is then not reported, and `Memory::suspects_lag` asks for them to be read afresh.
    pub may_lag: bool,
    /// Set if the API server would drop fields of the pod template.
    pub stored_template: Option<StoredTemplate>,
}

/// The pod template as the API server would store it, which is what makes a revision.
#[derive(Clone, Debug)]
pub struct StoredTemplate {
    pub template: PodTemplate,
    pub dropped_fields: Vec<String>,
}

impl Snapshot {
    pub(super) fn template(&self) -> &PodTemplate {
        self.stored_template.as_ref().map_or(self.written_template(), |stored| &stored.template)
    }

    pub(super) fn selector(&self) -> Option<&LabelSelector> {
        self.rollout.spec.selector.as_ref().or_else(|| self.workload.as_ref()?.spec.selector.as_ref())
    }

    pub(super) fn service(&self, name: &str) -> Option<&Service> {
        self.services.iter().find(|service| service.metadata.name == name).map(AsRef::as_ref)
    }

    pub(super) fn selected_by(&self, service: &str) -> Option<&str> {
        self.service(service)?.selected_hash()
    }

    /// How many edits of the spec the status has yet to describe.
    pub(super) fn unobserved_edits(&self) -> Option<i64> {
        self.rollout.metadata.generation.checked_sub(self.rollout.status.observed_generation.parse().ok()?)
    }

    /// Whether the status describes a valid spec as it is now.
    pub(super) fn is_observed(&self) -> bool {
        let (status, workload) = (&self.rollout.status, self.workload.as_ref());
        self.unobserved_edits() == Some(0)
            && status.workload_observed_generation.parse().ok() == workload.map(|it| it.metadata.generation)
            && status.condition(&ConditionType::InvalidSpec).is_none()
    }

    pub(super) fn run(&self, name: &str) -> Option<&CachedRun> {
        self.runs.iter().find(|run| run.metadata.name == name).map(AsRef::as_ref)
    }

    pub(super) fn experiment(&self, name: &str) -> Option<&Experiment> {
        self.experiments.iter().find(|experiment| experiment.metadata.name == name).map(AsRef::as_ref)
    }

    /// The Rollout's pod template, or else its workload's, as the user wrote it.
    pub fn written_template(&self) -> &PodTemplate {
        self.workload.as_ref().map_or(&self.rollout.spec.template, |workload| workload.pod_template())
    }
}

/// The objects that a Rollout names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct References {
    pub services: Vec<String>,
    pub workload: Option<(WorkloadKind, String)>,
    /// Without those that these templates name in turn.
    pub templates: Vec<AnalysisTemplateRef>,
}

pub fn references(rollout: &Rollout) -> References {
    let workload = rollout.spec.workload_ref.as_ref();
    References {
        services: rollout.spec.named_services().map(|(_, name)| name.to_owned()).collect(),
        workload: workload.and_then(|workload| Some((workload.workload_kind()?, workload.name.clone()))),
        templates: Templates::for_rollout(rollout, |_| None).references().collect(),
    }
}

/// Whether a pass reads pods: for a restart, or for ephemeral metadata.
pub fn needs_pods(rollout: &Rollout, replica_sets: &[Arc<ReplicaSet>]) -> bool {
    let relabelled =
        |set: &Arc<ReplicaSet>| set.metadata.annotations.contains_key(names::EPHEMERAL_METADATA_ANNOTATION);
    rollout.is_restarting()
        || rollout.spec.ephemeral_metadata().iter().any(Option::is_some)
        || replica_sets.iter().any(relabelled)
}
