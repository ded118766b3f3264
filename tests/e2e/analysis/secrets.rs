//! Arguments arrive as they were given, and Secrets arrive nowhere else.

use rollweir_tests::{Endpoint, World, json};

use super::*;

const SECRET: &str = "swordfish &\"marlin\"";
const ODD: &str = "a&b=c#d \"e\\\", \"f\": {{g}}";

fn run_with_arguments(name: &str, mut metric: Value, secret: &str) -> Value {
    metric["consecutiveErrorLimit"] = 0.into();
    let token = json!({"name": "token", "valueFrom": {"secretKeyRef": {"name": secret, "key": "token"}}});
    object("AnalysisRun", name, json!({"metrics": [metric], "args": [token, {"name": "odd", "value": ODD}]}))
}

#[tokio::test]
async fn a_secret_reaches_its_request_and_no_status_event_log_or_metric() {
    let (world, endpoint) = (World::new("secrets").await, Endpoint::start().await);
    let prometheus = world.sandbox.prometheus().await.unwrap();
    let controller = world.controller().args(&["--controllers=analysis", "--loglevel", "debug"]).start().await;
    let secret = json!({"kind": "Secret", "metadata": {"name": "api"}, "stringData": {"token": format!("{SECRET}\n")}});
    world.create(secret).await;

    let web = |url: String| {
        json!({"name": "m", "provider": {"web": {
            "method": "POST",
            "url": url + "?odd={{args.odd}}&token={{args.token}}",
            "headers": [{"key": "X-Token", "value": "{{args.token}}"}, {"key": "X-Odd", "value": "{{args.odd}}"}],
            "body": r#"{"odd": "{{args.odd}}", "token": "{{args.token}}"}"#,
        }}})
    };
    let query = |query: &str| json!({"name": "m", "provider": {"prometheus": {"address": prometheus, "query": query}}});
    // The API server quotes the name that it refuses.
    let mut refused_job = job_metric("check:v1", "true");
    refused_job["provider"]["job"]["spec"]["template"]["spec"]["containers"][0]["name"] = "{{args.token}}".into();
    let cases = [
        ("echoed", web(endpoint.url("echo")), "Successful"),
        ("refused", web(endpoint.url("refuse")), "Error"),
        ("queried", query(r#"up{job="{{args.token}}"}"#), "Successful"),
        ("unparsed", query("up {{args.token}}"), "Error"),
        ("compared", endpoint.metric("m", json!({"successCondition": "result == {{args.token}}"})), "Error"),
        ("job", refused_job, "Error"),
    ];
    for (name, metric, _) in &cases {
        world.create(run_with_arguments(name, metric.clone(), "api")).await;
    }
    world.create(run_with_arguments("missing", web(endpoint.url("echo")), "absent")).await;
    for (name, _, phase) in cases {
        ends(&world, &format!("AnalysisRun/{name}"), phase).await;
    }
    assert_says(&ends(&world, "AnalysisRun/missing", "Error").await["message"], "secret 'absent' not found");

    let hit = endpoint.hits("echo").remove(0);
    let url = reqwest::Url::parse(&endpoint.url(&hit.uri.to_string())).unwrap();
    let sent: Vec<_> = url.query_pairs().map(|(_, value)| value.trim().to_owned()).collect();
    assert_eq!(sent, [ODD, SECRET]);
    assert_eq!([&hit.headers["x-odd"], &hit.headers["x-token"]], [ODD, SECRET]);
    let body: Value = serde_json::from_str(&hit.body).unwrap();
    assert_eq!(body, json!({"odd": ODD, "token": format!("{SECRET}\n")}));

    let stored = json!([world.list("AnalysisRun").await, world.list("Event").await]).to_string();
    assert!(stored.contains(r#"up{job=\"*****\"}"#));
    for shown in [stored, controller.log(), controller.get("/metrics").await] {
        assert!(!shown.contains("swordfish") && !shown.contains("marlin"), "{shown}");
    }
}

#[tokio::test]
async fn what_is_derived_from_a_secret_is_masked_when_a_server_echoes_it() {
    let (world, endpoint) = (World::new("derived-secrets").await, Endpoint::start().await);
    let controller = world.controller().args(&["--controllers=analysis", "--loglevel", "debug"]).start().await;
    world.create(json!({"kind": "Secret", "metadata": {"name": "api"}, "stringData": {"token": "p&s<5!"}})).await;
    let (url, secret) = (endpoint.url("echo.html"), "{{args.token}}");
    let oauth2 = json!({"tokenUrl": endpoint.url("token"), "clientId": "id", "clientSecret": secret});
    let cases = [
        ("url", json!({"url": url.replace("//", "//user:{{args.token}}@")}), r#""Basic *****""#),
        ("basic", json!({"authentication": {"basicAuth": {"username": "u", "password": secret}}}), r#""Basic *****""#),
        ("oauth2", json!({"authentication": {"oauth2": oauth2}}), r#""Bearer *****""#),
        ("html", json!({"headers": [{"key": "X-Key", "value": secret}]}), r#""x-key": "*****""#),
    ];
    for (name, mut web, masked) in cases {
        web.as_object_mut().unwrap().entry("url").or_insert(url.clone().into());
        let metric = json!({"name": "m", "successCondition": "asInt(result[:90]) > 0", "provider": {"web": web}});
        world.create(run_with_arguments(name, metric, "api")).await;
        let status = ends(&world, &format!("AnalysisRun/{name}"), "Error").await;
        assert_says(&status["metricResults"][0]["measurements"][0]["value"], masked);
    }
    let shown = json!([world.list("AnalysisRun").await, world.list("Event").await, controller.log()]).to_string();
    for hit in endpoint.hits("echo.html").iter().filter_map(|hit| hit.headers.get("authorization")) {
        assert!(!shown.contains(&hit.to_str().unwrap().split_once(' ').unwrap().1[..8]), "{shown}");
    }
}
