//! Timeouts, and the limit on a reply's size.

use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::{Mock, assert_fails, listen, web};
use crate::Providers;
use crate::http::MAX_REPLY_BYTES;

/// Answers without a length, so the body ends when the connection does.
pub async fn answer(mut stream: impl AsyncRead + AsyncWrite + Unpin, body: &[u8]) {
    let mut request = Vec::new();
    while !request.ends_with(b"\r\n\r\n") {
        request.push(stream.read_u8().await.unwrap());
    }
    _ = stream.write_all(&[b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", body].concat()).await;
    // Over TLS this closes without notice, as Python's servers do.
    _ = stream.flush().await;
}

#[tokio::test]
async fn a_reply_over_the_limit_is_refused_with_or_without_a_length() {
    let server = Mock::start(|seen| "x".repeat(MAX_REPLY_BYTES + usize::from(seen.line.ends_with("over")))).await;
    web(json!({"url": server.url})).await.unwrap();
    assert_fails(web(json!({"url": format!("{}/over", server.url)})).await, "limit of 4 MiB");

    let (listener, url) = listen("http").await;
    tokio::spawn(async move { answer(listener.accept().await.unwrap().0, &vec![b'x'; MAX_REPLY_BYTES + 1]).await });
    assert_fails(web(json!({"url": url})).await, "limit of 4 MiB");
}

#[tokio::test]
async fn a_silent_endpoint_times_out_and_holds_up_no_other() {
    let (_silent, url) = listen("http").await;
    let providers = Providers::default();
    let endless = json!({"url": url, "timeoutSeconds": i64::MAX});
    let prompt = json!({"url": Mock::start(|_| "1").await.url});
    tokio::select! {
        biased;
        outcome = providers.measure_web(&endless) => panic!("the silent endpoint gave {outcome:?}"),
        outcome = providers.measure_web(&prompt) => assert_eq!(outcome.unwrap().value.text(), "1"),
    }
    assert_fails(web(json!({"url": url, "timeoutSeconds": 1})).await, "timeout of 1s");
}

#[tokio::test]
async fn a_broken_connection_is_reported_without_its_url() {
    let (listener, url) = listen("http").await;
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let url = format!("{}/hunter2?key=hunter2", url.replace("//", "//user:hunter2@"));
    assert!(!assert_fails(web(json!({"url": url})).await, "request failed").contains("hunter2"));
}

#[tokio::test]
async fn a_body_that_ends_short_of_its_stated_length_is_an_error() {
    let (listener, url) = listen("http").await;
    tokio::spawn(async move {
        let mut stream = listener.accept().await.unwrap().0;
        _ = stream.read(&mut [0; 1024]).await;
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n1").await.unwrap();
    });
    assert_fails(web(json!({"url": url})).await, "request failed");
}
