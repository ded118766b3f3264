//! Users of the API server. The audit log tells concurrent tests apart by them.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::manifest::Manifest;
use crate::{Cluster, Result, Sandbox, poll};

const TOKEN_LIFETIME_SECONDS: u32 = 7 * 24 * 3600;

/// A ServiceAccount with a token.
#[derive(Clone, Debug)]
pub struct Identity {
    /// Its name in the audit log.
    pub user: String,
    pub token: String,
    /// Its context selects the ServiceAccount's namespace.
    pub kubeconfig: PathBuf,
}

impl Sandbox {
    /// Issues a token for a ServiceAccount, which is created if need be. It has only the rights that others bind to it.
    pub async fn service_account(&self, namespace: &str, name: &str) -> Result<Identity> {
        let cluster = self.cluster()?.within(namespace);
        cluster.ensure(&json!({"kind": "ServiceAccount", "metadata": {"name": name}})).await?;
        let request = json!({"spec": {"expirationSeconds": TOKEN_LIFETIME_SECONDS}});
        let reply = cluster.post(&format!("ServiceAccount/{name}/token"), &request).await?;
        let token: String = serde_json::from_value(reply["status"]["token"].clone())?;
        let text = kubeconfig(self.manifest(), &token, namespace);
        let kubeconfig = self.manifest().write(&format!("{namespace}.{name}.kubeconfig"), &text)?;
        Ok(Identity { user: format!("system:serviceaccount:{namespace}:{name}"), token, kubeconfig })
    }

    /// A ServiceAccount with every right. Unlike the sandbox's administrator, it is audited and under flow control.
    pub async fn identity(&self, namespace: &str, name: &str) -> Result<Identity> {
        let identity = self.service_account(namespace, name).await?;
        let cluster = self.cluster()?;
        let binding = json!({
            "kind": "ClusterRoleBinding",
            "metadata": owned_by_namespace(&cluster, namespace, name).await?,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "namespace": namespace, "name": name}],
        });
        cluster.ensure(&binding).await?;
        let review = json!({
            "kind": "SubjectAccessReview",
            "spec": {"user": identity.user, "resourceAttributes": {"verb": "delete", "resource": "nodes"}},
        });
        let allowed = || async { (cluster.create(&review).await.ok()?["status"]["allowed"] == true).then_some(()) };
        poll("a role binding to take effect", allowed).await?;
        Ok(identity)
    }
}

/// Metadata for a cluster-wide object that goes when `namespace` does.
pub(crate) async fn owned_by_namespace(cluster: &Cluster, namespace: &str, name: &str) -> Result<Value> {
    let owner = cluster.get(&format!("Namespace/{namespace}")).await?;
    Ok(json!({
        "name": format!("{namespace}.{name}"),
        "ownerReferences": [{"apiVersion": "v1", "kind": "Namespace", "name": namespace, "uid": owner["metadata"]["uid"]}],
    }))
}

pub(crate) fn kubeconfig(manifest: &Manifest, token: &str, namespace: &str) -> String {
    let cluster =
        json!({"server": manifest.server(), "certificate-authority-data": BASE64_STANDARD.encode(&manifest.ca_pem)});
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "sandbox", "cluster": cluster}],
        "users": [{"name": "sandbox", "user": {"token": token}}],
        "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox", "namespace": namespace}}],
        "current-context": "sandbox",
    });
    format!("{config:#}")
}
