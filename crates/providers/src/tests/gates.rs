//! Limits, pauses and shared requests, on a clock that the tests move.

use std::num::NonZeroU32;
use std::time::Duration;

use rollweir_queries::{Call, Kind, Limit};
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::{Flights, Gate, Gates, Hindrance, Pass, Providers};

fn call(url: &str, team: &str) -> Call {
    Providers::default().call("web", &json!({"url": url, "headers": [{"key": "team", "value": team}]}))
}

fn gate<'a>(gates: &'a Gates, url: &str, team: &str, limit: Limit) -> Gate<'a> {
    gates.gate(Kind::named("web").unwrap(), &call(url, team), limit)
}

async fn at_once(gate: &Gate<'_>) -> Option<Pass> {
    timeout(Duration::ZERO, gate.enter()).await.ok()
}

#[tokio::test(start_paused = true)]
async fn a_limit_is_shared_by_all_who_ask_one_address_and_a_new_one_applies_at_once() {
    let (gates, two) = (Gates::default(), Limit { rate: None, concurrency: NonZeroU32::new(2) });
    let first = at_once(&gate(&gates, "http://a/1", "x", two)).await.unwrap();
    let _second = at_once(&gate(&gates, "http://a/2", "y", two)).await.unwrap();
    let third = gate(&gates, "http://a/3", "z", two);
    assert!(at_once(&third).await.is_none() && third.hindrance() == Hindrance::Limit);
    assert!(at_once(&gate(&gates, "http://b/1", "x", two)).await.is_some());
    drop(first);
    assert!(at_once(&third).await.is_some());

    let hourly = Limit { rate: Some((1.0 / 3600.0, NonZeroU32::new(3).unwrap())), concurrency: None };
    let mut passed = 0;
    while at_once(&gate(&gates, "http://a/1", "x", hourly)).await.is_some() && passed < 10 {
        passed += 1;
    }
    assert_eq!(passed, 3);
}

#[tokio::test(start_paused = true)]
async fn a_pause_holds_its_account_alone_and_is_never_shortened() {
    let (gates, began) = (Gates::default(), Instant::now());
    let spent = gate(&gates, "http://a/1", "x", Limit::NONE);
    spent.pause(Duration::from_secs(60));
    spent.pause(Duration::from_secs(1));
    assert!(at_once(&gate(&gates, "http://a/1", "y", Limit::NONE)).await.is_some());
    let same = gate(&gates, "http://a/2", "x", Limit::NONE);
    assert_eq!(same.hindrance(), Hindrance::Pause);
    same.enter().await;
    assert_eq!(began.elapsed().as_secs(), 60);
}

#[tokio::test(start_paused = true)]
async fn a_flight_can_be_joined_until_a_second_after_it_has_left() {
    let flights = Flights::<u8>::default();
    let (first, _) = flights.join(Some(1));
    tokio::time::sleep(Duration::from_secs(60)).await;
    assert!(flights.join(Some(1)).1 && !flights.join(Some(2)).1 && !flights.join(None).1);
    first.set_sent(true);
    assert!(flights.join(Some(1)).1);
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert!(!flights.join(Some(1)).1);
}
