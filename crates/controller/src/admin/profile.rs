//! `GET /debug/pprof/profile?seconds=30&plugin=istio`: a CPU profile of the controller, or of a plugin.

use std::time::Duration;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::get;
use rollweir_plugin_host::Host;
use rollweir_process::profile::{self, MAX_DURATION};
use serde::Deserialize;

const DEFAULT_SECONDS: u64 = 30;

#[derive(Deserialize)]
struct Request {
    seconds: Option<u64>,
    plugin: Option<String>,
}

pub fn routes(host: Host) -> Router {
    Router::new().route("/debug/pprof/profile", get(take)).with_state(host)
}

async fn take(State(host): State<Host>, Query(request): Query<Request>) -> Result<Vec<u8>, (StatusCode, String)> {
    let duration = Duration::from_secs(request.seconds.unwrap_or(DEFAULT_SECONDS));
    if duration.is_zero() || duration > MAX_DURATION {
        return Err((StatusCode::BAD_REQUEST, format!("seconds must be from 1 to {}\n", MAX_DURATION.as_secs())));
    }
    let taken = match &request.plugin {
        Some(plugin) => host.profile(plugin, duration).await.map_err(|error| error.to_string()),
        None => profile::cpu(duration).await.map_err(|error| error.to_string()),
    };
    taken.map_err(|problem| (StatusCode::SERVICE_UNAVAILABLE, problem + "\n"))
}
