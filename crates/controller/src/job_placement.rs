//! Argo's environment variables that say where the Jobs of an analysis run.

use rollweir_budget::{ClientOptions, Cluster, ConnectionFlags, Pool};
use rollweir_engine::analysis::JobPlace;

const NAMESPACE_VARIABLE: &str = "ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE";
const KUBECONFIG_VARIABLE: &str = "ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG";
const IN_CLUSTER: &str = "in-cluster";

pub struct JobPlacement {
    pub place: JobPlace,
    /// The one that Jobs go to. Its requests draw on the same budget as all others.
    pub cluster: Cluster,
    /// Why no Job may be made: one meant for another cluster must not run in this one.
    pub refusal: Option<String>,
}

impl JobPlacement {
    pub async fn from_env(own: &Cluster, pool: &Pool, options: ClientOptions) -> Self {
        let kubeconfig = variable(KUBECONFIG_VARIABLE);
        let place = JobPlace { namespace: variable(NAMESPACE_VARIABLE), is_other_cluster: kubeconfig.is_some() };
        let connected = match kubeconfig {
            Some(kubeconfig) => connect(&kubeconfig, pool, options).await,
            None => Ok(own.clone()),
        };
        let refusal = connected.as_ref().err().map(|error| format!("{KUBECONFIG_VARIABLE} cannot be used: {error}"));
        refusal.iter().for_each(|refusal| tracing::warn!("{refusal}"));
        Self { place, cluster: connected.unwrap_or_else(|_| own.clone()), refusal }
    }
}

async fn connect(kubeconfig: &str, pool: &Pool, options: ClientOptions) -> anyhow::Result<Cluster> {
    let flags = ConnectionFlags { kubeconfig: Some(kubeconfig.into()), ..ConnectionFlags::default() };
    let target = if kubeconfig == IN_CLUSTER { flags.load_in_cluster() } else { flags.load().await };
    Ok(Cluster::connect(&target?, pool.meter(), options)?)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
