//! The passes, errors and events of each live object, in about a hundred bytes apiece.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};

use super::Driven;
use super::exposition::{Rows, object_labels};
use crate::key::Key;

const PASS_BUCKETS: [f64; 6] = [0.01, 0.15, 0.25, 0.5, 1., f64::INFINITY];

#[derive(Debug, Default)]
pub struct Activity {
    objects: [HashMap<Key, Counts>; 3],
    /// Reasons are few, so all objects share one copy of each.
    reasons: HashSet<Arc<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct Counts {
    passes: [u32; PASS_BUCKETS.len()],
    seconds: f64,
    errors: u32,
    events: Vec<EventCount>,
}

#[derive(Clone, Debug)]
struct EventCount {
    reason: Arc<str>,
    warning: bool,
    count: u32,
}

impl Activity {
    pub fn of(&mut self, kind: Driven, key: &Key) -> &mut Counts {
        self.objects[kind as usize].entry(key.clone()).or_default()
    }

    pub fn forget(&mut self, kind: Driven, key: &Key) {
        let objects = &mut self.objects[kind as usize];
        objects.remove(key);
        if objects.len() < objects.capacity() / 4 {
            objects.shrink_to_fit();
        }
    }

    pub fn add_event(&mut self, key: &Key, warning: bool, reason: &str) {
        let reason = self.reasons.get(reason).cloned().unwrap_or_else(|| reason.into());
        self.reasons.insert(reason.clone());
        let events = &mut self.of(Driven::Rollout, key).events;
        match events.iter_mut().find(|event| event.reason == reason && event.warning == warning) {
            Some(event) => event.count = event.count.wrapping_add(1),
            None => events.push(EventCount { reason, warning, count: 1 }),
        }
    }
}

impl Counts {
    pub fn add_pass(&mut self, took: Duration) {
        let seconds = took.as_secs_f64();
        let bucket = &mut self.passes[PASS_BUCKETS.partition_point(|bound| *bound < seconds)];
        *bucket = bucket.wrapping_add(1);
        self.seconds += seconds;
    }

    pub fn add_error(&mut self) {
        self.errors = self.errors.wrapping_add(1);
    }
}

#[derive(Debug)]
pub struct Series(pub Arc<Mutex<Activity>>);

impl Collector for Series {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        // A copy, so that no pass waits for a scrape.
        let objects = self.0.lock().objects.clone();
        for kind in Driven::ALL {
            write_passes(&mut to, kind, &objects[kind as usize])?;
        }
        write_events(&mut to, &objects[Driven::Rollout as usize])
    }
}

fn write_passes(to: &mut DescriptorEncoder, kind: Driven, objects: &HashMap<Key, Counts>) -> fmt::Result {
    let (passes, errors) = match kind {
        Driven::Rollout => ("rollout_reconcile", "rollout_reconcile_error"),
        Driven::AnalysisRun => ("analysis_run_reconcile", "analysis_run_reconcile_error"),
        Driven::Experiment => ("experiment_reconcile", "experiment_reconcile_error"),
    };
    let mut rows = Rows::histogram(to, passes, "Seconds that a pass over the object took.")?;
    for (key, counts) in objects {
        let buckets: Vec<_> = PASS_BUCKETS.into_iter().zip(counts.passes.map(u64::from)).collect();
        let total = buckets.iter().map(|(_, count)| count).sum();
        rows.series(&object_labels(key))?.encode_histogram::<NoLabelSet>(counts.seconds, total, &buckets, None)?;
    }
    let mut rows = Rows::counter(to, errors, "Passes over the object that failed.")?;
    let mut failed = objects.iter().filter(|(_, counts)| counts.errors > 0);
    failed.try_for_each(|(key, counts)| rows.add_for(key, &[], counts.errors))
}

fn write_events(to: &mut DescriptorEncoder, rollouts: &HashMap<Key, Counts>) -> fmt::Result {
    let mut rows = Rows::counter(to, "rollout_events_total", "Things that happened to the Rollout.")?;
    for (key, counts) in rollouts {
        for EventCount { reason, warning, count } in &counts.events {
            rows.add_for(key, &[("reason", reason), ("type", if *warning { "Warning" } else { "Normal" })], *count)?;
        }
    }
    Ok(())
}
