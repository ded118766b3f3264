//! The HTTP clients. Each is built on first use, since loading the system's certificates takes time and memory.

use std::sync::Arc;

use reqwest::{Client, ClientBuilder, Proxy, Url};
use rollweir_proxy::Proxies;
use rollweir_queries::Route;
use tokio::sync::OnceCell;

use crate::{Error, trust};

const MAX_IDLE_CONNECTIONS_PER_HOST: usize = 16;

#[derive(Default)]
pub struct Clients {
    proxies: Arc<Proxies>,
    built: [OnceCell<Client>; 3],
}

impl Clients {
    pub fn new(proxies: Proxies) -> Self {
        Self { proxies: Arc::new(proxies), ..Self::default() }
    }

    pub async fn get(&self, route: Route) -> Result<&Client, Error> {
        let proxies = self.proxies.clone();
        let built = self.built[route as usize].get_or_try_init(|| async {
            let built = tokio::task::spawn_blocking(move || Ok(client_builder(route, proxies)?.build()?)).await;
            built.map_err(|error| Error::Transport(error.to_string()))?
        });
        built.await
    }

    pub fn proxy_for(&self, url: &Url) -> Option<&str> {
        proxy_for(&self.proxies, url)
    }
}

fn proxy_for<'a>(proxies: &'a Proxies, url: &Url) -> Option<&'a str> {
    proxies.proxy_for(url.scheme(), url.host_str()?, url.port())
}

/// A client that goes through proxies and trusts certificates as Go's does. It reads the system's, and so blocks.
pub fn client_builder(route: Route, proxies: Arc<Proxies>) -> Result<ClientBuilder, Error> {
    let proxies = Some(proxies).filter(|_| route != Route::InsecureDirect);
    let builder = ClientBuilder::new()
        .user_agent(concat!("rollweir/", env!("CARGO_PKG_VERSION")))
        .referer(false)
        .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS_PER_HOST)
        .no_proxy()
        .proxy(Proxy::custom(move |url| proxy_for(proxies.as_ref()?, url).map(str::to_owned)));
    Ok(match route {
        Route::Verified => builder.tls_backend_preconfigured(trust::config(trust::roots())?),
        Route::Insecure | Route::InsecureDirect => {
            // This fails only if a provider is already installed.
            _ = trust::cryptography().install_default();
            builder.tls_danger_accept_invalid_certs(true)
        }
    })
}
