//! Each provider, played through a list of replies.

mod bad_replies;
mod beside_argo;

use http::StatusCode;
use jiff::SignedDuration;
use rollweir_expr::Meter;
use serde_json::Value;

use crate::{Call, Error, Kind, Occasion, Reading, Reply, Step};

fn cases() -> Value {
    serde_saphyr::from_str(include_str!("cases.yaml")).unwrap()
}

/// The requests that were made, and what came of them. The last reply is repeated.
fn play(provider: &Value, status: u16, replies: &[&str]) -> (Vec<Call>, Result<Reading, Error>) {
    let (key, settings) = provider.as_object().unwrap().iter().next().unwrap();
    let query = Kind::named(key).unwrap().metric("", settings.clone()).unwrap().query;
    let mut occasion = Occasion {
        now: "2026-03-09T14:30:00Z".parse().unwrap(),
        run_started_at: "2026-03-09T13:30:00Z".parse().unwrap(),
        interval: Some(SignedDuration::from_mins(10)),
        environment: [("AWS_REGION", "eu-west-1")].into_iter().collect(),
        ..Occasion::default()
    };
    if let Some(secret) = query.secret(&occasion.environment) {
        occasion.secret = serde_json::from_value(cases()["secrets"][secret.name].take()).unwrap();
    }
    assert_eq!(query.faults(), []);
    let mut calls = vec![query.call(&occasion).unwrap()];
    for index in 0..10 {
        let body = replies[index.min(replies.len() - 1)].into();
        let reply = Reply { status: StatusCode::from_u16(status).unwrap(), body };
        match query.read(&calls[index], &reply, &occasion, Meter::FULL) {
            Ok(Step::Ask(call)) => calls.push(*call),
            Ok(Step::Wait { metadata, .. }) => {
                occasion.resumed = Some(metadata);
                calls.push(query.call(&occasion).unwrap());
            }
            Ok(Step::Done(reading)) => return (calls, Ok(reading)),
            Err(error) => return (calls, Err(error)),
        }
    }
    panic!("{key} does not end");
}
