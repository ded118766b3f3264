//! The `workqueue_*` family that dashboards expect of every Kubernetes controller.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::Histogram;

use super::exposition::Rows;

const NAMES: [&str; 3] = ["Rollouts", "AnalysisRuns", "Experiments"];
const BUCKETS: [f64; 9] = [1e-5, 1e-4, 0.001, 0.01, 0.1, 1., 10., 100., 1000.];

/// What a queue holds now.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueueLoad {
    /// Objects that are due and not yet being worked on.
    pub depth: usize,
    /// The ages of the passes under way, added up.
    pub unfinished: Duration,
    /// The age of the oldest pass under way.
    pub longest: Duration,
}

#[derive(Clone)]
pub struct QueueMetrics {
    adds: Counter,
    retries: Counter,
    waits: Histogram,
    work: Histogram,
    load: Arc<OnceLock<Box<dyn Fn() -> QueueLoad + Send + Sync>>>,
}

impl Default for QueueMetrics {
    fn default() -> Self {
        Self {
            adds: Counter::default(),
            retries: Counter::default(),
            waits: Histogram::new(BUCKETS),
            work: Histogram::new(BUCKETS),
            load: Arc::default(),
        }
    }
}

impl fmt::Debug for QueueMetrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueueMetrics").finish_non_exhaustive()
    }
}

impl QueueMetrics {
    /// Says how to read the queue's load at each scrape. The first call counts.
    pub fn read_load_with(&self, read: impl Fn() -> QueueLoad + Send + Sync + 'static) {
        self.load.get_or_init(|| Box::new(read));
    }

    /// An object was handed to a worker, having been due for `waited`.
    pub fn taken(&self, waited: Duration) {
        self.adds.inc();
        self.waits.observe(waited.as_secs_f64());
    }

    pub(super) fn worked(&self, took: Duration) {
        self.work.observe(took.as_secs_f64());
    }

    pub(super) fn retried(&self) {
        self.retries.inc();
    }
}

#[derive(Debug)]
pub struct Series(pub [QueueMetrics; 3]);

impl Collector for Series {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        let queues = &self.0;
        let loads = queues.each_ref().map(|queue| queue.load.get().map(|read| read()).unwrap_or_default());
        let adds = [0, 1, 2].map(|index| queues[index].adds.get() as f64 + loads[index].depth as f64);
        let retries = queues.each_ref().map(|queue| queue.retries.get() as f64);
        write_each(Rows::counter(&mut to, "workqueue_adds_total", "Objects that have become due.")?, adds)?;
        write_each(Rows::counter(&mut to, "workqueue_retries_total", "Passes that failed.")?, retries)?;

        let depths = loads.map(|load| load.depth as f64);
        let unfinished = loads.map(|load| load.unfinished.as_secs_f64());
        let longest = loads.map(|load| load.longest.as_secs_f64());
        for (name, help, values) in [
            ("workqueue_depth", "Objects that are due and not yet being worked on.", depths),
            ("workqueue_unfinished_work_seconds", "The ages of the passes under way, added up.", unfinished),
            ("workqueue_longest_running_processor_seconds", "The age of the oldest pass under way.", longest),
        ] {
            write_each(Rows::gauge(&mut to, name, help)?, values)?;
        }

        for (name, help, histograms) in [
            (
                "workqueue_queue_duration_seconds",
                "Time from due to begun.",
                queues.each_ref().map(|queue| &queue.waits),
            ),
            ("workqueue_work_duration_seconds", "Time that a pass took.", queues.each_ref().map(|queue| &queue.work)),
        ] {
            let mut rows = Rows::histogram(&mut to, name, help)?;
            for (name, histogram) in NAMES.into_iter().zip(histograms) {
                histogram.encode(rows.series(&[("name", name)])?)?;
            }
        }
        Ok(())
    }
}

fn write_each(mut rows: Rows, values: [f64; 3]) -> fmt::Result {
    NAMES.into_iter().zip(values).try_for_each(|(name, value)| rows.add(&[("name", name)], value))
}
