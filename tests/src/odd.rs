//! Objects that the CRDs accept and that no controller should be able to choke on.

use axum::Router;
use axum::body::Bytes;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::{App, OrFail, Value, json};

/// Odd Rollouts and AnalysisRuns, and the server that those measure.
pub struct OddObjects {
    url: String,
    server: JoinHandle<()>,
}

impl OddObjects {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
        let url = format!("http://{}", listener.local_addr().or_fail());
        // Just under the limit of 4 MiB, in the shape that costs most to parse.
        let heavy = Bytes::from(format!("[{}]", vec![r#"{"a":1}"#; 500_000].join(",")));
        let page = Bytes::from("<p>Sign in</p>".repeat(430));
        let routes = Router::new().route("/heavy", get(async || heavy)).route("/page", get(async || page));
        Self { url, server: tokio::spawn(async { axum::serve(listener, routes).await.or_fail() }) }
    }

    /// Everything to create, in order.
    pub fn objects(&self, namespace: &str) -> Vec<Value> {
        let (heavy, page) = (format!("{}/heavy", self.url), format!("{}/page", self.url));
        let wide =
            run("wide", json!({"metrics": (0..200).map(|n| metric(&format!("m{n}"), &page)).collect::<Vec<_>>()}));
        let heavy = (0..30).map(|n| run(&format!("heavy-{n}"), json!({"metrics": [metric("m", &heavy)]})));
        let runs = [pattern_run(&page), wide].into_iter().chain(heavy).map(|mut run| {
            run["metadata"]["namespace"] = namespace.into();
            run
        });
        odd_apps().iter().flat_map(|(app, _)| app.objects(namespace)).chain(runs).collect()
    }
}

impl Drop for OddObjects {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// Rollouts that must be refused, each with the field that its status must name.
pub fn odd_apps() -> Vec<(App, &'static str)> {
    let istio = json!({"virtualService": {"name": "twice-routed"}});
    let template = |replicas| json!({"name": "a", "specRef": "canary", "replicas": replicas});
    let experiment = |templates| json!([{"experiment": {"templates": templates}}]);
    let plugin = |config| json!({"trafficRouting": {"plugins": {"argoproj-labs/gatewayAPI": config}}});
    let nested = (0..100).fold(json!(1), |inner, _| json!({"a": inner}));
    let apps = [
        (
            App::istio_host("twice-routed").strategy(json!({"trafficRouting": {"plugins": {"istio": istio}}})),
            "plugins.istio",
        ),
        (App::plain("unselected").strategy(json!({"stableMetadata": {"labels": {"app": "other"}}})), "stableMetadata"),
        (App::plain("twins").steps(experiment(json!([template(1), template(1)]))), "templates[1].name"),
        (App::plain("negative").steps(experiment(json!([template(-1)]))), "templates[0].replicas"),
        (App::plain("long").steps(vec![json!({"pause": {}}); 5000].into()), "steps"),
        (
            App::plain("dense").strategy(plugin(json!({"a": vec![json!({"a": 1}); 150_000]}))),
            "spec.strategy: Too large",
        ),
        (App::plain("deep").strategy(plugin(nested)), "spec.strategy: Too large"),
    ];
    apps.into_iter().map(|(app, field)| (app.replicas(1), field)).collect()
}

fn run(name: &str, spec: Value) -> Value {
    json!({"kind": "AnalysisRun", "metadata": {"name": name}, "spec": spec})
}

fn metric(name: &str, url: &str) -> Value {
    json!({"name": name, "successCondition": "len(result) > 0", "provider": {"web": {"url": url}}})
}

/// Each of these patterns is costly to compile.
fn pattern_run(url: &str) -> Value {
    let patterns = || (148..=150).map(|most| format!(r"^[\w-]{{1,{most}}}$"));
    let dry_run: Vec<_> = patterns().map(|pattern| json!({"metricName": pattern})).collect();
    let retention: Vec<_> = patterns().map(|pattern| json!({"metricName": pattern, "limit": 5})).collect();
    run("patterns", json!({"metrics": [metric("m", url)], "dryRun": dry_run, "measurementRetention": retention}))
}
