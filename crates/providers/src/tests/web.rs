//! The requests of the web provider, and its results.

use axum::http::StatusCode;
use rollweir_expr::MetricValue;
use serde_json::json;

use super::{Mock, assert_fails, web};

#[tokio::test]
async fn the_result_is_the_first_match_or_the_text() {
    for (body, value) in [
        (r#"{"a": [1, 2]}"#, MetricValue::Json(json!(1).into())),
        ("\u{feff}{\"a\": [\"x\"]}\r\n", MetricValue::Json(json!("x").into())),
        ("healthy\n", MetricValue::Text("healthy\n".to_owned())),
    ] {
        let server = Mock::start(move |_| body).await;
        assert_eq!(web(json!({"url": server.url, "jsonPath": "{$.a[*]}"})).await.unwrap().value, value);
    }
}

#[tokio::test]
async fn bodies_are_sent_as_written() {
    let server = Mock::start(|_| "{}").await;
    web(json!({"url": server.url, "method": "PUT", "body": "a \"b\""})).await.unwrap();
    web(json!({"url": server.url, "method": "POST", "jsonBody": {"a": "\"b\""}})).await.unwrap();
    web(json!({"url": server.url, "method": "POST"})).await.unwrap();
    let seen = server.seen();
    assert_eq!((seen[0].line.as_str(), seen[0].body.as_str()), ("PUT /", "a \"b\""));
    assert_eq!((seen[1].header("content-type"), seen[1].body.as_str()), ("application/json", r#"{"a":"\"b\""}"#));
    assert_eq!(seen[2].header("content-length"), "0");
}

#[tokio::test]
async fn a_reply_that_gives_no_result_is_an_error() {
    for (status, body, message) in [
        (StatusCode::SERVICE_UNAVAILABLE, r#"{"a": 1}"#.to_owned(), "non 2xx response code: 503"),
        (StatusCode::OK, "{}".to_owned(), "could not find JSONPath in body: a is not found"),
        (StatusCode::OK, "[".repeat(128) + &"]".repeat(128), "nested deeper than the limit"),
    ] {
        let server = Mock::start(move |_| (status, body.clone())).await;
        assert_fails(web(json!({"url": server.url, "jsonPath": "{.a}"})).await, message);
    }
}

#[tokio::test]
async fn bad_settings_are_named_and_send_nothing() {
    let server = Mock::start(|_| "{}").await;
    let url = &server.url;
    for (metric, message) in [
        (json!({"url": ""}), "invalid url"),
        (json!({"url": url, "body": "a"}), "only be used with POST or PUT"),
        (json!({"url": url, "method": "POST", "body": "a", "jsonBody": {}}), "not both"),
        (json!({"url": url, "jsonPath": ".a"}), "invalid jsonPath"),
        (json!({"url": url, "headers": [{"key": "X-Key", "value": "hunter2\r\nX: y"}]}), "X-Key has a line break"),
        (
            json!({"url": url, "authentication": {"oauth2": {"tokenUrl": url, "clientSecret": "hunter2"}}}),
            "needs clientId",
        ),
    ] {
        assert!(!assert_fails(web(metric).await, message).contains("hunter2"));
    }
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn headers_that_go_would_replace_are_replaced() {
    let server = Mock::start(|_| "{}").await;
    let headers = [("Host", "other"), ("Content-Type", "text/plain"), ("Content-Length", "1")];
    let headers = headers.map(|(key, value)| json!({"key": key, "value": value}));
    web(json!({"url": server.url, "method": "POST", "jsonBody": [1, 2], "headers": headers})).await.unwrap();
    let seen = &server.seen()[0];
    assert_eq!(format!("http://{}", seen.header("host")), server.url);
    assert_eq!((seen.header("content-type"), seen.body.as_str()), ("application/json", "[1,2]"));
}
