//! Finds the leading controller, and reads its reports.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use rollweir_api::ObjectMeta;
use rollweir_api::admin::{
    ADMIN_PORT_ANNOTATION, BUDGET_PATH, BudgetReport, DEFAULT_PORT, DELIVERIES_PATH, Delivery, LEASE_NAME,
};
use rollweir_releases::report::{self, Report};
use rollweir_views::decode;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cluster::{Cluster, Query, parse_name};

const TIMEOUT: Duration = Duration::from_secs(10);
const USUAL_NAMESPACE: &str = "argo-rollouts";

pub enum AdminPort {
    Direct { client: reqwest::Client, url: reqwest::Url },
    Proxied { cluster: Cluster, lease_name: String },
}

pub fn lease_name(instance_id: Option<&str>) -> String {
    instance_id.map_or_else(|| LEASE_NAME.to_owned(), |id| format!("{LEASE_NAME}-{id}"))
}

/// Looks nearby first, since few users may list the Leases of all namespaces.
pub async fn lease_namespace(cluster: &Cluster, lease_name: &str) -> Result<String> {
    for scope in [Some(cluster.namespace()), Some(USUAL_NAMESPACE), None] {
        let leases = cluster.within(scope).list(&Query::named("Lease", lease_name).optional()).await?;
        let namespaces: Vec<&str> = leases.iter().filter_map(|lease| lease["metadata"]["namespace"].as_str()).collect();
        match namespaces[..] {
            [] => {}
            [only] => return Ok(only.to_owned()),
            [one, other, ..] => {
                bail!("controllers run in several namespaces, such as {one} and {other}; pass --controller-namespace")
            }
        }
    }
    bail!("found no Lease {lease_name:?} that you may read; pass --controller-namespace or --address")
}

impl AdminPort {
    /// Through the API server. With no namespace, the controller is looked for by its Lease.
    pub async fn proxied(cluster: &Cluster, namespace: Option<&str>, instance_id: Option<&str>) -> Result<Self> {
        let lease_name = lease_name(instance_id);
        let namespace = match namespace {
            Some(namespace) => namespace.to_owned(),
            None => lease_namespace(cluster, &lease_name).await?,
        };
        Ok(Self::Proxied { cluster: cluster.within(Some(&namespace)), lease_name })
    }

    pub fn direct(address: &str) -> Result<Self> {
        let host = address.strip_prefix("http://").unwrap_or(address).trim_end_matches('/');
        let authority: http::uri::Authority = host
            .parse()
            .map_err(|_| anyhow!("--address {address:?} is not HOST:PORT; the admin port speaks plain HTTP"))?;
        let port = authority.port_u16().unwrap_or(DEFAULT_PORT);
        let url = format!("http://{}:{port}", authority.host()).parse()?;
        // reqwest wants a TLS provider even for plain HTTP. It is no fault if one is installed already.
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, and no TLS is spoken here")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT).build()?;
        Ok(Self::Direct { client, url })
    }

    pub async fn report(&self) -> Result<BudgetReport> {
        self.read(BUDGET_PATH).await
    }

    pub async fn releases(&self) -> Result<Report> {
        self.read(report::PATH).await
    }

    pub async fn deliveries(&self) -> Result<Vec<Delivery>> {
        self.read(DELIVERIES_PATH).await
    }

    /// The Lease is read each time, so that a view follows a change of leader.
    async fn read<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        match self {
            Self::Direct { client, url } => {
                let url = url.join(route)?;
                let read = async { client.get(url.clone()).send().await?.error_for_status()?.json().await };
                read.await.map_err(|error| anyhow!("cannot read {url}: {}", anyhow!(error).root_cause()))
            }
            Self::Proxied { cluster, lease_name } => {
                let path = proxy_path(&cluster.get("Lease", &parse_name(lease_name)?).await?)? + route;
                let advice =
                    "cannot read the leader's admin port through the API server (with a port-forward, use --address)";
                cluster.get_path(&path).await.context(advice)
            }
        }
    }
}

fn proxy_path(lease: &Value) -> Result<String> {
    let ObjectMeta { namespace, annotations, .. } = decode(&lease["metadata"])?;
    let holder = lease["spec"]["holderIdentity"].as_str().and_then(|identity| identity.split('_').next());
    let pod = parse_name(holder.filter(|pod| !pod.is_empty()).context("no controller holds the Lease")?)?;
    let port = annotations.get(ADMIN_PORT_ANNOTATION).and_then(|port| port.parse().ok()).unwrap_or(DEFAULT_PORT);
    Ok(format!("/api/v1/namespaces/{namespace}/pods/{pod}:{port}/proxy"))
}
