//! One request at start, so that an unreachable server or missing CRDs get a plain message and not endless retries.

use std::error::Error;
use std::time::Duration;

use rollweir_budget::{Cluster, Lane, Target};

const API: &str = "argoproj.io/v1alpha1";
const PATIENCE: Duration = Duration::from_secs(20);
const ANALYSIS_RESOURCES: [&str; 2] = ["analysisruns", "analysistemplates"];
const ROLLOUT_RESOURCES: [&str; 2] = ["rollouts", "experiments"];

#[derive(Debug, thiserror::Error)]
pub enum PreflightError {
    #[error(
        "cannot reach the Kubernetes API server at {server}: {cause}; check --kubeconfig, --context and the network"
    )]
    Unreachable { server: String, cause: String },
    #[error("the Kubernetes API server at {server} refuses these credentials: {cause}")]
    Refused { server: String, cause: String },
    #[error(
        "the cluster lacks the CRDs for {} ({API}); install them with: rollweir crds | kubectl create -f -",
        .0.join(", ")
    )]
    MissingCrds(Vec<&'static str>),
}

pub async fn check(cluster: &Cluster, target: &Target, analysis_only: bool) -> Result<(), PreflightError> {
    let server = target.server().to_string();
    let client = cluster.client(Lane::Recovery);
    let served = match tokio::time::timeout(PATIENCE, client.list_api_group_resources(API)).await {
        Ok(Ok(list)) => list.resources,
        Ok(Err(kube::Error::Api(status))) => match status.code {
            404 => Vec::new(),
            401 | 403 => return Err(PreflightError::Refused { server, cause: status.message }),
            // A busy server is there, and the watches will keep trying it.
            _ => return Ok(()),
        },
        Ok(Err(error)) => return Err(PreflightError::Unreachable { server, cause: root_cause(&error) }),
        Err(_) => return Err(PreflightError::Unreachable { server, cause: format!("no answer in {PATIENCE:?}") }),
    };
    let needed = ROLLOUT_RESOURCES.into_iter().filter(|_| !analysis_only).chain(ANALYSIS_RESOURCES);
    let missing: Vec<_> = needed.filter(|name| served.iter().all(|resource| resource.name != *name)).collect();
    if missing.is_empty() { Ok(()) } else { Err(PreflightError::MissingCrds(missing)) }
}

/// The innermost error, such as "Connection refused", without the layers of HTTP client around it.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}
