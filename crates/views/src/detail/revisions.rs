//! Each revision with its traffic, its pods, and what its template changed.

use jiff::Timestamp;
use rollweir_api::{Pod, ReplicaSet, Rollout};
use serde::Serialize;

use super::diff::{self, Line};
use crate::actions::{Offer, rolling_back};
use crate::health::pod_state;
use crate::history::Entry;
use crate::objects::Family;
use crate::summary::percent;

const MAX_REVISIONS: usize = 20;
const MAX_PODS: usize = 200;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    #[serde(flatten)]
    entry: Entry,
    replicas: i32,
    ready: i32,
    /// In percent.
    traffic: i64,
    scales_down_at: Option<Timestamp>,
    /// At most [`MAX_PODS`], those that are not ready first.
    pods: Vec<PodRow>,
    /// Against the revision before it. Null for the oldest that is kept.
    changes: Option<Vec<Line>>,
    roll_back: Option<Offer>,
}

#[derive(Serialize)]
struct PodRow {
    name: String,
    state: String,
    restarts: i32,
    created: Option<Timestamp>,
}

pub fn all(rollout: &Rollout, newest_first: &[ReplicaSet], family: &Family<'_>) -> Vec<Revision> {
    let revision = |(index, set): (usize, &ReplicaSet)| {
        let number = set.metadata.revision().filter(|_| set.hash() != rollout.status.current_pod_hash);
        Revision {
            entry: Entry::of(set, rollout),
            replicas: set.spec.replicas,
            ready: set.status.ready_replicas,
            traffic: traffic(rollout, set, newest_first),
            scales_down_at: set.scale_down_deadline().filter(|_| set.spec.replicas > 0),
            pods: pods(family.owned("Pod", &set.metadata)),
            changes: newest_first
                .get(index + 1)
                .map(|earlier| diff::of(&earlier.source_template(), &set.source_template())),
            roll_back: number.map(|number| rolling_back(rollout, set.hash(), number)),
        }
    };
    newest_first.iter().enumerate().take(MAX_REVISIONS).map(revision).collect()
}

/// What the routes or the active Service give it, or else its share of the available pods.
fn traffic(Rollout { spec, status, .. }: &Rollout, set: &ReplicaSet, all: &[ReplicaSet]) -> i64 {
    if spec.blue_green().is_some() {
        return 100 * i64::from(status.blue_green.active_selector == set.hash());
    }
    let Some(weights) = status.canary.weights.as_ref().filter(|_| spec.traffic_routing().is_some()) else {
        return percent(
            set.status.available_replicas,
            all.iter().map(|it| it.status.available_replicas).fold(0, i32::saturating_add),
        );
    };
    let own = [&weights.stable, &weights.canary].into_iter().filter(|it| it.pod_template_hash == set.hash());
    percent(own.map(|it| it.weight).fold(0, i32::saturating_add), spec.max_traffic_weight())
}

fn pods(mut pods: Vec<Pod>) -> Vec<PodRow> {
    pods.sort_by_key(Pod::is_ready);
    let row = |pod: &Pod| {
        let (state, restarts) = pod_state(pod);
        PodRow {
            name: pod.metadata.name.clone(),
            state: state.to_owned(),
            restarts,
            created: pod.metadata.creation_timestamp,
        }
    };
    pods.iter().take(MAX_PODS).map(row).collect()
}
