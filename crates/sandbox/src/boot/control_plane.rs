//! etcd, the API server and the controller manager.

use serde_json::{Value, json};

use super::programs::Programs;
use super::tools::{API_SERVER, CONTROLLER_MANAGER, ETCD};
use crate::manifest::{Manifest, loopback_url};
use crate::net::ServiceRange;
use crate::{ADMIN, Result};

/// No endpoint controllers run: pod IPs are labels only, and nothing must learn to dial them.
const CONTROLLERS: &str = "replicaset,deployment,job,garbagecollector,namespace,serviceaccount,disruption,\
                           horizontalpodautoscaling,clusterrole-aggregation";

#[derive(Clone, Copy)]
pub struct EtcdPorts {
    pub client: u16,
    pub peer: u16,
}

pub async fn start_etcd(programs: &mut Programs, ports: EtcdPorts) -> Result<()> {
    let (client, peer) = (loopback_url("http", ports.client), loopback_url("http", ports.peer));
    let arguments = [
        "--data-dir=etcd",
        &format!("--listen-client-urls={client}"),
        &format!("--advertise-client-urls={client}"),
        &format!("--listen-peer-urls={peer}"),
        &format!("--initial-advertise-peer-urls={peer}"),
        &format!("--initial-cluster=default={peer}"),
        "--heartbeat-interval=20",
        "--election-timeout=200",
        "--unsafe-no-fsync",
    ];
    programs.start(ETCD, &arguments).await?;
    programs.until_serving(&format!("{client}/health")).await
}

pub async fn start_api_server(
    programs: &mut Programs,
    manifest: &Manifest,
    etcd: EtcdPorts,
    services: &ServiceRange,
) -> Result<()> {
    manifest.write("audit-policy.json", &audit_policy().to_string())?;
    let arguments = [
        &format!("--etcd-servers={}", loopback_url("http", etcd.client)),
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        &format!("--secure-port={}", manifest.api_port),
        "--endpoint-reconciler-type=none",
        "--tls-cert-file=server.crt",
        "--tls-private-key-file=server.key",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--allow-privileged",
        "--service-account-key-file=service-accounts.pub",
        "--service-account-signing-key-file=service-accounts.key",
        &format!("--service-account-issuer={}", manifest.server()),
        &format!("--service-cluster-ip-range={}", services.cidr),
        // Pods need not wait for a namespace's default ServiceAccount.
        "--disable-admission-plugins=ServiceAccount",
        // etcd 3.4 lacks the watch progress requests that streaming lists need.
        "--feature-gates=WatchList=false",
        "--audit-policy-file=audit-policy.json",
        &format!("--audit-log-path={}", manifest.audit_log().display()),
        "--audit-log-mode=blocking",
        "--audit-log-maxsize=65536",
    ];
    programs.start(API_SERVER, &arguments).await?;
    let cluster = manifest.admin()?;
    programs.until("the API server", || cluster.is_ready()).await
}

/// ServiceAccounts share the priority level `workload-low`, and the sandbox's own traffic would borrow most of its seats.
/// With too few left for one large list, a single slow write would hold up the controllers of all tests.
pub async fn keep_seats_for_service_accounts(programs: &mut Programs, manifest: &Manifest) -> Result<()> {
    let cluster = manifest.admin()?;
    let patch = json!({
        "metadata": {"annotations": {"apf.kubernetes.io/autoupdate-spec": "false"}},
        "spec": {"limited": {"lendablePercent": 0}},
    });
    let patched = || async { cluster.patch("PriorityLevelConfiguration/workload-low", &patch).await.is_ok() };
    programs.until("the priority levels", patched).await
}

pub async fn start_controller_manager(programs: &mut Programs, manifest: &Manifest) -> Result<()> {
    let arguments = [
        "--kubeconfig=kubeconfig",
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=1000",
        "--kube-api-burst=2000",
        &format!("--controllers={CONTROLLERS}"),
    ];
    programs.start(CONTROLLER_MANAGER, &arguments).await?;
    let cluster = manifest.admin()?.within("default");
    programs.until("the controller manager", || async { cluster.get("ServiceAccount/default").await.is_ok() }).await
}

/// Logs every request but the sandbox's own. ReplicaSet status writes stay in, to time a controller's reaction by.
fn audit_policy() -> Value {
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["ResponseStarted"],
        "rules": [
            {"level": "Metadata", "resources": [{"group": "apps", "resources": ["replicasets/status"]}]},
            {"level": "None", "users": [ADMIN, "system:apiserver"]},
            {"level": "Metadata"},
        ],
    })
}
