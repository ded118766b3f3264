//! The admin ports, and the dashboard and alert rules against a real Prometheus that scrapes them.

use std::collections::BTreeSet;
use std::process::Command;

use rollweir_sandbox::boot::PROMETHEUS;
use rollweir_sandbox::http_client;
use rollweir_tests::{App, Controller, OrFail, Process, Value, World, eventually, free_port, items, json};

use super::fleet::{FAST_TRAFFIC, Fleet};
use super::{budget_report, deploy_path};

const PLUGINS: &str = "
plugins:
  - {name: argoproj-labs/gatewayAPI, command: [rollweir-plugin-gateway-api]}
  - {name: istio, command: [rollweir-plugin-istio], budget: {mode: reserved, maxQps: 10, burst: 5}}
  - {name: silent, command: [rollweir-test-plugin, none], budget: {mode: reserved, maxQps: 1, burst: 1}}
  - {name: absent, command: [no-such-plugin]}
";

/// The name of the Service of Argo's metrics, which dashboards made for Argo select on.
const JOB: &str = "argo-rollouts-metrics";

/// The series and labels that such dashboards and alerts rely on.
const ARGOS_SERIES: [&str; 11] = [
    r#"time() - process_start_time_seconds{job="$job", plugin=""} < 3600 > 0"#,
    r#"go_memstats_heap_alloc_bytes{job="$job"} > 0"#,
    r#"count by (strategy, phase) (rollout_info{job="$job", strategy="canary", phase="Paused"})"#,
    r#"rollout_info{job="$job", namespace="$namespace", name="invalid", phase="InvalidSpec"} == 1"#,
    r#"rollout_info_replicas_desired{job="$job", namespace="$namespace", name="unready"} == 2"#,
    r#"rollout_info_replicas_available{job="$job", namespace="$namespace", name="unready"} == 0"#,
    r#"rollout_info_replicas_unavailable{job="$job", namespace="$namespace", name="unready"} == 2"#,
    r#"rollout_reconcile_count{job="$job"} > 0"#,
    r#"histogram_quantile(0.5, sum by (le) (rollout_reconcile_bucket)) > 0"#,
    r#"analysis_run_metric_phase{job="$job", name="failing", type="Web", phase="Failed"} == 1"#,
    r#"analysis_run_info{job="$job", name="failing", phase="Failed"} == 1"#,
];

struct Prometheus {
    url: String,
    _process: Process,
}

impl Prometheus {
    async fn watching(world: &World, controller: &Controller) -> Self {
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [deploy_path("monitoring/alerts.yaml")],
            "scrape_configs": [{"job_name": JOB, "static_configs": [{"targets": [controller.address("metrics")]}]}],
        });
        world.write("prometheus.yml", &config.to_string());
        let address = format!("127.0.0.1:{}", free_port());
        let mut command = Command::new(PROMETHEUS.locate().await.or_fail());
        command.current_dir(world.folder()).args(["--web.listen-address", &address]);
        Self { url: format!("http://{address}"), _process: world.spawn("prometheus", &mut command) }
    }

    async fn get(&self, path: &str, query: &str) -> Option<Value> {
        let request = http_client().or_fail().get(format!("{}/api/v1/{path}", self.url)).query(&[("query", query)]);
        let mut reply: Value = request.send().await.ok()?.json().await.ok()?;
        assert_eq!(reply["status"], "success", "{query}: {reply}");
        Some(reply["data"].take())
    }

    async fn until_data(&self, query: &str) {
        eventually(query, || async { self.get("query", query).await.filter(|data| data["result"][0].is_object()) })
            .await;
    }
}

