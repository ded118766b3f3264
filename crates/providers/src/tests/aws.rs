//! Signatures, checked as AWS's documentation has a server do it. The instance's metadata is never asked.

use axum::http::StatusCode;
use ring::{digest, hmac};
use serde_json::json;

use super::{Mock, Seen, assert_fails};
use crate::Providers;

const SCALAR: &str = r#"{"status":"success","data":{"resultType":"scalar","result":[1,"0.5"]}}"#;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn is_signed_with(seen: &Seen, secret: &str) -> bool {
    let part = |name: &str| seen.header("authorization").split(name).nth(1).unwrap().split(',').next().unwrap();
    let (scope, names) = (part("Credential=").split_once('/').unwrap().1, part("SignedHeaders="));
    let (method, target) = seen.line.split_once(' ').unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut pairs = Vec::from_iter(query.split('&'));
    pairs.sort_unstable();
    let query = &pairs.join("&");
    let sum = |text: &str| hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref());
    let headers: String = names.split(';').map(|name| format!("{name}:{}\n", seen.header(name))).collect();
    let request = [method, path, query, &headers, names, &sum(&seen.body)].join("\n");
    let text = ["AWS4-HMAC-SHA256", seen.header("x-amz-date"), scope, &sum(&request)].join("\n");
    let signature = scope.split('/').chain([text.as_str()]).fold(format!("AWS4{secret}").into_bytes(), |key, piece| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), piece.as_bytes()).as_ref().to_vec()
    });
    hex(&signature) == part("Signature=") && !query.contains('+')
}

fn providers(variables: &[(&str, &str)]) -> Providers {
    Providers::new(variables.iter().copied().chain([("AWS_EC2_METADATA_DISABLED", "true")]).collect())
}

fn metric(server: &Mock, sigv4: serde_json::Value) -> serde_json::Value {
    json!({"address": format!("{}/aps-workspaces", server.url), "query": "a + b", "authentication": {"sigv4": sigv4}})
}

#[tokio::test]
async fn a_post_and_the_get_that_follows_its_refusal_are_both_signed() {
    let server =
        Mock::start(|seen| (if seen.body.is_empty() { StatusCode::OK } else { StatusCode::NOT_IMPLEMENTED }, SCALAR))
            .await;
    let providers = providers(&[("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "secret")]);
    providers.measure("prometheus", &metric(&server, json!({"region": "eu-west-1"}))).await.unwrap();
    assert_eq!(server.seen().len(), 2);
    for seen in server.seen() {
        assert!(is_signed_with(&seen, "secret") && !is_signed_with(&seen, "other"), "{}", seen.line);
        assert!(seen.header("authorization").contains("/eu-west-1/aps/"));
    }
}

#[tokio::test]
async fn a_profile_is_read_once_and_again_after_its_key_is_refused() {
    let status = |seen: &Seen| {
        if seen.header("authorization").contains("=new/") { StatusCode::OK } else { StatusCode::UNAUTHORIZED }
    };
    let (server, file) =
        (Mock::start(move |seen| (status(seen), SCALAR)).await, tempfile::NamedTempFile::new().unwrap());
    let write =
        |id| std::fs::write(&file, format!("[team]\naws_access_key_id={id}\naws_secret_access_key=s\n")).unwrap();
    let providers =
        providers(&[("AWS_SHARED_CREDENTIALS_FILE", file.path().to_str().unwrap()), ("AWS_REGION", "eu-west-1")]);
    let metric = metric(&server, json!({"profile": "team"}));
    write("old");
    assert_fails(providers.measure("prometheus", &metric).await, "401");
    for id in ["new", "unread"] {
        write(id);
        providers.measure("prometheus", &metric).await.unwrap();
    }
}

#[tokio::test]
async fn nothing_is_sent_without_credentials_or_a_region() {
    let server = Mock::start(|_| SCALAR).await;
    assert_fails(
        providers(&[]).measure("prometheus", &metric(&server, json!({"region": "eu"}))).await,
        "AWS credentials",
    );
    assert_fails(providers(&[]).measure("prometheus", &metric(&server, json!({"profile": "a"}))).await, "AWS_REGION");
    assert_fails(providers(&[]).measure("prometheus", &metric(&server, json!({"region": "a/b"}))).await, "region");
    assert!(server.seen().is_empty());
}
