//! What has happened to a Rollout. Events last an hour and may be shed, so its objects' own times stand beside them.

use std::cmp::Reverse;

use jiff::Timestamp;
use rollweir_api::{ReplicaSet, Rollout};
use serde::Serialize;
use serde_json::Value;

use super::analysis::Run;
use crate::objects::{Objects, decode};

const MAX_MOMENTS: usize = 100;

#[derive(Serialize)]
pub struct Moment {
    at: Timestamp,
    warning: bool,
    message: String,
}

pub fn of(rollout: &Rollout, replica_sets: &[ReplicaSet], runs: &[Run], objects: &Objects) -> Vec<Moment> {
    let created = replica_sets.iter().rev().filter_map(|set| {
        let message = format!("ReplicaSet {} was created", set.metadata.name);
        Some(Moment { at: set.metadata.creation_timestamp?, warning: false, message })
    });
    let ended = runs.iter().rev().filter_map(|run| {
        let message = format!("AnalysisRun {} ended as {}", run.name, run.phase);
        Some(Moment { at: run.ended?, warning: run.phase.is_bad(), message })
    });
    let mut events: Vec<_> =
        objects.of_kind("Event").filter(|it| it["involvedObject"]["uid"] == *rollout.metadata.uid).collect();
    // Their times are whole seconds, and their versions tell the order within one.
    events.sort_by_key(|it| it["metadata"]["resourceVersion"].as_str().and_then(|version| version.parse::<u64>().ok()));
    let mut all: Vec<_> = created.chain(ended).chain(events.into_iter().filter_map(of_event)).rev().collect();
    all.sort_by_key(|moment| Reverse(moment.at));
    all.truncate(MAX_MOMENTS);
    all
}

fn of_event(event: &Value) -> Option<Moment> {
    let at = decode(&event["lastTimestamp"]).or_else(|_| decode(&event["metadata"]["creationTimestamp"])).ok()?;
    Some(Moment { at, warning: event["type"] == "Warning", message: event["message"].as_str()?.to_owned() })
}
