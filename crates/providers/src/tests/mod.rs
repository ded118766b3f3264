//! Requests against mock servers on the loopback address.

mod authentication;
mod aws;
mod gates;
mod prometheus;
mod proxies;
mod room;
mod tls;
mod transport;
mod web;

use std::sync::Arc;

use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use parking_lot::Mutex;
use rollweir_queries::{Call, Kind, Occasion, Reading, Step};
use serde_json::Value;
use tokio::net::TcpListener;

use crate::{Error, Providers, Room};

#[derive(Clone)]
struct Seen {
    /// Such as `GET /path?query`.
    line: String,
    headers: HeaderMap,
    body: String,
}

impl Seen {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

struct Mock {
    url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    async fn start<R: IntoResponse>(answer: impl Fn(&Seen) -> R + Clone + Send + Sync + 'static) -> Self {
        let (listener, url) = listen("http").await;
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let router = axum::Router::new().fallback(|request: Request| async move {
            let (head, body) = request.into_parts();
            let body = String::from_utf8(axum::body::to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
            let seen = Seen { line: format!("{} {}", head.method, head.uri), headers: head.headers, body };
            log.lock().push(seen.clone());
            answer(&seen).into_response()
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, seen }
    }

    fn seen(&self) -> Vec<Seen> {
        self.seen.lock().clone()
    }
}

async fn listen(scheme: &str) -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    (listener, url)
}

async fn web(settings: Value) -> Result<Reading, Error> {
    Providers::default().measure_web(&settings).await
}

impl Providers {
    fn occasion(&self) -> Occasion {
        let now = "2025-03-09T14:30:00.5Z".parse().unwrap();
        Occasion { now, environment: self.environment.clone(), ..Occasion::default() }
    }

    fn call(&self, provider: &str, settings: &Value) -> Call {
        Kind::named(provider).unwrap().metric("", settings.clone()).unwrap().query.call(&self.occasion()).unwrap()
    }

    async fn measure_web(&self, settings: &Value) -> Result<Reading, Error> {
        self.measure("web", settings).await
    }

    async fn measure(&self, provider: &str, settings: &Value) -> Result<Reading, Error> {
        let query = Kind::named(provider).unwrap().metric("", settings.clone()).unwrap().query;
        let call = query.call(&self.occasion())?;
        let received = self.fetch(&call, &Room::default()).await.received?;
        match query.read(&call, &received.reply, &self.occasion(), rollweir_expr::Meter::FULL)? {
            Step::Done(reading) => Ok(reading),
            _ => panic!("{provider} takes more than one request"),
        }
    }
}

#[track_caller]
fn assert_fails(outcome: Result<Reading, Error>, part: &str) -> String {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(part), "{message:?} lacks {part:?}");
    message
}
