//! Argo's series for runs, Experiments and templates, computed from the caches at each scrape.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use rollweir_api::analysis::{CachedRun, MAX_METRICS, MetricOutline};
use rollweir_api::experiment::Experiment;
use rollweir_api::{AnalysisPhase, ObjectMeta, RawJson};

use super::driving::listen;
use crate::cache::{Cached, Caches, Store};
use crate::key::Key;
use crate::metrics::Rows;

const MAX_LABEL_BYTES: usize = 256;

/// History has no series, but what has just ended keeps its own for a while, so that a scrape sees the result.
const SHOWN_AFTER_END: Duration = Duration::from_secs(600);
const MAX_SHOWN_AFTER_END: usize = 100;

pub struct Series {
    caches: Arc<Caches>,
    runs: Shown<CachedRun>,
    experiments: Shown<Experiment>,
}

/// The objects of one kind that have series.
struct Shown<T> {
    store: Arc<Store<T>>,
    state: fn(&T) -> (&ObjectMeta, AnalysisPhase),
    just_ended: Arc<Mutex<VecDeque<Ended>>>,
}

struct Ended {
    key: Key,
    at: Instant,
    /// The cache does not keep the metrics of a finished run.
    metrics: Vec<Described>,
}

impl<T: Cached> Shown<T> {
    /// `last_metrics` is given an object as it was before its end, and after.
    fn new(
        store: &Arc<Store<T>>,
        state: fn(&T) -> (&ObjectMeta, AnalysisPhase),
        last_metrics: fn(&T, &T) -> Vec<Described>,
    ) -> Self {
        let just_ended = Arc::new(Mutex::new(VecDeque::<Ended>::new()));
        listen(&just_ended, store, move |just_ended, change| {
            let is_final = |object: &T| state(object).1.is_final();
            let mut just_ended = just_ended.lock();
            match (&change.old, &change.new) {
                (Some(old), Some(new)) if !is_final(old) && is_final(new) => {
                    let metrics = last_metrics(old, new);
                    just_ended.push_front(Ended { key: change.key.clone(), at: Instant::now(), metrics });
                    just_ended.truncate(MAX_SHOWN_AFTER_END);
                }
                (_, Some(new)) if is_final(new) => {}
                // It is gone, or has been started again.
                _ => just_ended.retain(|ended| ended.key != change.key),
            }
        });
        Self { store: store.clone(), state, just_ended }
    }

    fn phases(&self) -> BTreeMap<Key, AnalysisPhase> {
        let mut objects = self.store.all();
        objects.retain(|object| !(self.state)(object).1.is_final());
        let mut just_ended = self.just_ended.lock();
        just_ended.retain(|ended| ended.at.elapsed() < SHOWN_AFTER_END);
        objects.extend(just_ended.iter().filter_map(|ended| self.store.get(&ended.key)));
        objects.iter().map(|object| (self.state)(object)).map(|(metadata, phase)| (Key::of(metadata), phase)).collect()
    }
}

/// One metric of a run or a template.
#[derive(Clone)]
struct Described {
    name: String,
    kind: &'static str,
    phase: AnalysisPhase,
    dry_run: bool,
}

impl fmt::Debug for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Analysis")
    }
}

impl Collector for Series {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        self.encode_runs(&mut to)?;
        self.encode_templates(&mut to)?;
        encode_phases(&mut to, ["experiment_info", "experiment_phase"], &self.experiments.phases())
    }
}

impl Series {
    pub fn new(caches: &Arc<Caches>) -> Self {
        Self {
            caches: caches.clone(),
            runs: Shown::new(&caches.runs, |run| (&run.metadata, run.phase), last_metrics),
            experiments: Shown::new(&caches.experiments, |it| (&it.metadata, it.status.phase), |_, _| Vec::new()),
        }
    }

