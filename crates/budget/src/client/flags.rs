//! kubectl's connection flags, and how a spawned plugin is given the same ones.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

const TOKEN_VARIABLE: &str = "ROLLWEIR_KUBE_TOKEN";
const PASSWORD_VARIABLE: &str = "ROLLWEIR_KUBE_PASSWORD";
const PROXY_VARIABLE: &str = "ROLLWEIR_KUBE_PROXY_URL";

/// Which cluster to talk to, and as whom.
#[derive(Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Connection", about = None, long_about = None)]
pub struct ConnectionFlags {
    /// The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, global = true, value_name = "FILE", value_parser = any_path)]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// The kubeconfig cluster to use
    #[arg(long, global = true, value_name = "NAME")]
    pub cluster: Option<String>,
    /// The kubeconfig user to use
    #[arg(long, global = true, value_name = "NAME")]
    pub user: Option<String>,
    /// The namespace [default: the context's]
    #[arg(long, short = 'n', global = true, value_name = "NAME")]
    pub namespace: Option<String>,
    /// The address of the API server
    #[arg(long, short = 's', global = true, value_name = "URL")]
    pub server: Option<String>,
    /// An http, https or socks5 proxy to the API server [default: the kubeconfig's, then $HTTPS_PROXY]
    #[arg(long, global = true, env = PROXY_VARIABLE, hide_env_values = true, value_name = "URL")]
    pub proxy_url: Option<String>,
    /// The name to expect in the server's certificate
    #[arg(long, global = true, value_name = "NAME")]
    pub tls_server_name: Option<String>,
    /// The certificates of the authorities to trust
    #[arg(long, global = true, value_name = "FILE")]
    pub certificate_authority: Option<PathBuf>,
    /// Do not check the server's certificate
    #[arg(long, global = true, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    pub insecure_skip_tls_verify: Option<bool>,
    /// The client's certificate
    #[arg(long, global = true, value_name = "FILE")]
    pub client_certificate: Option<String>,
    /// The client's key
    #[arg(long, global = true, value_name = "FILE")]
    pub client_key: Option<String>,
    /// A bearer token
    #[arg(long, global = true, env = TOKEN_VARIABLE, hide_env_values = true)]
    pub token: Option<String>,
    /// The name for basic authentication
    #[arg(long, global = true, value_name = "NAME")]
    pub username: Option<String>,
    /// The password for basic authentication
    #[arg(long, global = true, env = PASSWORD_VARIABLE, hide_env_values = true)]
    pub password: Option<String>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    pub as_user: Option<String>,
    /// The UID to impersonate
    #[arg(long, global = true, value_name = "UID")]
    pub as_uid: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long, global = true, value_name = "GROUP")]
    pub as_group: Vec<String>,
    /// How long to wait for the answer to one request, such as 10s or 1m; 0 means the default, 35s
    #[arg(long, global = true, value_name = "TIME", value_parser = rollweir_duration::parse_setting)]
    pub request_timeout: Option<Duration>,
    /// Accepted for kubectl's sake: responses are never compressed
    #[arg(long, global = true, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub disable_compression: Option<bool>,
}

impl ConnectionFlags {
    /// The flags that give another process the same cluster. Secrets go through [`Self::environment`] instead, where
    /// other users cannot read them, and the namespace through the handshake.
    pub fn arguments(&self) -> Vec<OsString> {
        let insecure = self.insecure_skip_tls_verify.map(|insecure| insecure.to_string());
        let timeout = self.request_timeout.map(|timeout| format!("{}ms", timeout.as_millis()));
        let paths = [("kubeconfig", &self.kubeconfig), ("certificate-authority", &self.certificate_authority)];
        let texts = [
            ("context", &self.context),
            ("cluster", &self.cluster),
            ("user", &self.user),
            ("server", &self.server),
            ("tls-server-name", &self.tls_server_name),
            ("insecure-skip-tls-verify", &insecure),
            ("client-certificate", &self.client_certificate),
            ("client-key", &self.client_key),
            ("username", &self.username),
            ("as", &self.as_user),
            ("as-uid", &self.as_uid),
            ("request-timeout", &timeout),
        ];
        let paths = paths.into_iter().filter_map(|(name, path)| Some(flag(name, path.as_ref()?)));
        let texts = texts.into_iter().filter_map(|(name, text)| Some(flag(name, text.as_ref()?)));
        paths.chain(texts).chain(self.as_group.iter().map(|group| flag("as-group", group))).collect()
    }

    /// The environment variables that go with [`Self::arguments`]. `KUBECONFIG` is among them, so that a wrapper
    /// script which drops its arguments does not send the plugin to another cluster.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let kubeconfig = self.kubeconfig.as_ref().and_then(|path| path.to_str()).filter(|path| !path.is_empty());
        let kubeconfig = kubeconfig.map(str::to_owned);
        let variables = [
            ("KUBECONFIG", &kubeconfig),
            (TOKEN_VARIABLE, &self.token),
            (PASSWORD_VARIABLE, &self.password),
            (PROXY_VARIABLE, &self.proxy_url),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect()
    }
}

fn flag(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut flag = OsString::from(format!("--{name}="));
    flag.push(value);
    flag
}

/// Unlike clap's own parser, this takes `--kubeconfig=""`, which kubectl reads as not given.
fn any_path(text: &str) -> Result<PathBuf, std::convert::Infallible> {
    text.parse()
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        flags: ConnectionFlags,
    }

    #[test]
    fn a_plugin_gets_the_same_flags_and_no_secret_among_them() {
        let typed = "x --kubeconfig /k --context=-c --as me --as-group a --as-group b --insecure-skip-tls-verify \
                     --request-timeout 1m --token secret --proxy-url me:pw@p";
        let flags = Command::parse_from(typed.split_whitespace()).flags;
        let passed = Command::parse_from([OsString::from("x")].into_iter().chain(flags.arguments())).flags;
        let environment = [("KUBECONFIG", "/k"), (TOKEN_VARIABLE, "secret"), (PROXY_VARIABLE, "me:pw@p")];
        assert_eq!(flags.environment(), environment.map(|(name, value)| (name, value.to_owned())));
        assert_eq!(passed.request_timeout, Some(Duration::from_secs(60)));
        assert!(passed == ConnectionFlags { token: None, proxy_url: None, ..flags });
    }
}
