//! One entry of `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;

pub(crate) struct Destination {
    name: String,
    address: Option<IpAddr>,
    port: u16,
}

impl Destination {
    pub fn new(host: &str, port: u16) -> Self {
        Self { name: host.to_lowercase(), address: address(host), port }
    }

    pub fn is_local(&self) -> bool {
        self.name == "localhost" || self.address.is_some_and(|address| address.is_loopback())
    }
}

#[derive(Clone)]
pub(crate) struct Exemption {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone)]
enum Hosts {
    All,
    Network(IpNet),
    /// A name and those below it.
    Domain(String),
    /// Only the names below one.
    Below(String),
}

impl Exemption {
    /// An entry that makes no sense exempts nothing.
    pub fn parse(entry: &str) -> Option<Self> {
        let entry = entry.trim().to_lowercase();
        let (host, port) = match entry.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (entry.as_str(), None),
        };
        let hosts = if entry == "*" {
            Hosts::All
        } else if let Some(network) = host.parse().ok().or_else(|| address(host).map(IpNet::from)) {
            Hosts::Network(network)
        } else if let Some(parent) = host.strip_prefix("*.").or_else(|| host.strip_prefix('.')) {
            Hosts::Below(parent.to_owned())
        } else {
            Hosts::Domain(host.to_owned())
        };
        (!host.is_empty()).then_some(Self { hosts, port })
    }

    pub fn covers(&self, destination: &Destination) -> bool {
        let is_below = |parent| destination.name.strip_suffix(parent).is_some_and(|rest: &str| rest.ends_with('.'));
        let has_host = match (&self.hosts, destination.address) {
            (Hosts::All, _) => true,
            (Hosts::Network(network), Some(address)) => network.contains(&address),
            (Hosts::Domain(name), None) => destination.name == *name || is_below(name.as_str()),
            (Hosts::Below(parent), None) => is_below(parent.as_str()),
            _ => false,
        };
        has_host && self.port.is_none_or(|port| port == destination.port)
    }
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok().map(|address: IpAddr| address.to_canonical())
}
