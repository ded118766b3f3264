//! The series of notifications. There are none until there is a config.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Weak;
use std::time::Duration;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::counter::Counter;

use super::Notifier;
use crate::key::Key;
use crate::metrics::Rows;

const BUCKETS: [f64; 6] = [0.01, 0.15, 0.25, 0.5, 1., f64::INFINITY];

/// One Rollout's messages.
#[derive(Clone, Default)]
pub struct Tally {
    /// Those that arrived and those that did not, by reason and by whether that is a warning.
    counts: BTreeMap<(Box<str>, bool), [u32; 2]>,
    times: [u32; BUCKETS.len()],
    seconds: f64,
}

#[derive(Default)]
pub struct Drops {
    pub failed: Counter,
    pub overflowed: Counter,
    pub unrendered: Counter,
}

#[derive(Debug)]
pub struct Series(pub Weak<Notifier>);

impl Tally {
    /// `took` is None for a message that did not arrive.
    pub fn add(&mut self, reason: &str, is_warning: bool, took: Option<Duration>) {
        self.counts.entry((reason.into(), is_warning)).or_default()[usize::from(took.is_none())] += 1;
        if let Some(seconds) = took.map(|took| took.as_secs_f64()) {
            self.times[BUCKETS.partition_point(|bound| *bound < seconds)] += 1;
            self.seconds += seconds;
        }
    }
}

impl Collector for Series {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        let Some(notifier) = self.0.upgrade() else { return Ok(()) };
        let configs: Vec<_> = notifier.configs.read().all().cloned().collect();
        if configs.is_empty() {
            return Ok(());
        }
        let tallies: Vec<_> =
            notifier.all_desks().iter().map(|it| (it.key.clone(), it.state.lock().tally.clone())).collect();
        write_tallies(&mut to, &tallies)?;

        let mut rows = Rows::gauge(&mut to, "rollweir_notification_queue_depth", "Messages that have yet to arrive.")?;
        for ((config, service), depth) in notifier.courier.depths() {
            rows.add(&[("config", &config), ("service", &service)], depth)?;
        }
        let mut rows =
            Rows::counter(&mut to, "rollweir_notifications_dropped_total", "Messages that will never arrive.")?;
        let Drops { failed, overflowed, unrendered } = &notifier.drops;
        for (cause, count) in [("failed", failed), ("queue_full", overflowed), ("slow_templates", unrendered)] {
            rows.add(&[("cause", cause)], count.get() as f64)?;
        }
        let mut rows =
            Rows::gauge(&mut to, "rollweir_notification_entries_disabled", "A config's entries that cannot be used.")?;
        let disabled =
            |config: &rollweir_notify::Config| config.problems.iter().filter(|it| it.disables).count() as f64;
        configs.iter().try_for_each(|config| rows.add(&[("config", &config.namespace)], disabled(config)))
    }
}

fn write_tallies(to: &mut DescriptorEncoder, tallies: &[(Key, Tally)]) -> fmt::Result {
    let counters = [
        ("notification_send_success", "Messages that arrived."),
        ("notification_send_error", "Messages that did not."),
    ];
    for (index, (name, help)) in counters.into_iter().enumerate() {
        let mut rows = Rows::counter(to, name, help)?;
        for (key, tally) in tallies {
            for ((reason, is_warning), counts) in tally.counts.iter().filter(|(_, counts)| counts[index] > 0) {
                rows.add_for(
                    key,
                    &[("reason", reason), ("type", if *is_warning { "Warning" } else { "Normal" })],
                    counts[index],
                )?;
            }
        }
    }
    let mut rows = Rows::histogram(to, "notification_send", "Seconds that a receiver took to accept a message.")?;
    for (key, tally) in tallies.iter().filter(|(_, tally)| tally.seconds > 0.0) {
        let buckets: Vec<_> = BUCKETS.into_iter().zip(tally.times.map(u64::from)).collect();
        let (labels, total) =
            ([("name", key.name()), ("namespace", key.namespace())], buckets.iter().map(|(_, it)| it).sum());
        rows.series(&labels)?.encode_histogram::<NoLabelSet>(tally.seconds, total, &buckets, None)?;
    }
    Ok(())
}