#[tokio::test]
async fn every_panel_has_data_and_the_alerts_see_real_faults() {
    let world = World::new("monitoring").await;
    let controller = world.controller().config(&format!("{FAST_TRAFFIC}{PLUGINS}")).start().await;
    let prometheus = Prometheus::watching(&world, &controller).await;
    Fleet::deploy(&world, 2).await.begin_update().await;
    cause_faults(&world).await;

    let dashboard = std::fs::read_to_string(deploy_path("monitoring/dashboard.json")).or_fail();
    let dashboard = dashboard.replace("$job", JOB).replace("$namespace", ".*").replace("$__rate_interval", "1m");
    let dashboard: Value = serde_json::from_str(&dashboard).or_fail();
    for target in items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"])) {
        prometheus.until_data(target["expr"].as_str().unwrap()).await;
    }
    prometheus.until_data(r#"process_cpu_seconds_total{plugin="istio"}"#).await;
    for query in ARGOS_SERIES {
        prometheus.until_data(&query.replace("$job", JOB).replace("$namespace", &world.namespace)).await;
    }

    prometheus.until_data(r#"ALERTS{alertname="RollweirPluginDown", plugin="absent"}"#).await;
    prometheus.until_data(r#"ALERTS{alertname="RolloutStuck", name="invalid", phase="InvalidSpec"}"#).await;
    prometheus.until_data(r#"ALERTS{alertname="RolloutStuck", name="unrouted", reason="TrafficRouting"}"#).await;
    prometheus.until_data(r#"ALERTS{alertname="RolloutLacksPods", name="unready"}"#).await;
    prometheus.until_data(r#"ALERTS{alertname="RollweirConfigRefused"}"#).await;
    let alerts = prometheus.get("alerts", "").await.unwrap().to_string();
    let summary = "NS/unrouted is stuck: TrafficRouting. Run: kubectl rollweir explain unrouted -n NS";
    assert!(alerts.contains(&summary.replace("NS", &world.namespace)), "{alerts}");
    assert_rules_are_sound(&prometheus, &controller.get("/metrics").await).await;
    let unreported = || async {
        let report = budget_report(&controller).await;
        let silent = items(&report["processes"]).iter().filter(|process| process["usageUnreported"] == true);
        silent.map(|process| &process["name"]).eq(["silent"]).then_some(())
    };
    eventually("only the silent plugin's usage to be unreported", unreported).await;

    world.delete("Rollout/invalid").await;
    let is_gone = || async { (!controller.get("/metrics").await.contains("name=\"invalid\"")).then_some(()) };
    eventually("the series to go with their Rollout", is_gone).await;
}

async fn cause_faults(world: &World) {
    world.create_app(&App::plain("invalid").steps(json!([{"setWeight": 500}]))).await;
    let unready = json!({"template": {"spec": {"containers": [{"name": "app", "image": "app:v1-unready"}]}}});
    world.create_app(&App::plain("unready").replicas(2).spec(unready)).await;
    let absent = json!({"trafficRouting": {"plugins": {"argoproj-labs/gatewayAPI": {"httpRoute": "absent"}}}});
    world.create_app(&App::gateway("unrouted").unserved().replicas(1).strategy(absent)).await;
    let web = json!({"url": format!("{}/?v=bad", world.sandbox.echo_url()), "jsonPath": "{$.v}"});
    let metric = json!({"name": "web", "successCondition": "result == 'good'", "provider": {"web": web}});
    world.create(json!({"kind": "AnalysisRun", "metadata": {"name": "failing"}, "spec": {"metrics": [metric]}})).await;
    world.write("config.yaml", "budget: {qps: 0}");
}

/// Each rule evaluates, and names only metrics that the controller has.
async fn assert_rules_are_sound(prometheus: &Prometheus, scrape: &str) {
    let served: BTreeSet<_> =
        scrape.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect();
    let groups = prometheus.get("rules", "").await.unwrap();
    for rule in items(&groups["groups"][0]["rules"]) {
        assert_eq!(rule["health"], "ok", "{rule}");
        let words = rule["query"].as_str().unwrap().split(|c: char| !c.is_alphanumeric() && c != '_');
        for metric in words.filter(|word| word.starts_with("roll")) {
            assert!(served.contains(metric.trim_end_matches("_bucket")), "{metric} is not served");
        }
    }
}

#[tokio::test]
async fn profiles_are_served_only_on_their_own_port_and_nothing_takes_a_write() {
    let world = World::new("admin").await;
    let controller = world.controller().args(&["--enable-pprof-address=127.0.0.1:0"]).start().await;
    let url = |listener: &str, path: &str| format!("http://{}{path}", controller.address(listener).unwrap());
    let http = http_client().or_fail();

    for query in ["seconds=1", "seconds=1&plugin=istio"] {
        let url = url("profile", &format!("/debug/pprof/profile?{query}"));
        let take = || async { http.get(&url).send().await.ok()?.error_for_status().ok()?.bytes().await.ok() };
        let profile = eventually("a profile", take).await;
        assert!(String::from_utf8_lossy(&profile).contains("nanoseconds"), "{query}: {profile:?}");
    }
    for (request, status) in [
        (http.get(url("health", "/healthz")), 200),
        (http.get(url("health", "/readyz")), 200),
        (http.get(url("profile", "/debug/pprof/profile?seconds=9999")), 400),
        (http.get(url("metrics", "/debug/pprof/profile")), 404),
        (http.post(url("metrics", "/v1/budget")), 405),
    ] {
        let reply = request.send().await.or_fail();
        assert_eq!(reply.status(), status, "{}", reply.url());
    }
}
