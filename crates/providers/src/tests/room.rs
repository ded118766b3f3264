//! Large replies take turns in memory.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::Semaphore;

use super::transport::answer;
use super::{Mock, listen};
use crate::{MAX_REPLY_BYTES, Providers, Room};

#[tokio::test]
async fn a_large_reply_waits_for_room_past_its_timeout_and_a_small_one_does_not_wait() {
    let server = Mock::start(|seen| "x".repeat(if seen.line.ends_with("large") { 3 << 20 } else { 100 })).await;
    let (providers, room) = (Providers::default(), Room(vec![Arc::new(Semaphore::new(MAX_REPLY_BYTES))]));
    let call = |path: &str| providers.call("web", &json!({"url": server.url.clone() + path, "timeoutSeconds": 3}));
    let (large, small) = (call("/large"), call("/small"));

    let first = providers.fetch(&large, &room).await.received.unwrap();
    let mut second = Box::pin(providers.fetch(&large, &room));
    assert!(tokio::time::timeout(Duration::from_millis(3500), &mut second).await.is_err());
    assert!(!providers.fetch(&small, &room).await.received.unwrap().is_large());
    drop(first);
    assert!(second.await.received.unwrap().is_large());
    assert_eq!(room.0[0].available_permits(), MAX_REPLY_BYTES);
}

#[tokio::test]
async fn a_reply_of_unstated_length_keeps_only_the_room_that_it_needs() {
    let (listener, url) = listen("http").await;
    tokio::spawn(async move { answer(listener.accept().await.unwrap().0, &vec![b'x'; 100_000]).await });
    let (providers, room) = (Providers::default(), Room(vec![Arc::new(Semaphore::new(MAX_REPLY_BYTES))]));
    let _reply = providers.fetch(&providers.call("web", &json!({"url": url})), &room).await.received.unwrap();
    assert_eq!(room.0[0].available_permits(), MAX_REPLY_BYTES - 100_000);
}
