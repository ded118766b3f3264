//! A server for the `web` provider, which notes every request.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::{OrFail, Value, json};

/// `/hang` never answers, `/large` answers 5 MiB, `/dense` 4 MB of `[{"a":1},…]`, `/page` 6 kB of HTML and `/token` an
/// OAuth2 token. `/echo` and `/refuse` (with a 500) repeat the request, and `/echo.html` its headers. Any other path
/// answers `{"v": 1}`, or the value that was set for it.
pub struct Endpoint {
    url: String,
    shared: Arc<Mutex<Shared>>,
    server: JoinHandle<()>,
}

#[derive(Default)]
struct Shared {
    hits: Vec<Hit>,
    values: BTreeMap<String, f64>,
    time_for_each: Duration,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub at: Timestamp,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: String,
}

impl Endpoint {
    pub const TOKEN: &str = "issued-by-the-endpoint";

    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
        let (url, shared) = (format!("http://{}", listener.local_addr().or_fail()), Arc::default());
        let router = Router::new().fallback(answer).with_state(Arc::clone(&shared));
        Self { url, shared, server: tokio::spawn(async { axum::serve(listener, router).await.or_fail() }) }
    }

    pub fn url(&self, name: &str) -> String {
        format!("{}/{name}", self.url)
    }

    /// A metric that asks `/name`, and passes on 1, fails on 0 and is inconclusive otherwise.
    pub fn metric(&self, name: &str, settings: Value) -> Value {
        let mut metric = json!({
            "name": name,
            "successCondition": "result == 1",
            "failureCondition": "result == 0",
            "provider": {"web": {"url": self.url(name), "jsonPath": "{$.v}"}},
        });
        json_patch::merge(&mut metric, &settings);
        metric
    }

    pub fn set(&self, name: &str, value: f64) {
        self.shared.lock().values.insert(format!("/{name}"), value);
    }

    /// From now on it is like a server with one thread, which needs this long for each request.
    pub fn serve_in_turn(&self, time_for_each: Duration) {
        self.shared.lock().time_for_each = time_for_each;
    }

    pub fn hits(&self, name: &str) -> Vec<Hit> {
        self.shared.lock().hits.iter().filter(|hit| hit.uri.path()[1..] == *name).cloned().collect()
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(
    State(shared): State<Arc<Mutex<Shared>>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, String) {
    let echo = || json!({"v": format!("{uri} {headers:?} {body}")}).to_string();
    let reply = match uri.path() {
        "/hang" => None,
        "/large" => Some((StatusCode::OK, " ".repeat(5 << 20))),
        "/dense" => Some((StatusCode::OK, format!("[{}{{}}]", r#"{"a":1},"#.repeat(500_000)))),
        "/page" => Some((StatusCode::OK, "<b></b>".repeat(860))),
        "/token" => Some((StatusCode::OK, json!({"access_token": Endpoint::TOKEN}).to_string())),
        "/echo.html" => {
            Some((StatusCode::OK, format!("<p>{}", format!("{headers:?}").replace('&', "&amp;").replace('<', "&lt;"))))
        }
        "/echo" => Some((StatusCode::OK, echo())),
        "/refuse" => Some((StatusCode::INTERNAL_SERVER_ERROR, echo())),
        path => Some((StatusCode::OK, json!({"v": shared.lock().values.get(path).unwrap_or(&1.0)}).to_string())),
    };
    {
        let mut shared = shared.lock();
        shared.hits.push(Hit { at: Timestamp::now(), uri, headers, body });
        std::thread::sleep(shared.time_for_each);
    }
    match reply {
        Some(reply) => reply,
        None => std::future::pending().await,
    }
}
