//! Puts the dashboard together, and serves its port.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Extension;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use kube::api::ListParams;
use parking_lot::Mutex;
use rollweir_access::{Cluster, Query, Refusal};
use rollweir_budget::{Lane, Pool, Target};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::app::App;
use crate::feeds::{self, Feeds};
use crate::flags::Flags;
use crate::pages::Pages;
use crate::reports::{Controller, Reports};
use crate::routes;
use crate::viewers::{Connector, Viewers};

const MAX_STREAMS: usize = 256;
/// Streams cannot take them all, so that probes and actions still get through.
const MAX_CONNECTIONS: usize = 768;
/// Also closes a connection that is idle for this long.
const HEADER_PATIENCE: Duration = Duration::from_secs(10);

pub struct Dashboard {
    app: Arc<App>,
    listener: TcpListener,
    watching: Cluster,
}

impl Dashboard {
    /// With no `namespace` it serves all, or else that of the kubeconfig if we may not list Rollouts in all.
    pub async fn start(flags: Flags, target: Target, namespace: Option<&str>, controller: Controller) -> Result<Self> {
        flags.check()?;
        let address = SocketAddr::new(flags.listen, flags.port);
        let listener = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}; choose another --port"))?;
        let connector = Connector { pool: Pool::full(flags.rate()), target };
        let own = connector.own(Lane::Progress)?;
        let probe = Query { selector: ListParams::default().limit(1), ..Query::all("Rollout") };
        let namespace = match own.within(namespace).list(&probe).await {
            Err(error) if namespace.is_none() && Refusal::code_of(&error) == Some(403) => {
                own.list(&probe).await.map(|_| Some(own.namespace()))?
            }
            listed => listed.map(|_| namespace)?,
        };
        let app = App {
            viewers: Viewers::new(connector.clone())?,
            reports: Reports::new(controller, connector.own(Lane::Bulk)?),
            cluster: own.within(namespace),
            feeds: Feeds::default(),
            fleet: Mutex::default(),
            pages: Pages::default(),
            streams: Arc::new(Semaphore::new(MAX_STREAMS)),
            flags,
        };
        Ok(Self { app: Arc::new(app), listener, watching: connector.own(Lane::Progress)?.within(namespace) })
    }

    /// With `--auth local` this holds the key, after a `#` so that it is in no request's URL.
    pub fn address(&self) -> Result<String> {
        let key = self.app.viewers.local_key(&self.app.flags).map(|key| format!("#token={key}")).unwrap_or_default();
        Ok(format!("http://{}{}/{key}", self.listener.local_addr()?, self.app.flags.root_path))
    }

    /// Never returns.
    pub async fn serve(self) {
        let Self { app, mut listener, watching } = self;
        let (routes, places) = (routes::all(app.clone()), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        let accept = async {
            while let Ok(place) = places.clone().acquire_owned().await {
                let (stream, peer) = Listener::accept(&mut listener).await;
                let service = TowerToHyperService::new(routes.clone().layer(Extension(peer)));
                tokio::spawn(async move {
                    let mut connection = http1::Builder::new();
                    connection.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE);
                    let _ = connection.serve_connection(TokioIo::new(stream), service).await;
                    drop(place);
                });
            }
        };
        tokio::join!(accept, feeds::follow(&app, &watching), app.reports.follow());
    }
}
