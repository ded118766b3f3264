//! The group, labels and annotations that Argo's tools and ours agree on.

pub const GROUP: &str = "argoproj.io";
pub const VERSION: &str = "v1alpha1";
pub const API_VERSION: &str = "argoproj.io/v1alpha1";

/// Tells one revision's ReplicaSet and pods from another's.
pub const HASH_LABEL: &str = "rollouts-pod-template-hash";
pub const INSTANCE_LABEL: &str = "argo-rollouts.argoproj.io/controller-instance-id";
/// On an AnalysisRun: `Step`, `Background`, `PrePromotion` or `PostPromotion`.
pub const ROLLOUT_TYPE_LABEL: &str = "rollout-type";
pub const STEP_INDEX_LABEL: &str = "step-index";
/// On a Job and its pods.
pub const ANALYSIS_RUN_UID_LABEL: &str = "analysisrun.argoproj.io/uid";

/// On a Service: the name of the Rollout that moves its selector.
pub const MANAGED_BY_ANNOTATION: &str = "argo-rollouts.argoproj.io/managed-by-rollouts";
pub const REVISION_ANNOTATION: &str = "rollout.argoproj.io/revision";
pub const REVISION_HISTORY_ANNOTATION: &str = "rollout.argoproj.io/revision-history";
pub const DESIRED_REPLICAS_ANNOTATION: &str = "rollout.argoproj.io/desired-replicas";
pub const EPHEMERAL_METADATA_ANNOTATION: &str = "rollout.argoproj.io/ephemeral-metadata";
pub const WORKLOAD_GENERATION_ANNOTATION: &str = "rollout.argoproj.io/workload-generation";
pub const SCALE_DOWN_DEADLINE_ANNOTATION: &str = "scale-down-deadline";
pub const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
pub const NOTIFIED_ANNOTATION: &str = "notified.notifications.argoproj.io";
/// The Slack threads that a Rollout's messages have begun.
pub const THREADS_ANNOTATION: &str = "rollweir.io/notification-threads";
/// Rollouts of one namespace that share its value update in lockstep.
pub const GROUP_LABEL: &str = "rollweir.io/group";
/// A whole number. The higher goes first through a limit on releases.
pub const PRIORITY_ANNOTATION: &str = "rollweir.io/priority";
/// The pod template hash of an update that no release gate holds, or `always`.
pub const LET_THROUGH_ANNOTATION: &str = "rollweir.io/let-through";
pub const EXPERIMENT_NAME_ANNOTATION: &str = "experiment.argoproj.io/name";
pub const EXPERIMENT_TEMPLATE_ANNOTATION: &str = "experiment.argoproj.io/template-name";
pub const ANALYSIS_RUN_NAME_ANNOTATION: &str = "analysisrun.argoproj.io/name";
pub const ANALYSIS_RUN_NAMESPACE_ANNOTATION: &str = "analysisrun.argoproj.io/namespace";
pub const METRIC_NAME_ANNOTATION: &str = "analysisrun.argoproj.io/metric-name";

/// The topology of the term that `antiAffinity` adds to a ReplicaSet's template.
pub const HOSTNAME_TOPOLOGY: &str = "kubernetes.io/hostname";

/// Whether Kubernetes takes this as the name of an object, or as the prefix of a label's key.
pub fn is_subdomain(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-';
    let is_part = |part: &str| !part.is_empty() && part.trim_matches('-') == part && part.chars().all(is_allowed);
    text.len() <= 253 && text.split('.').all(is_part)
}
