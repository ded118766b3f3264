//! kube-proxy's stand-in: it listens on each Service's ClusterIP, and answers as a pod that the Service selects.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use super::backends::{Backends, namespace_of};
use super::traffic::{Series, Traffic};
use crate::{Change, items, name_of};

/// A gRPC message of no bytes, which decodes as any type's default.
const EMPTY_GRPC_MESSAGE: &[u8] = &[0; 5];

struct Service {
    namespace: String,
    name: String,
    selector: Mutex<Value>,
    backends: Backends,
    traffic: Traffic,
}

struct Listening {
    service: Arc<Service>,
    addresses: Vec<SocketAddr>,
    listeners: JoinSet<()>,
}

pub async fn run(mut changes: UnboundedReceiver<Change>, backends: Backends, traffic: Traffic) {
    // Each port of each Service takes a file descriptor.
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard));
    let key = |object: &Value| (namespace_of(object).to_owned(), name_of(object).to_owned());
    let mut services: HashMap<_, Listening> = HashMap::new();
    while let Some(change) = changes.recv().await {
        match &change {
            Change::Listed(all) => services.retain(|known, _| all.iter().any(|object| key(object) == *known)),
            Change::Deleted(object) => drop(services.remove(&key(object))),
            Change::Put(_) => {}
        }
        for object in change.into_present() {
            let entry = services.entry(key(&object)).or_insert_with_key(|(namespace, name)| {
                let (backends, traffic) = (backends.clone(), traffic.clone());
                let selector = Mutex::default();
                let service = Service { namespace: namespace.clone(), name: name.clone(), selector, backends, traffic };
                Listening { service: Arc::new(service), addresses: Vec::new(), listeners: JoinSet::new() }
            });
            entry.update(&object).await;
        }
    }
}

impl Listening {
    async fn update(&mut self, object: &Value) {
        *self.service.selector.lock() = object["spec"]["selector"].clone();
        let addresses = addresses(&object["spec"]);
        if addresses == self.addresses {
            return;
        }
        self.listeners.shutdown().await;
        for address in &addresses {
            // Without root, a port under 1024 stays closed.
            if let Ok(listener) = TcpListener::bind(address).await {
                self.listeners.spawn(accept(listener, self.service.clone()));
            }
        }
        self.addresses = addresses;
    }
}

fn addresses(spec: &Value) -> Vec<SocketAddr> {
    let ip = spec["clusterIP"].as_str().and_then(|ip| ip.parse().ok());
    let ip = ip.filter(|ip| IpAddr::is_loopback(ip) && spec["selector"].is_object());
    let address = |port: &Value| Some(SocketAddr::new(ip?, port["port"].as_u64()?.try_into().ok()?));
    items(&spec["ports"]).iter().filter_map(address).collect()
}

async fn accept(listener: TcpListener, service: Arc<Service>) {
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let service = service.clone();
        connections.spawn(async move {
            let answer = service_fn(|request| std::future::ready(service.answer(&request)));
            let _ = auto::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), answer).await;
        });
    }
}

impl Service {
    fn answer(&self, request: &Request<Incoming>) -> axum::http::Result<Response<Body>> {
        let backend = self.backends.pick(&self.namespace, &self.selector.lock());
        let (pod, version, labels) = backend.map(|it| (it.pod, it.version, it.labels)).unwrap_or_default();
        let code = match &version {
            _ if pod.is_empty() => 503,
            version if version.ends_with("bad") => 500,
            _ => 200,
        };
        self.traffic.count(Series {
            namespace: self.namespace.clone(),
            service: self.name.clone(),
            version: version.clone(),
            hash: labels["rollouts-pod-template-hash"].as_str().unwrap_or_default().to_owned(),
            code,
        });
        let response = Response::builder().status(code).header("x-service", &self.name);
        let response = response.header("x-version", &version).header("x-pod", &pod);
        if request.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc")) {
            let ok = HeaderMap::from_iter([(HeaderName::from_static("grpc-status"), HeaderValue::from(0))]);
            let body = Full::new(EMPTY_GRPC_MESSAGE.into()).with_trailers(std::future::ready(Some(Ok(ok))));
            return response.header(CONTENT_TYPE, "application/grpc").body(Body::new(body));
        }
        let body = json!({"service": self.name, "version": version, "pod": pod});
        response.header(CONTENT_TYPE, "application/json").body(format!("{body}\n").into())
    }
}
