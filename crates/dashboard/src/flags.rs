//! The dashboard's command line.

use std::net::IpAddr;

use anyhow::{Result, ensure};
use axum::http::HeaderName;
use clap::{Args, ValueEnum};
use ipnet::IpNet;
use rollweir_budget::Rate;

#[derive(Args)]
pub struct Flags {
    /// The port to serve on; 0 takes a free one
    #[arg(long, short, default_value_t = 3100)]
    pub(crate) port: u16,
    /// The address to serve on. Any but loopback needs --auth token or proxy
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    pub(crate) listen: IpAddr,
    /// The path under which it is served
    #[arg(long, value_name = "PATH", default_value = "/rollouts", value_parser = parse_root)]
    pub(crate) root_path: String,
    /// Who the viewers are
    #[arg(long, value_name = "KIND", default_value = "local")]
    pub(crate) auth: Auth,
    /// Offer no actions, which is the default unless --auth is local
    #[arg(long, conflicts_with = "allow_actions")]
    read_only: bool,
    /// Let viewers promote, abort and so on, as far as their own rights go
    #[arg(long)]
    allow_actions: bool,
    /// With --auth proxy: the header that has the user's name
    #[arg(long, value_name = "NAME", required_if_eq("auth", "proxy"))]
    pub(crate) user_header: Option<HeaderName>,
    /// With --auth proxy: the header that has the user's groups, separated by commas
    #[arg(long, value_name = "NAME")]
    pub(crate) groups_header: Option<HeaderName>,
    /// With --auth proxy: where the proxy connects from, such as 127.0.0.1/32; may be repeated
    #[arg(long, value_name = "CIDR", required_if_eq("auth", "proxy"))]
    pub(crate) trusted_proxy: Vec<IpNet>,
    /// A host name by which browsers reach it; may be repeated [default: loopback's with --auth local, else any]
    #[arg(long, value_name = "NAME")]
    pub(crate) host: Vec<String>,
    /// The most API requests a second, for all viewers together
    #[arg(long, default_value_t = 20.0)]
    qps: f64,
    /// The most API requests at once
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..))]
    burst: u32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Auth {
    /// You, with your kubeconfig. The address that is printed holds the key
    Local,
    /// Whoever gives a bearer token that the API server accepts
    Token,
    /// Whoever an authenticating proxy names
    Proxy,
}

impl Flags {
    pub(crate) fn check(&self) -> Result<()> {
        let advice =
            "--auth local lends your rights to the browser, so it serves only on loopback; use --auth token or proxy";
        ensure!(self.auth != Auth::Local || self.listen.is_loopback(), advice);
        let names_proxy = self.user_header.is_some() || self.groups_header.is_some() || !self.trusted_proxy.is_empty();
        ensure!(self.auth == Auth::Proxy || !names_proxy, "the flags about a proxy need --auth proxy");
        rollweir_budget::validate(self.rate(), &[]).map_err(|error| anyhow::anyhow!("--qps {}", error.problem))
    }

    pub(crate) fn rate(&self) -> Rate {
        Rate { qps: self.qps, burst: self.burst }
    }

    pub(crate) fn allows_actions(&self) -> bool {
        self.allow_actions || (self.auth == Auth::Local && !self.read_only)
    }
}

/// With a slash before it and none after, or empty. It is pasted into the page, so it can hold no syntax.
fn parse_root(text: &str) -> Result<String> {
    let parts: Vec<_> = text.split('/').filter(|part| !part.is_empty()).collect();
    let is_plain =
        |part: &&str| !part.starts_with('.') && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    ensure!(parts.iter().all(is_plain), "use letters, digits, '-', '_' and '.' between the slashes");
    Ok(parts.iter().map(|part| format!("/{part}")).collect())
}
