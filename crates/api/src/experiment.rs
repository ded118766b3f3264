//! The Experiment resource: short-lived ReplicaSets, and the analyses that judge them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::analysis::{AnalysisPhase, Argument, CUT_SHORT_ANNOTATION};
use crate::wire::is_default;
use crate::{
    AnalysisRunMetadata, AnalysisTemplateRef, Condition, DryRun, LabelSelector, MeasurementRetention, ObjectMeta,
    PodTemplate, SpecError, TemplateService,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct Experiment {
    pub metadata: ObjectMeta,
    pub spec: ExperimentSpec,
    #[serde(skip_serializing_if = "is_default")]
    pub status: ExperimentStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    metadata: ObjectMeta,
    spec: ExperimentSpec,
    status: ExperimentStatus,
}

/// A finished Experiment makes no more pods, so it does without its pod templates, which are most of its size.
impl From<Stored> for Experiment {
    fn from(Stored { metadata, mut spec, status }: Stored) -> Self {
        for template in spec.templates.iter_mut().filter(|_| status.phase.is_final()) {
            template.template = PodTemplate::default();
        }
        Self { metadata, spec, status }
    }
}

impl Experiment {
    /// Whether it was we who terminated it.
    pub fn is_cut_short(&self) -> bool {
        self.metadata.annotations.contains_key(CUT_SHORT_ANNOTATION)
    }

    /// Whether it may complete a step: it succeeded by itself, or a user terminated it.
    pub fn passed(&self) -> bool {
        self.status.phase == AnalysisPhase::Successful && !self.is_cut_short()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExperimentSpec {
    pub templates: Vec<ExperimentTemplate>,
    /// Counted from `status.availableAt`. Without it, the Experiment runs until its required analyses end.
    #[serde(skip_serializing_if = "is_default")]
    pub duration: String,
    #[serde(skip_serializing_if = "is_default")]
    pub progress_deadline_seconds: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub terminate: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub analyses: Vec<ExperimentAnalysis>,
    #[serde(skip_serializing_if = "is_default")]
    pub scale_down_delay_seconds: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: Vec<DryRun>,
    #[serde(skip_serializing_if = "is_default")]
    pub measurement_retention: Vec<MeasurementRetention>,
    #[serde(skip_serializing_if = "is_default")]
    pub analysis_run_metadata: AnalysisRunMetadata,
    /// Set by whoever had to leave a part of the spec unread, which makes it invalid.
    #[serde(skip)]
    pub unreadable: Option<Box<SpecError>>,
}

impl ExperimentSpec {
    pub fn progress_deadline_seconds(&self) -> i32 {
        self.progress_deadline_seconds.unwrap_or(600)
    }

    pub fn scale_down_delay_seconds(&self) -> i32 {
        self.scale_down_delay_seconds.unwrap_or(30)
    }
}

/// One ReplicaSet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExperimentTemplate {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub replicas: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub min_ready_seconds: i32,
    pub selector: LabelSelector,
    pub template: PodTemplate,
    #[serde(skip_serializing_if = "is_default")]
    pub service: Option<TemplateService>,
}

impl ExperimentTemplate {
    pub fn replicas(&self) -> i32 {
        self.replicas.unwrap_or(1)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExperimentAnalysis {
    pub name: String,
    pub template_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_scope: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub args: Vec<Argument>,
    #[serde(skip_serializing_if = "is_default")]
    pub required_for_completion: bool,
}

impl ExperimentAnalysis {
    pub fn template(&self) -> AnalysisTemplateRef {
        AnalysisTemplateRef { template_name: self.template_name.clone(), cluster_scope: self.cluster_scope }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExperimentStatus {
    pub phase: AnalysisPhase,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    #[serde(skip_serializing_if = "is_default")]
    pub template_statuses: Vec<TemplateStatus>,
    /// When all templates first had all their pods.
    #[serde(skip_serializing_if = "is_default")]
    pub available_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "is_default")]
    pub analysis_runs: Vec<ExperimentRunStatus>,
}

impl ExperimentStatus {
    pub fn template(&self, name: &str) -> Option<&TemplateStatus> {
        self.template_statuses.iter().find(|template| template.name == name)
    }

    pub fn analysis(&self, name: &str) -> Option<&ExperimentRunStatus> {
        self.analysis_runs.iter().find(|analysis| analysis.name == name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateStatus {
    pub name: String,
    pub replicas: i32,
    pub updated_replicas: i32,
    pub ready_replicas: i32,
    pub available_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub collision_count: Option<i32>,
    pub status: TemplateState,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    /// When the counts last changed. The progress deadline runs from here.
    #[serde(skip_serializing_if = "is_default")]
    pub last_transition_time: Option<Timestamp>,
    /// Set, with the hash, while the template's Service exists.
    #[serde(skip_serializing_if = "is_default")]
    pub service_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub pod_template_hash: String,
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TemplateState {
    Successful,
    Running,
    #[default]
    #[serde(alias = "")]
    Progressing,
    Error,
    Failed,
}

impl TemplateState {
    /// The phase of an Experiment whose worst template is in this state.
    pub fn phase(self) -> AnalysisPhase {
        match self {
            Self::Successful => AnalysisPhase::Successful,
            Self::Running => AnalysisPhase::Running,
            Self::Progressing => AnalysisPhase::Pending,
            Self::Error => AnalysisPhase::Error,
            Self::Failed => AnalysisPhase::Failed,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExperimentRunStatus {
    pub name: String,
    /// The name of the AnalysisRun; empty until the templates are available.
    pub analysis_run: String,
    pub phase: AnalysisPhase,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
}
