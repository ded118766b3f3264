//! Argo's environment variables that say where the Jobs of an analysis run.

const JOB_NAMESPACE_VARIABLE: &str = "ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE";
const JOB_KUBECONFIG_VARIABLE: &str = "ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG";

/// Where Jobs go, if not beside their run.
pub fn job_namespace() -> Option<String> {
    variable(JOB_NAMESPACE_VARIABLE)
}

/// Why no Job may be made: one meant for another cluster must not run in this one.
pub fn jobs_refused() -> Option<String> {
    variable(JOB_KUBECONFIG_VARIABLE)
        .map(|_| format!("{JOB_KUBECONFIG_VARIABLE} is set, and Rollweir cannot run Jobs in another cluster"))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
