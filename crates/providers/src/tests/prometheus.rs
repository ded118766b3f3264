//! What is asked of Prometheus, and what is made of its replies.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{Mock, assert_fails};
use crate::{Error, Providers};
use rollweir_queries::Reading;

const SCALAR: &str = r#"{"status":"success","data":{"resultType":"scalar","result":[1,"0.5"]},"warnings":["a","b"]}"#;

async fn query(providers: Providers, metric: Value) -> Result<Reading, Error> {
    providers.measure("prometheus", &metric).await
}

async fn answered_by(status: u16, body: String) -> Result<Reading, Error> {
    let server = Mock::start(move |_| (StatusCode::from_u16(status).unwrap(), body.clone())).await;
    query(Providers::default(), json!({"address": server.url})).await
}

fn success(kind: &str, result: Value) -> String {
    json!({"status": "success", "data": {"resultType": kind, "result": result}}).to_string()
}

#[tokio::test]
async fn an_instant_query_is_posted_under_the_addresss_path() {
    let server = Mock::start(|_| SCALAR).await;
    let headers = json!([{"key": "X-Scope-OrgID", "value": "team"}]);
    let metric = json!({"address": format!("{}/prom/", server.url), "query": "a&b=+1", "headers": headers});
    let reading = query(Providers::default(), metric).await.unwrap();
    assert_eq!((reading.value.text().as_str(), reading.metadata.get("warnings").unwrap()), ("0.5", r#""a", "b""#));
    let seen = &server.seen()[0];
    assert_eq!((seen.line.as_str(), seen.header("x-scope-orgid")), ("POST /prom/api/v1/query", "team"));
    assert_eq!(seen.body, "time=1741530600.5&query=a%26b%3D%2B1");
}

#[tokio::test]
async fn a_range_query_falls_back_to_get_and_to_the_default_address() {
    let server =
        Mock::start(|seen| if seen.line.starts_with("GET") { Ok(SCALAR) } else { Err(StatusCode::METHOD_NOT_ALLOWED) });
    let server = server.await;
    let range = json!({"start": "now() - duration('1m')", "end": "now()", "step": "1.5s"});
    query(
        Providers::new([("ARGO_ROLLOUTS_PROMETHEUS_ADDRESS", &server.url)].into_iter().collect()),
        json!({"query": "up", "rangeQuery": range}),
    )
    .await
    .unwrap();
    assert_eq!(server.seen()[1].line, "GET /api/v1/query_range?start=1741530540.5&end=1741530600.5&step=1.5&query=up");
}

#[tokio::test]
async fn vectors_and_matrices_become_one_list() {
    for (body, text) in [
        (success("vector", json!([{"metric": {}, "value": [1, "NaN"]}, {"value": [1, "+Inf"]}])), "[NaN,+Inf]"),
        (success("matrix", json!([{"values": [[1, "1"], [2, "2e-3"]]}, {"values": [[1, "3"]]}])), "[1,0.002,3]"),
        (success("vector", json!([])), "[]"),
    ] {
        assert_eq!(answered_by(200, body).await.unwrap().value.text(), text);
    }
}

#[tokio::test]
async fn a_reply_without_numbers_says_what_it_is() {
    for (status, body, message) in [
        (400, json!({"status": "error", "errorType": "bad_data", "error": "oops"}).to_string(), "bad_data: oops"),
        (502, "<html>".to_owned(), "non 2xx response code: 502"),
        (200, "<html>".to_owned(), "could not parse the reply"),
        (200, success("vector", json!([{"value": [1, "many"]}])), "could not parse the reply"),
        (200, success("string", json!([1, "a"])), "not supported: string"),
        (200, success("vector", json!([{"histogram": [1, {}]}])), "not supported: native histogram"),
    ] {
        assert_fails(answered_by(status, body).await, message);
    }
}

#[tokio::test]
async fn bad_settings_are_named_and_send_nothing() {
    let server = Mock::start(|_| SCALAR).await;
    let address = &server.url;
    for (metric, message) in [
        (json!({}), "ARGO_ROLLOUTS_PROMETHEUS_ADDRESS"),
        (json!({"address": address.trim_start_matches("http://")}), "invalid address"),
        (json!({"address": address, "timeout": -1}), "invalid timeout"),
        (json!({"address": address, "rangeQuery": {"start": "1", "end": "now()", "step": "1s"}}), "rangeQuery.start"),
        (json!({"address": address, "authentication": {"basicAuth": {"password": "p"}}}), "username and password"),
    ] {
        assert_fails(query(Providers::default(), metric).await, message);
    }
    assert!(server.seen().is_empty());
}
