//! A stand-in for Datadog's API v1, which checks keys and can be told to throttle.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use parking_lot::Mutex;
use rollweir_tests::{OrFail, Value, json};
use tokio::net::TcpListener;

#[derive(Clone)]
pub struct Vendor {
    pub url: String,
    pub state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub key: String,
    pub is_throttling: bool,
    /// Each request's status and query.
    pub served: Vec<(u16, String)>,
}

impl Vendor {
    /// A query with `absent` in it has no data, and any other the value 1.
    pub async fn start(key: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
        let state = Arc::new(Mutex::new(State { key: key.to_owned(), ..State::default() }));
        let vendor = Self { url: format!("http://{}", listener.local_addr().or_fail()), state: state.clone() };
        let answer = async move |uri: Uri, headers: HeaderMap| {
            let (mut state, query) = (state.lock(), uri.query().unwrap_or_default());
            let (status, body) = match headers["dd-api-key"].to_str().or_fail() {
                key if key != state.key => (403, json!({"errors": [format!("{key} is not valid")]})),
                _ if state.is_throttling => (429, json!({"errors": ["Too many requests"]})),
                _ if query.contains("absent") => (200, json!({"status": "ok", "series": []})),
                _ => (200, json!({"status": "ok", "series": [{"pointlist": [[0, 1]]}]})),
            };
            state.served.push((status, query.to_owned()));
            (StatusCode::from_u16(status).or_fail(), [("x-ratelimit-reset", "2")], body.to_string()).into_response()
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        vendor
    }

    pub fn secret(&self, key: &str) -> Value {
        let data = json!({"address": self.url, "api-key": format!("{key}\n"), "app-key": "application-key"});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "datadog"}, "stringData": data})
    }

    pub fn count(&self, status: u16) -> usize {
        self.state.lock().served.iter().filter(|served| served.0 == status).count()
    }
}

/// It tolerates no error.
pub fn datadog(query: &str) -> Value {
    json!({"name": "m", "consecutiveErrorLimit": 0, "successCondition": "default(result, 1) == 1", "provider": {"datadog": {"query": query}}})
}
