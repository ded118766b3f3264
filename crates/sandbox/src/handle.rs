//! Starting a sandbox or attaching to one, and asking things of it.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use serde_json::{Value, json};

use crate::audit::AuditLog;
use crate::client::checked;
use crate::error::During;
use crate::identity::{kubeconfig, owned_by_namespace};
use crate::manifest::{Manifest, loopback_url};
use crate::{Answered, Cluster, Error, Result, http_client, sibling_binary};

/// Holds the folder of a running sandbox, for tests to use instead of starting their own.
pub const ATTACH_VARIABLE: &str = "ROLLWEIR_SANDBOX";

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Install the CRDs under this folder instead of the built-in ones
    #[arg(long, env = "ROLLWEIR_SANDBOX_CRDS", value_name = "FOLDER")]
    pub crds: Option<PathBuf>,
    /// Run neither Traefik nor the kube-proxy stand-in
    #[arg(long)]
    pub no_gateway: bool,
}

/// A running sandbox. One that was started here stops when this is dropped or this process dies.
pub struct Sandbox {
    manifest: Manifest,
    supervisor: Option<Child>,
}

impl Sandbox {
    /// Starts the `rollweir-sandbox` binary, and blocks until the cluster is ready.
    pub fn start(options: &Options) -> Result<Self> {
        let mut command = Command::new(sibling_binary("rollweir-sandbox")?);
        command.arg("--supervised").args(options.no_gateway.then_some("--no-gateway"));
        if let Some(folder) = &options.crds {
            command.arg("--crds").arg(folder);
        }
        // In a group of its own, it is spared Ctrl-C and follows us out by its closed input instead.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut supervisor = command.spawn().during("start rollweir-sandbox")?;
        let folder = supervisor.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
        match folder.ok_or(Error::NotStarted).and_then(|folder| Manifest::read(Path::new(&folder))) {
            Ok(manifest) => Ok(Self { manifest, supervisor: Some(supervisor) }),
            Err(error) => {
                let _ = supervisor.wait();
                Err(error)
            }
        }
    }

    /// Attaches to the sandbox that [`ATTACH_VARIABLE`] names, or else starts one.
    pub fn attach_or_start(options: &Options) -> Result<Self> {
        match std::env::var_os(ATTACH_VARIABLE).filter(|folder| !folder.is_empty()) {
            Some(folder) => Ok(Self { manifest: Manifest::read(Path::new(&folder))?, supervisor: None }),
            None => Self::start(options),
        }
    }

    /// The process that runs the sandbox, if it was started here.
    pub fn supervisor_pid(&self) -> Option<u32> {
        self.supervisor.as_ref().map(Child::id)
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// A new client with every right, whose requests stay out of the audit log. Use it on one runtime only.
    pub fn cluster(&self) -> Result<Cluster> {
        self.manifest.admin()
    }

    /// Holds the logs of its programs, and is removed when the sandbox stops.
    pub fn folder(&self) -> &Path {
        &self.manifest.folder
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.manifest.kubeconfig()
    }

    /// Writes an administrator's kubeconfig whose context selects `namespace`.
    pub fn admin_kubeconfig(&self, namespace: &str) -> Result<PathBuf> {
        let text = kubeconfig(&self.manifest, &self.manifest.admin_token, namespace);
        self.manifest.write(&format!("{namespace}.kubeconfig"), &text)
    }

    pub fn api_port(&self) -> u16 {
        self.manifest.api_port
    }

    /// Traefik's HTTP port on 127.0.0.1, if it runs.
    pub fn gateway_port(&self) -> Option<u16> {
        self.manifest.gateway_port
    }

    /// `<this>/?v=X` answers `{"v": X}`.
    pub fn echo_url(&self) -> String {
        loopback_url("http", self.manifest.control_port)
    }

    /// A reader of the requests that arrive from now on, of the users whose name contains `user`.
    pub fn audit_log(&self, user: &str) -> Result<AuditLog> {
        AuditLog::open_at_end(&self.manifest.audit_log(), user)
    }

    /// The URL of a Prometheus that scrapes `http_requests_total` twice a second. The first call starts it.
    pub async fn prometheus(&self) -> Result<String> {
        Ok(serde_json::from_value(self.control(Method::POST, "prometheus").await?)?)
    }

    /// Kills the API server, and returns when its successor is ready.
    pub async fn restart_api_server(&self) -> Result<()> {
        self.control(Method::POST, "restart-api-server").await.map(drop)
    }

    /// The requests that have reached the Services of a namespace, mirrored ones included.
    pub async fn answered(&self, namespace: &str) -> Result<Vec<Answered>> {
        Ok(serde_json::from_value(self.control(Method::GET, &format!("answered/{namespace}")).await?)?)
    }

    /// Delays each `operation` (`CREATE`, `UPDATE`) on a `resource` (`pods`, `rollouts/status`) in one namespace.
    pub async fn slow_webhook(&self, namespace: &str, operation: &str, resource: &str, delay: Duration) -> Result<()> {
        self.webhook(namespace, operation, resource, &delay.as_millis().to_string()).await
    }

    /// Has admission apply a JSON patch to each object of such writes. Like a slow one, it takes a moment to act.
    pub async fn rewriting_webhook(
        &self,
        namespace: &str,
        operation: &str,
        resource: &str,
        patch: &Value,
    ) -> Result<()> {
        let path = format!("patch/{}", BASE64_STANDARD.encode(patch.to_string()));
        self.webhook(namespace, operation, resource, &path).await
    }

    async fn webhook(&self, namespace: &str, operation: &str, resource: &str, path: &str) -> Result<()> {
        let cluster = self.cluster()?;
        let name = format!("{operation}-{resource}").to_lowercase().replace('/', "-");
        let url = format!("{}/{path}", loopback_url("https", self.manifest.webhook_port));
        let configuration = json!({
            "kind": "MutatingWebhookConfiguration",
            "metadata": owned_by_namespace(&cluster, namespace, &name).await?,
            "webhooks": [{
                "name": "slow.sandbox.rollweir.io",
                "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(&self.manifest.ca_pem)},
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
                "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": [operation], "resources": [resource]}],
                "sideEffects": "None",
                "admissionReviewVersions": ["v1"],
                "timeoutSeconds": 30,
            }],
        });
        cluster.create(&configuration).await.map(drop)
    }

    async fn control(&self, method: Method, path: &str) -> Result<Value> {
        let request = http_client()?.request(method, format!("{}/{path}", self.echo_url()));
        Ok(checked(request).await?.json().await?)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if let Some(supervisor) = &mut self.supervisor {
            // `wait` closes its input first, which tells it to stop.
            let _ = supervisor.wait();
        }
    }
}
