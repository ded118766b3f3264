//! Whether a Service's target groups have the pods that it has been pointed at.
//!
//! It goes by the pods and not by the Service's endpoints, which for a moment still list the old ones.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::kube::{self, Client};
use rollweir_plugin_sdk::v1::Backend;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::question::Finding;
use crate::aws::Elb;

#[derive(Deserialize)]
struct List<T> {
    items: Vec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Binding {
    spec: BindingSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BindingSpec {
    #[serde(rename = "targetGroupARN")]
    target_group_arn: String,
    target_type: String,
    service_ref: ServiceRef,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServiceRef {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pod {
    metadata: PodMetadata,
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodMetadata {
    deletion_timestamp: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodStatus {
    conditions: Vec<Condition>,
    #[serde(rename = "podIPs")]
    pod_ips: Vec<Address>,
}

#[derive(Deserialize)]
struct Condition {
    r#type: String,
    status: String,
}

#[derive(Deserialize)]
struct Address {
    ip: String,
}

impl Pod {
    fn serves(&self) -> bool {
        let is_ready = self.status.conditions.iter().any(|it| it.r#type == "Ready" && it.status == "True");
        is_ready && self.metadata.deletion_timestamp.is_none()
    }

    fn is_among(&self, targets: &BTreeSet<String>) -> bool {
        self.status.pod_ips.iter().any(|address| targets.contains(&address.ip))
    }
}

/// Passes if no target group lists the Service's pods by address. Whether AWS finds them healthy does not matter.
pub async fn check(
    client: &Client,
    bindings_version: &str,
    elb: &Elb,
    namespace: &str,
    backend: &Backend,
) -> Result<(), Finding> {
    let Backend { service, pod_template_hash: hash, .. } = backend;
    let path = format!("/apis/{bindings_version}/namespaces/{namespace}/targetgroupbindings");
    let mut bindings: Vec<Binding> = list(client, &path, "TargetGroupBindings").await?;
    bindings.retain(|Binding { spec }| spec.service_ref.name == *service && spec.target_type == "ip");
    if bindings.is_empty() {
        return Ok(());
    }
    let path = format!("/api/v1/namespaces/{namespace}/pods?labelSelector=rollouts-pod-template-hash%3D{hash}");
    let pods: Vec<Pod> = list(client, &path, "pods").await?;
    for arn in bindings.iter().map(|binding| &binding.spec.target_group_arn) {
        let targets = elb.targets(arn).await.map_err(Finding::Unknown)?;
        if pods.iter().any(|pod| pod.serves() && !pod.is_among(&targets)) {
            return Err(Finding::Differs(format!(
                "the target group {arn} has yet to register the new pods of {service}"
            )));
        }
    }
    Ok(())
}

/// Empty for a kind that the cluster does not serve.
async fn list<T: DeserializeOwned>(client: &Client, path: &str, what: &str) -> Result<Vec<T>, Finding> {
    let unread = |cause: String| Finding::Unknown(format!("{what} cannot be read: {cause}"));
    let request = http::Request::get(path).body(Vec::new()).map_err(|error| unread(error.to_string()))?;
    match client.request::<List<T>>(request).await {
        Ok(list) => Ok(list.items),
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(Vec::new()),
        Err(kube::Error::Api(status)) => Err(unread(status.message)),
        Err(error) => Err(unread(error.to_string())),
    }
}
