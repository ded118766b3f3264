//! The admin ports: health, readiness, metrics, reports and, if asked for, CPU profiles.
//!
//! Every route is a GET, and none changes state or shows the contents of an object.

mod connections;
mod profile;
mod report;
mod sources;

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use rollweir_api::admin::{BUDGET_PATH, BudgetReport, DELIVERIES_PATH, Delivery};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use self::report::Reporter;
pub use self::sources::Sources;
use crate::flags::{AdminFlags, ProfileAddress};

/// The running servers.
pub struct Admin {
    shared: Arc<Shared>,
    port: u16,
}

struct Shared {
    sources: Sources,
    reporter: Arc<Reporter>,
    synced: AtomicBool,
    /// One scrape at a time, so that many scrapers cannot multiply its cost in memory and CPU.
    scraping: Arc<Semaphore>,
}

impl Admin {
    pub async fn serve(flags: &AdminFlags, sources: Sources) -> anyhow::Result<Self> {
        let (reporter, host) = (Reporter::start(sources.clone()), sources.host.clone());
        let scraping = Arc::new(Semaphore::new(1));
        let shared = Arc::new(Shared { sources, reporter, synced: AtomicBool::new(false), scraping });
        let probes = Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(readiness));
        let reports = probes.clone().route("/metrics", get(metrics)).route(BUDGET_PATH, get(budget));
        let reports =
            reports.route(rollweir_releases::report::PATH, get(releases)).route(DELIVERIES_PATH, get(deliveries));

        let ip = flags.bind_address;
        let main = listen("--metricsPort", ip, flags.metrics_port, reports.with_state(shared.clone())).await?;
        let health = match flags.health_port {
            port if port == main.port() => main,
            port => listen("--healthzPort", ip, port, probes.with_state(shared.clone())).await?,
        };
        let mut addresses = BTreeMap::from([("metrics", main), ("health", health)]);
        let profile = match flags.profile {
            ProfileAddress::Off => None,
            ProfileAddress::Port(port) => Some((ip, port)),
            ProfileAddress::Socket(address) => Some((Some(address.ip()), address.port())),
        };
        if let Some((ip, port)) = profile {
            addresses.insert("profile", listen("--enable-pprof-address", ip, port, profile::routes(host)).await?);
        }
        tracing::info!(metrics = %main, %health, "the admin ports are listening");
        if let Some(file) = &flags.address_file {
            publish(file, &addresses).with_context(|| format!("cannot write --address-file {}", file.display()))?;
        }
        Ok(Self { shared, port: main.port() })
    }

    /// The port of `/metrics` and `/v1/budget`.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// From now on the leader is ready whenever it may write.
    pub fn caches_synced(&self) {
        self.shared.synced.store(true, Ordering::Relaxed);
    }
}

async fn listen(flag: &str, ip: Option<IpAddr>, port: u16, routes: Router) -> anyhow::Result<SocketAddr> {
    // The first that can be bound is taken, and IPv6's wildcard covers IPv4 too.
    let ips = ip.map_or_else(|| vec![Ipv6Addr::UNSPECIFIED.into(), Ipv4Addr::UNSPECIFIED.into()], |ip| vec![ip]);
    let addresses: Vec<_> = ips.into_iter().map(|ip| SocketAddr::new(ip, port)).collect();
    let listener = (TcpListener::bind(addresses.as_slice()).await)
        .with_context(|| format!("cannot listen on port {port}; choose another with {flag}"))?;
    let address = listener.local_addr()?;
    tokio::spawn(connections::serve(listener, routes));
    Ok(address)
}

/// By a rename, so that a reader never sees half the file.
fn publish(file: &Path, addresses: &BTreeMap<&str, SocketAddr>) -> io::Result<()> {
    let draft = file.with_added_extension("new");
    std::fs::write(&draft, serde_json::to_vec(addresses)?)?;
    std::fs::rename(draft, file)
}

/// A standby is ready, or a rolling update of the controller would wait for ever on the old leader.
async fn readiness(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    let until = *shared.sources.validity.borrow();
    match until {
        None => (StatusCode::OK, "standby\n"),
        Some(until) if until <= tokio::time::Instant::now() => {
            (StatusCode::SERVICE_UNAVAILABLE, "cannot renew the Lease\n")
        }
        Some(_) if shared.synced.load(Ordering::Relaxed) => (StatusCode::OK, "leader\n"),
        Some(_) => (StatusCode::SERVICE_UNAVAILABLE, "filling the caches\n"),
    }
}

async fn budget(State(shared): State<Arc<Shared>>) -> Json<BudgetReport> {
    Json(shared.reporter.report())
}

async fn releases(State(shared): State<Arc<Shared>>) -> Json<rollweir_releases::report::Report> {
    Json(shared.sources.releases.report())
}

async fn deliveries(State(shared): State<Arc<Shared>>) -> Json<Vec<Delivery>> {
    Json(shared.sources.notifier.deliveries())
}

async fn metrics(State(shared): State<Arc<Shared>>) -> Response {
    let turn = shared.scraping.clone().acquire_owned().await;
    let plugins = shared.sources.host.metrics().await;
    let scrape = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        shared.sources.metrics.scrape(shared.reporter.report(), &plugins)
    });
    match scrape.await {
        Ok(text) => ([(CONTENT_TYPE, rollweir_process::metrics::CONTENT_TYPE)], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
