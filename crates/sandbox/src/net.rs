//! Loopback addresses, ports and HTTP clients.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

use parking_lot::Mutex;

use crate::error::During;
use crate::{PATIENCE, Result};

/// Below the ephemeral range, so that no outgoing connection takes a port between our check and its server's bind.
const SERVER_PORTS: Range<u16> = 11_000..28_000;
const RANGE_CLAIM_PORT: u16 = 10_999;

/// A loopback port that nothing listens on, and that this process has not handed out before.
pub fn free_port() -> u16 {
    static HANDED_OUT: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    loop {
        let port = fastrand::u16(SERVER_PORTS);
        if HANDED_OUT.lock().insert(port) && TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
            return port;
        }
    }
}

/// A /16 of loopback addresses for ClusterIPs. No other sandbox on the machine takes it while this value lives.
pub(crate) struct ServiceRange {
    pub cidr: String,
    _claim: TcpListener,
}

impl ServiceRange {
    pub fn claim() -> Result<Self> {
        (77..=254)
            .find_map(|octet| {
                let claim = TcpListener::bind((Ipv4Addr::new(127, octet, 0, 1), RANGE_CLAIM_PORT)).ok()?;
                Some(Self { cidr: format!("127.{octet}.0.0/16"), _claim: claim })
            })
            .ok_or(std::io::ErrorKind::AddrInUse.into())
            .during("claim a range of loopback addresses for Services")
    }
}

/// A client for plain HTTP on loopback.
pub fn http_client() -> Result<reqwest::Client> {
    Ok(client_builder().tls_certs_only([]).timeout(PATIENCE).build()?)
}

#[expect(deprecated, reason = "ring lacks only post-quantum key exchange, which loopback does not need")]
pub(crate) fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(crate) fn client_builder() -> reqwest::ClientBuilder {
    // An error only says that a provider is installed already.
    let _ = crypto().install_default();
    reqwest::Client::builder().no_proxy()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_sandboxes_get_different_service_ranges() {
        let (first, second) = (ServiceRange::claim().unwrap(), ServiceRange::claim().unwrap());
        assert_ne!(first.cidr, second.cidr);
    }
}