    fn encode_runs(&self, to: &mut DescriptorEncoder) -> fmt::Result {
        let phases = self.runs.phases();
        encode_phases(to, ["analysis_run_info", "analysis_run_phase"], &phases)?;

        let mut metrics = Vec::new();
        for key in phases.keys() {
            if let Some(live) = self.caches.runs.get(key).as_ref().and_then(|run| run.live.as_ref()) {
                let state = |_, name: &str| live.status.result(name).map(|it| (it.phase, it.dry_run));
                metrics.extend(describe(&live.spec.metrics, state).into_iter().map(|it| (key.clone(), it)));
            }
        }
        for ended in self.runs.just_ended.lock().iter() {
            metrics.extend(ended.metrics.iter().map(|it| (ended.key.clone(), it.clone())));
        }
        let mut rows = Rows::gauge(to, "analysis_run_metric_type", "The provider of a run's metric.")?;
        for (key, metric) in &metrics {
            rows.add_for(key, &[("metric", &metric.name), ("type", metric.kind)], 1)?;
        }
        let mut rows = Rows::gauge(to, "analysis_run_metric_phase", "1 for the phase of a run's metric.")?;
        for (key, metric) in &metrics {
            let dry_run = metric.dry_run.to_string();
            for phase in AnalysisPhase::ALL {
                let labels = [
                    ("dry_run", &*dry_run),
                    ("metric", &metric.name),
                    ("phase", phase.as_str()),
                    ("type", metric.kind),
                ];
                rows.add_for(key, &labels, phase == metric.phase)?;
            }
        }
        Ok(())
    }

    fn encode_templates(&self, to: &mut DescriptorEncoder) -> fmt::Result {
        let templates = [self.caches.templates.all(), self.caches.cluster_templates.all()].concat();
        let mut rows = Rows::gauge(to, "analysis_template_info", "An analysis template.")?;
        templates.iter().try_for_each(|template| rows.add_for(&Key::of(&template.metadata), &[], 1))?;
        let mut rows = Rows::gauge(to, "analysis_template_metric_info", "A metric of an analysis template.")?;
        for template in &templates {
            for metric in describe(&template.spec.metrics, |_, _| None) {
                rows.add_for(&Key::of(&template.metadata), &[("metric", &metric.name), ("type", metric.kind)], 1)?;
            }
        }
        Ok(())
    }
}

fn encode_phases(
    to: &mut DescriptorEncoder,
    [info, each]: [&str; 2],
    objects: &BTreeMap<Key, AnalysisPhase>,
) -> fmt::Result {
    let mut rows = Rows::gauge(to, info, "The object's phase.")?;
    objects.iter().try_for_each(|(key, phase)| rows.add_for(key, &[("phase", phase.as_str())], 1))?;
    let mut rows = Rows::gauge(to, each, &format!("1 for the object's phase. Prefer {info}."))?;
    for (key, current) in objects {
        for phase in AnalysisPhase::ALL {
            rows.add_for(key, &[("phase", phase.as_str())], phase == *current)?;
        }
    }
    Ok(())
}

fn last_metrics(before: &CachedRun, ended: &CachedRun) -> Vec<Described> {
    let metrics = before.live.as_ref().map_or(&[][..], |live| &live.spec.metrics);
    describe(metrics, |index, _| ended.metric_endings.get(index).copied())
}

/// A name is any text a user likes, and the encoder writes labels as they are. Two equal series would fail the scrape.
fn describe(metrics: &[RawJson], state: impl Fn(usize, &str) -> Option<(AnalysisPhase, bool)>) -> Vec<Described> {
    let described = metrics.iter().take(MAX_METRICS).map(MetricOutline::of).enumerate().map(|(index, metric)| {
        let (phase, dry_run) = state(index, &metric.name).unwrap_or_default();
        Described {
            name: metric.name[..metric.name.floor_char_boundary(MAX_LABEL_BYTES)].replace(['"', '\\', '\n'], "_"),
            kind: metric.provider().map_or("Unknown Provider", |provider| provider.label),
            phase,
            dry_run,
        }
    });
    let mut described: Vec<_> = described.collect();
    described.sort_by(|left, right| left.name.cmp(&right.name));
    described.dedup_by(|left, right| left.name == right.name);
    described
}
