//! Queries against a real Prometheus.

use rollweir_tests::{World, json};

use super::*;

#[tokio::test]
async fn each_kind_of_result_is_judged_as_argo_judges_it() {
    let world = World::new("prometheus").await;
    let address = world.sandbox.prometheus().await.unwrap();
    let launcher = world.controller().args(&["--controllers=analysis"]);
    let _controller = launcher.env("ARGO_ROLLOUTS_PROMETHEUS_ADDRESS", &address).start().await;
    let range = json!({"start": "now() - duration('1m')", "end": "now()", "step": "30s"});
    let cases = [
        ("scalar", json!({"query": "scalar(vector(0.5))"}), "result == 0.5", "Successful", "0.5", ""),
        ("scraped", json!({"query": "count(up)", "address": address}), "result[0] == 1", "Successful", "[1]", ""),
        (
            "range",
            json!({"query": "vector(2)", "rangeQuery": range}),
            "all(result, # == 2)",
            "Successful",
            "[2,2,2]",
            "",
        ),
        (
            "allowed-empty",
            json!({"query": "absent_series"}),
            "len(result) == 0 || result[0] > 1",
            "Successful",
            "[]",
            "",
        ),
        ("empty", json!({"query": "absent_series"}), "result[0] != 0", "Error", "[]", "no data"),
        ("nan", json!({"query": "vector(0) / 0"}), "result[0] >= 0.95", "Failed", "[NaN]", "NaN"),
        ("malformed", json!({"query": "sum("}), "true", "Error", "", "parse error"),
    ];
    for (name, query, condition, ..) in &cases {
        let provider = json!({"prometheus": query});
        let metric =
            json!({"name": "m", "provider": provider, "successCondition": condition, "consecutiveErrorLimit": 0});
        world.create(run_of(name, metric)).await;
    }
    for (name, query, _, phase, value, message) in cases {
        let status = ends(&world, &format!("AnalysisRun/{name}"), phase).await;
        let result = &status["metricResults"][0];
        let text = |field: &str| result["measurements"][0][field].as_str().unwrap_or_default();
        assert!(text("value") == value && text("message").contains(message), "{name}: {result}");
        assert_eq!(result["metadata"]["ResolvedPrometheusQuery"], query["query"]);
    }
}
