//! Argo's series for runs, Experiments and templates, computed from the caches at each scrape.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use rollweir_api::analysis::CachedRun;
use rollweir_api::experiment::Experiment;
use rollweir_api::{AnalysisPhase, ObjectMeta, RawJson};

use super::listen;
use crate::cache::{Cached, Caches, Store};
use crate::key::Key;
use crate::metrics::Rows;

/// The `type` label of each provider that we have.
const TYPES: [(&str, &str); 3] = [("prometheus", "Prometheus"), ("web", "WebMetric"), ("job", "Job")];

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
    just_ended: Arc<Mutex<VecDeque<(Key, Instant)>>>,
}

impl<T: Cached> Shown<T> {
    fn new(store: &Arc<Store<T>>, state: fn(&T) -> (&ObjectMeta, AnalysisPhase)) -> Self {
        let just_ended = Arc::new(Mutex::new(VecDeque::new()));
        listen(&just_ended, store, move |just_ended, change| {
            let is_final = |side: &Option<Arc<T>>| side.as_deref().map(|object| state(object).1.is_final());
            if (is_final(&change.old), is_final(&change.new)) == (Some(false), Some(true)) {
                let mut just_ended = just_ended.lock();
                just_ended.push_front((change.key.clone(), Instant::now()));
                just_ended.truncate(MAX_SHOWN_AFTER_END);
            }
        });
        Self { store: store.clone(), state, just_ended }
    }

    fn phases(&self) -> BTreeMap<Key, AnalysisPhase> {
        let mut objects = self.store.all();
        objects.retain(|object| !(self.state)(object).1.is_final());
        let mut just_ended = self.just_ended.lock().clone();
        just_ended.retain(|(_, at)| at.elapsed() < SHOWN_AFTER_END);
        objects.extend(just_ended.iter().filter_map(|(key, _)| self.store.get(key)));
        objects.iter().map(|object| (self.state)(object)).map(|(metadata, phase)| (Key::of(metadata), phase)).collect()
    }
}

/// One metric of a run or a template.
struct Described {
    name: String,
    kind: &'static str,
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
            runs: Shown::new(&caches.runs, |run| (&run.metadata, run.phase)),
            experiments: Shown::new(&caches.experiments, |it| (&it.metadata, it.status.phase)),
        }
    }

    fn encode_runs(&self, to: &mut DescriptorEncoder) -> fmt::Result {
        let phases = self.runs.phases();
        encode_phases(to, ["analysis_run_info", "analysis_run_phase"], &phases)?;

        let runs: Vec<_> = phases.keys().filter_map(|key| Some((self.caches.runs.get(key)?, key))).collect();
        let live = runs.iter().filter_map(|(run, key)| Some((key, run.live.as_ref()?)));
        let metrics =
            live.flat_map(|(key, run)| describe(&run.spec.metrics).into_iter().map(move |it| (key, &run.status, it)));
        let metrics: Vec<_> = metrics.collect();
        let mut rows = Rows::gauge(to, "analysis_run_metric_type", "The provider of an unfinished run's metric.")?;
        for (key, _, metric) in &metrics {
            rows.add_for(key, &[("metric", &metric.name), ("type", metric.kind)], 1)?;
        }
        let mut rows = Rows::gauge(to, "analysis_run_metric_phase", "1 for the phase of an unfinished run's metric.")?;
        for (key, status, metric) in &metrics {
            let (current, dry_run) = status.result(&metric.name).map(|it| (it.phase, it.dry_run)).unwrap_or_default();
            let dry_run = dry_run.to_string();
            for phase in AnalysisPhase::ALL {
                let labels = [
                    ("dry_run", &*dry_run),
                    ("metric", &metric.name),
                    ("phase", phase.as_str()),
                    ("type", metric.kind),
                ];
                rows.add_for(key, &labels, phase == current)?;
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
            for metric in describe(&template.spec.metrics) {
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

/// A name is any text a user likes, and the encoder writes labels as they are. Two equal series would fail the scrape.
fn describe(metrics: &[RawJson]) -> Vec<Described> {
    let described = metrics.iter().map(RawJson::to_value).map(|metric| Described {
        name: metric["name"].as_str().unwrap_or_default().replace(['"', '\\', '\n'], "_"),
        kind: TYPES
            .iter()
            .find(|(key, _)| metric["provider"][key].is_object())
            .map_or("Unknown Provider", |(_, it)| it),
    });
    let mut described: Vec<_> = described.collect();
    described.sort_by(|left, right| left.name.cmp(&right.name));
    described.dedup_by(|left, right| left.name == right.name);
    described
}
