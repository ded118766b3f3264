//! CloudWatch and STS as moto serves them, and a real Graphite.

use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use rollweir_sandbox::http_client;
use rollweir_tests::{Endpoint, OrFail, eventually, free_port};

use super::*;
use crate::ingress::moto::{Moto, REGION};

fn metric(condition: &str, provider: Value) -> Value {
    json!({"name": "m", "consecutiveErrorLimit": 0, "successCondition": condition, "provider": provider})
}

async fn measured(world: &World, name: &str, metric: Value, phase: &str) -> Value {
    world.create(run_of(name, metric)).await;
    ends(world, &format!("AnalysisRun/{name}"), phase).await["metricResults"][0]["measurements"][0].take()
}

#[tokio::test]
#[ignore = "needs moto, and so Python"]
async fn cloudwatch_is_read_and_a_role_is_assumed_once_for_prometheus() {
    let world = World::new("cloudwatch").await;
    let moto = Moto::start(&world).await;
    for (seconds, value) in [(150, "3"), (30, "4.5")] {
        let time = format!("{:.0}", Timestamp::now() - SignedDuration::from_secs(seconds));
        let point = [
            ("Version", "2010-08-01"),
            ("Namespace", "shop"),
            ("MetricData.member.1.MetricName", "errors"),
            ("MetricData.member.1.Dimensions.member.1.Name", "track"),
            ("MetricData.member.1.Dimensions.member.1.Value", "a&b"),
            ("MetricData.member.1.Timestamp", &time),
            ("MetricData.member.1.Value", value),
        ];
        moto.call("monitoring", "PutMetricData", &point).await;
    }
    let _controller = moto.serving(world.controller()).env("AWS_REGION", REGION).start().await;
    let errors = |track: &str| {
        let source =
            json!({"namespace": "shop", "metricName": "errors", "dimensions": [{"name": "track", "value": track}]});
        let queries = json!([{"id": "e", "metricStat": {"metric": source, "period": 60, "stat": "Sum"}}]);
        metric(
            "result[0].Id == 'e' && all(result[0].Values, # < 4)",
            json!({"cloudWatch": {"metricDataQueries": queries}}),
        )
    };
    assert_eq!(measured(&world, "errors", errors("a&b"), "Failed").await["value"], "[[4.5 3]]");
    assert_says(&measured(&world, "typo", errors("other"), "Successful").await["message"], "no data");

    // The endpoint is no Prometheus, and only shows what it was sent.
    let endpoint = Endpoint::start().await;
    let sigv4 = json!({"roleArn": "arn:aws:iam::123456789012:role/reader"});
    let signed = json!({"prometheus": {"address": endpoint.url("aps-workspaces"), "query": "up", "authentication": {"sigv4": sigv4}}});
    for name in ["signed", "signed-again"] {
        measured(&world, name, metric("true", signed.clone()), "Error").await;
    }
    let hits = endpoint.hits("aps-workspaces/api/v1/query");
    let tokens = Vec::from_iter(hits.iter().map(|hit| &hit.headers["x-amz-security-token"]));
    assert!(tokens.len() == 2 && tokens[0] == tokens[1] && tokens[0] != "secret-session-token", "{tokens:?}");
    assert!(hits[0].headers["authorization"].to_str().unwrap().contains("Credential=ASIA"));
}

#[tokio::test]
#[ignore = "needs Debian's graphite-web"]
async fn graphite_is_read() {
    let world = World::new("graphite").await;
    let (folder, address) = (world.folder().display().to_string(), format!("127.0.0.1:{}", free_port()));
    let whisper = |program: &str, argument: &str| {
        let done = Command::new(program).args([&format!("{folder}/errors.wsp"), argument]).output();
        assert!(
            done.unwrap_or_else(|error| panic!("{program} is missing: install graphite-web: {error}")).status.success()
        );
    };
    whisper("whisper-create", "60:60");
    whisper("whisper-update", &format!("{}:2.5", Timestamp::now().as_second() - 60));
    let settings =
        format!("SECRET_KEY = 'test'\nTIME_ZONE = 'UTC'\nSTORAGE_DIR = WHISPER_DIR = LOG_DIR = '{folder}'\n");
    world.write("test_settings.py", &settings);
    let mut server = Command::new("graphite-manage");
    server.args(["runserver", "--noreload", &address]).env("PYTHONPATH", &folder);
    let _server = world.spawn("graphite", server.env("GRAPHITE_SETTINGS_MODULE", "test_settings"));
    let address = format!("http://{address}");
    eventually("graphite", || async { http_client().or_fail().get(format!("{address}/version")).send().await.ok() })
        .await;

    let _controller = analysis_controller(&world).await;
    let query = |query: &str| metric("all(result, # > 4)", json!({"graphite": {"address": address, "query": query}}));
    let doubled = measured(&world, "doubled", query("target=scale(errors,\n  2)&from=-10min"), "Successful").await;
    assert_eq!(doubled["value"], "[5.000000]");
    let nulls = measured(&world, "nulls", query("target=errors&from=-50min&until=-40min"), "Successful").await;
    assert_says(&nulls["message"], "no data");
    assert_says(&measured(&world, "typo", query("target=erors"), "Error").await["message"], "no data");
    assert_says(&measured(&world, "wrong", query("target=nope(errors)"), "Error").await["message"], "non 2xx");
}
