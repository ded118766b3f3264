//! Basic auth and OAuth2.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use serde_json::json;

use super::{Mock, assert_fails, web};
use crate::{Providers, Room};

fn with_oauth2(server: &Mock, issuer: &Mock, secret: &str) -> serde_json::Value {
    let oauth2 = json!({"tokenUrl": issuer.url, "clientId": "id", "clientSecret": secret, "scopes": ["a", "b"]});
    json!({"url": server.url, "authentication": {"oauth2": oauth2}})
}

/// Hands out the tokens `t0`, `t1` and so on.
async fn issuer(expires_in: u32) -> Mock {
    let issued = Arc::new(AtomicUsize::new(0));
    let token = move || format!("t{}", issued.fetch_add(1, Ordering::SeqCst));
    Mock::start(move |_| axum::Json(json!({"access_token": token(), "expires_in": expires_in}))).await
}

fn authorizations(server: &Mock) -> Vec<String> {
    server.seen().iter().map(|seen| seen.header("authorization").to_owned()).collect()
}

#[tokio::test]
async fn basic_auth_is_sent_and_empty_methods_are_unused() {
    let server = Mock::start(|_| "{}").await;
    let authentication = json!({"basicAuth": {"username": "u", "password": "p"}, "oauth2": {}, "sigv4": {}});
    web(json!({"url": server.url, "authentication": authentication})).await.unwrap();
    assert_eq!(authorizations(&server), ["Basic dTpw"]);
}

#[tokio::test]
async fn a_token_is_reused_only_with_the_same_secret_and_while_it_lasts() {
    let (server, lasting, brief) = (Mock::start(|_| "{}").await, issuer(600).await, issuer(5).await);
    let providers = Providers::default();
    for (issuer, secret) in [(&lasting, "s"), (&lasting, "s"), (&lasting, "other"), (&brief, "s"), (&brief, "s")] {
        providers.measure_web(&with_oauth2(&server, issuer, secret)).await.unwrap();
    }
    assert_eq!(authorizations(&server), ["Bearer t0", "Bearer t0", "Bearer t1", "Bearer t0", "Bearer t1"]);
    assert_eq!(authorizations(&lasting)[0], "Basic aWQ6cw==");
    assert_eq!(lasting.seen()[0].body, "grant_type=client_credentials&scope=a+b");
}

#[tokio::test]
async fn a_revoked_token_is_replaced_within_the_measurement() {
    let uses = Arc::new(AtomicUsize::new(0));
    let second_use = move || uses.fetch_add(1, Ordering::SeqCst) == 1;
    let server = Mock::start(move |_| if second_use() { StatusCode::UNAUTHORIZED } else { StatusCode::OK }).await;
    let (providers, metric) = (Providers::default(), with_oauth2(&server, &issuer(600).await, "s"));
    providers.measure_web(&metric).await.unwrap();
    providers.measure_web(&metric).await.unwrap();
    assert_eq!(authorizations(&server), ["Bearer t0", "Bearer t0", "Bearer t1"]);
}

#[tokio::test]
async fn an_issuer_may_want_the_secret_in_the_form_and_its_refusal_is_not_quoted() {
    let server = Mock::start(|_| "{}").await;
    let issuer = Mock::start(|seen| match seen.body.ends_with("client_id=id&client_secret=right") {
        true => (StatusCode::OK, "access_token=t".to_owned()),
        false => (StatusCode::UNAUTHORIZED, seen.body.clone()),
    })
    .await;
    Providers::default().measure_web(&with_oauth2(&server, &issuer, "right")).await.unwrap();
    let refused = Providers::default().measure_web(&with_oauth2(&server, &issuer, "hunter2")).await;
    assert_eq!(assert_fails(refused, "OAuth2"), "could not get an OAuth2 token: received non 2xx response code: 401");
    assert_eq!(authorizations(&server), ["Bearer t"]);
}

#[tokio::test]
async fn credentials_rank_as_in_argo_and_blocks_that_it_ignores_are_ignored() {
    let (server, issuer) = (Mock::start(|_| "{}").await, issuer(600).await);
    let (providers, headers) = (Providers::default(), json!([{"key": "Authorization", "value": "own"}]));
    let oauth2 = json!({"oauth2": {"tokenUrl": issuer.url, "clientId": "id", "clientSecret": "s"}});
    let basic = json!({"basicAuth": {"username": "u", "password": "p"}});
    let unused = json!({"oauth2": {"clientId": "id"}, "sigv4": {"region": "eu-west-1"}});
    for (authentication, headers) in [(&oauth2, &headers), (&basic, &headers), (&unused, &json!([]))] {
        let url = &server.url;
        for (provider, field) in [("web", "url"), ("prometheus", "address")] {
            let call =
                providers.call(provider, &json!({field: url, "authentication": authentication, "headers": headers}));
            providers.fetch(&call, &Room::default()).await.received.unwrap();
        }
    }
    assert_eq!(authorizations(&server), ["Bearer t0", "own", "own", "own", "", ""]);
}

#[tokio::test]
async fn every_credential_that_was_derived_is_told_of() {
    let (server, issuer) = (Mock::start(|_| "{}").await, issuer(600).await);
    let providers = Providers::default();
    let basic = json!({"basicAuth": {"username": "u", "password": "p"}});
    for (metric, derived) in [
        (json!({"url": server.url.replace("//", "//u:p%40@")}), vec!["dTpwQA=="]),
        (json!({"url": server.url, "authentication": basic}), vec!["dTpw"]),
        (with_oauth2(&server, &issuer, "s"), vec!["aWQ6cw==", "t0"]),
        (with_oauth2(&server, &issuer, "s"), vec!["t0"]),
    ] {
        assert_eq!(providers.fetch(&providers.call("web", &metric), &Room::default()).await.credentials, derived);
    }
}
