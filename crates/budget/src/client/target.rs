//! Resolves the connection flags, the kubeconfig and the pod's service account into one cluster to talk to.

#![expect(clippy::disallowed_types, reason = "the config goes nowhere but to the metered client")]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kube::Config;
use kube::config::{AuthInfo, InClusterError, KubeConfigOptions, Kubeconfig, KubeconfigError};
use rollweir_proxy::Proxies;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};

use super::ConnectionFlags;
use super::proxy::Proxy;

/// Longer than the 30 seconds that an admission webhook may take.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(35);

/// Stands for a kubeconfig's absent `proxy-url`, for which kube would put in `HTTPS_PROXY` by rules of its own.
const NO_PROXY_URL: &str = "none";

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run in a pod")]
    Unconfigured,
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(Box<KubeconfigError>),
    #[error("cannot use the pod's service account: {0}")]
    ServiceAccount(Box<InClusterError>),
    #[error("none of the files that KUBECONFIG lists exists: {0}")]
    NoKubeconfig(String),
    #[error("{origin} is not the URL of an http, https or socks5 proxy")]
    Proxy { origin: &'static str },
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
    pub(super) proxy: Option<Proxy>,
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

    /// The same cluster, with this bearer token in place of all our own credentials.
    pub fn with_token(&self, token: &str) -> Self {
        let mut target = self.clone();
        target.config.auth_info = AuthInfo { token: Some(token.into()), ..AuthInfo::default() };
        target
    }

    /// The same cluster and credentials, acting for another user.
    pub fn impersonating(&self, user: &str, groups: &[String]) -> Self {
        let mut target = self.clone();
        let info = &mut target.config.auth_info;
        (info.impersonate, info.impersonate_groups, info.impersonate_uid) =
            (Some(user.to_owned()), Some(groups.to_vec()), None);
        target
    }
}

impl ConnectionFlags {
    pub async fn load(&self) -> Result<Target, TargetError> {
        self.target_of(self.base_config().await?)
    }

    /// The cluster of the pod that this runs in, whatever `KUBECONFIG` says.
    pub fn load_in_cluster(&self) -> Result<Target, TargetError> {
        self.target_of(Config::incluster().map_err(|error| TargetError::ServiceAccount(Box::new(error)))?)
    }

    fn target_of(&self, mut config: Config) -> Result<Target, TargetError> {
        self.override_cluster(&mut config)?;
        self.override_user(&mut config.auth_info);
        let timeout = self.request_timeout.filter(|timeout| !timeout.is_zero()).unwrap_or(DEFAULT_TIMEOUT);
        let proxy = self.proxy(&config, &Proxies::from_env())?;
        Ok(Target { config, proxy, timeout })
    }

    /// As in client-go, a proxy that is asked for by name is used whatever `NO_PROXY` says.
    fn proxy(&self, config: &Config, proxies: &Proxies) -> Result<Option<Proxy>, TargetError> {
        let server = &config.cluster_url;
        let configured = config.proxy_url.as_ref().map(ToString::to_string).filter(|url| url != NO_PROXY_URL);
        let usual = proxies.proxy_for(
            server.scheme_str().unwrap_or_default(),
            server.host().unwrap_or_default(),
            server.port_u16(),
        );
        let sources = [
            (given(&self.proxy_url), "--proxy-url"),
            (configured, "the kubeconfig's proxy-url"),
            (usual.map(str::to_owned), if server.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" }),
        ];
        sources.into_iter().find_map(|(url, origin)| Some(Proxy::parse(&url?, origin))).transpose()
    }

    async fn base_config(&self) -> Result<Config, TargetError> {
        if let Some(mut kubeconfig) = self.read_kubeconfig()? {
            for cluster in kubeconfig.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
                cluster.proxy_url = given(&cluster.proxy_url).or(Some(NO_PROXY_URL.to_owned()));
            }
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

    /// A broken kubeconfig must not send us to another cluster.
    fn read_kubeconfig(&self) -> Result<Option<Kubeconfig>, TargetError> {
        if let Some(path) = self.kubeconfig.as_ref().filter(|path| !path.as_os_str().is_empty()) {
            return Ok(Some(Kubeconfig::read_from(path)?));
        }
        if let Some(list) = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
            return merge_listed(&list).map(Some);
        }
        let default = std::env::home_dir().map(|home| home.join(".kube/config"));
        Ok(default.filter(|path| path.exists()).map(Kubeconfig::read_from).transpose()?)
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

/// As with kubectl, a file that does not exist is skipped.
fn merge_listed(list: &OsStr) -> Result<Kubeconfig, TargetError> {
    let files: Vec<_> = std::env::split_paths(list).filter(|path| path.try_exists().unwrap_or(true)).collect();
    if files.is_empty() {
        return Err(TargetError::NoKubeconfig(list.display().to_string()));
    }
    Ok(files.iter().try_fold(Kubeconfig::default(), |merged, file| merged.merge(Kubeconfig::read_from(file)?))?)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn kubeconfig(folder: &Path, cluster: &str) -> PathBuf {
        let text = format!(
            "current-context: c\ncontexts: [{{name: c, context: {{cluster: c, user: u}}}}]\n\
             users: [{{name: u, user: {{token: t}}}}]\nclusters: [{{name: c, cluster: {{{cluster}}}}}]\n"
        );
        std::fs::write(folder.join("config"), text).unwrap();
        folder.join("config")
    }

    #[test]
    fn missing_files_in_kubeconfig_are_skipped_unless_none_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let (there, gone) = (kubeconfig(folder.path(), "server: x"), folder.path().join("gone"));
        let merged = merge_listed(&std::env::join_paths([&gone, Path::new(""), &there]).unwrap()).unwrap();
        assert_eq!(merged.current_context.as_deref(), Some("c"));
        assert!(merge_listed(gone.as_os_str()).unwrap_err().to_string().ends_with("gone"));
    }

    #[tokio::test]
    async fn the_flag_beats_the_kubeconfig_and_only_the_variable_yields_to_no_proxy() {
        let folder = tempfile::tempdir().unwrap();
        let cases = [
            ("", "", "", Ok(Some("http://variable:1/"))),
            ("", "", "*.test", Ok(None)),
            ("", "socks5://file:2", "*", Ok(Some("socks5://file:2/"))),
            ("me:secret@flag:3", "http://file:2", "*", Ok(Some("http://flag:3/"))),
            ("ftp://me:secret@flag", "", "", Err("--proxy-url is not the URL of an http, https or socks5 proxy")),
        ];
        for (flag, file, no_proxy, expected) in cases {
            let kubeconfig =
                Some(kubeconfig(folder.path(), &format!("server: 'https://api.test', proxy-url: '{file}'")));
            let flags = ConnectionFlags { kubeconfig, proxy_url: Some(flag.into()), ..Default::default() };
            let variable = |name: &str| Some(if name == "NO_PROXY" { no_proxy } else { "variable:1" }.to_owned());
            let proxy = flags.proxy(&flags.base_config().await.unwrap(), &Proxies::from_variables(variable));
            let address = proxy.map(|proxy| proxy.map(|proxy| proxy.address().to_string())).map_err(|e| e.to_string());
            assert_eq!(address.as_ref().map(Option::as_deref).map_err(String::as_str), expected);
        }
    }
}
