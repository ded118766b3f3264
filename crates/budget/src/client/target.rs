//! Resolves the connection flags, the kubeconfig and the pod's service account into one cluster to talk to.

#![expect(clippy::disallowed_types, reason = "the config goes nowhere but to the metered client")]

use std::path::{Path, PathBuf};
use std::time::Duration;

use kube::Config;
use kube::config::{AuthInfo, InClusterError, KubeConfigOptions, Kubeconfig, KubeconfigError};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};

use super::ConnectionFlags;

/// Longer than the 30 seconds that an admission webhook may take.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(35);

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run in a pod")]
    Unconfigured,
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(Box<KubeconfigError>),
    #[error("cannot use the pod's service account: {0}")]
    ServiceAccount(Box<InClusterError>),
    #[error("--proxy-url is not supported: connect to the API server directly")]
    Proxy,
    #[error("--server is not a URL: {0}")]
    Server(http::uri::InvalidUri),
    #[error("cannot read --certificate-authority {}: {cause}", path.display())]
    Authority { path: PathBuf, cause: pem::Error },
}

impl From<KubeconfigError> for TargetError {
    fn from(error: KubeconfigError) -> Self {
        Self::Kubeconfig(Box::new(error))
    }
}

/// A cluster and the credentials for it. Nothing has been sent yet.
#[derive(Clone)]
pub struct Target {
    pub(super) config: Config,
    pub(super) timeout: Duration,
}

impl Target {
    /// `--namespace`, else the context's or the service account's, else `default`.
    pub fn namespace(&self) -> &str {
        &self.config.default_namespace
    }

    pub fn server(&self) -> &http::Uri {
        &self.config.cluster_url
    }
}

impl ConnectionFlags {
    pub async fn load(&self) -> Result<Target, TargetError> {
        if given(&self.proxy_url).is_some() {
            return Err(TargetError::Proxy);
        }
        let mut config = self.base_config().await?;
        self.override_cluster(&mut config)?;
        self.override_user(&mut config.auth_info);
        let timeout = self.request_timeout.filter(|timeout| !timeout.is_zero()).unwrap_or(DEFAULT_TIMEOUT);
        Ok(Target { config, timeout })
    }

    async fn base_config(&self) -> Result<Config, TargetError> {
        if let Some(kubeconfig) = self.read_kubeconfig()? {
            let [context, cluster, user] = [&self.context, &self.cluster, &self.user].map(given);
            Ok(Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions { context, cluster, user }).await?)
        } else if let Some(server) = self.server_url()? {
            Ok(Config::new(server))
        } else if std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            Config::incluster().map_err(|error| TargetError::ServiceAccount(Box::new(error)))
        } else {
            Err(TargetError::Unconfigured)
        }
    }

    /// Only the default file may be absent: a broken kubeconfig must not send us to another cluster.
    fn read_kubeconfig(&self) -> Result<Option<Kubeconfig>, KubeconfigError> {
        if let Some(path) = self.kubeconfig.as_ref().filter(|path| !path.as_os_str().is_empty()) {
            return Kubeconfig::read_from(path).map(Some);
        }
        if let Some(merged) = Kubeconfig::from_env()? {
            return Ok(Some(merged));
        }
        let default = std::env::home_dir().map(|home| home.join(".kube/config"));
        default.filter(|path| path.exists()).map(Kubeconfig::read_from).transpose()
    }

    fn server_url(&self) -> Result<Option<http::Uri>, TargetError> {
        let with_scheme = |server: String| if server.contains("://") { server } else { format!("https://{server}") };
        given(&self.server).map(|server| with_scheme(server).parse().map_err(TargetError::Server)).transpose()
    }

    fn override_cluster(&self, config: &mut Config) -> Result<(), TargetError> {
        if let Some(server) = self.server_url()? {
            config.cluster_url = server;
        }
        if let Some(path) = &self.certificate_authority {
            config.root_cert = Some(read_certificates(path)?);
            config.root_cert_file = None;
        }
        if let Some(namespace) = given(&self.namespace) {
            config.default_namespace = namespace;
        }
        config.accept_invalid_certs = self.insecure_skip_tls_verify.unwrap_or(config.accept_invalid_certs);
        config.tls_server_name = given(&self.tls_server_name).or(config.tls_server_name.take());
        Ok(())
    }

    fn override_user(&self, user: &mut AuthInfo) {
        if let Some(token) = given(&self.token) {
            (user.token, user.token_file) = (Some(token.into()), None);
            (user.exec, user.auth_provider, user.username) = (None, None, None);
        }
        if let Some(path) = given(&self.client_certificate) {
            (user.client_certificate, user.client_certificate_data) = (Some(path), None);
        }
        if let Some(path) = given(&self.client_key) {
            (user.client_key, user.client_key_data) = (Some(path), None);
        }
        if !self.as_group.is_empty() {
            user.impersonate_groups = Some(self.as_group.clone());
        }
        user.username = given(&self.username).or(user.username.take());
        user.password = given(&self.password).map(Into::into).or(user.password.take());
        user.impersonate = given(&self.as_user).or(user.impersonate.take());
        user.impersonate_uid = given(&self.as_uid).or(user.impersonate_uid.take());
    }
}

/// As with kubectl, an empty flag is one that was not given.
fn given(flag: &Option<String>) -> Option<String> {
    flag.clone().filter(|value| !value.is_empty())
}

fn read_certificates(path: &Path) -> Result<Vec<Vec<u8>>, TargetError> {
    CertificateDer::pem_file_iter(path)
        .and_then(|certificates| certificates.map(|certificate| Ok(certificate?.to_vec())).collect())
        .map_err(|cause| TargetError::Authority { path: path.to_owned(), cause })
}
