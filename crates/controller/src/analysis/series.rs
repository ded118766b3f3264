//! Argo's series for runs, Experiments and templates, computed from the caches at each scrape.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use rollweir_api::{AnalysisPhase, RawJson};

use super::runs::Runs;
use crate::cache::Caches;
use crate::key::Key;
use crate::metrics::Rows;

/// The `type` label of each provider that we have.
const TYPES: [(&str, &str); 3] = [("prometheus", "Prometheus"), ("web", "WebMetric"), ("job", "Job")];

pub struct Series {
    pub caches: Arc<Caches>,
    pub runs: Arc<Runs>,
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
        let experiments = self.caches.experiments.all();
        let phases: Vec<_> = experiments.iter().map(|it| (Key::of(&it.metadata), it.status.phase)).collect();
        encode_phases(&mut to, ["experiment_info", "experiment_phase"], &phases)
    }
}

impl Series {
    fn encode_runs(&self, to: &mut DescriptorEncoder) -> fmt::Result {
        let runs: Vec<_> =
            self.runs.shown().into_iter().filter_map(|key| Some((self.caches.runs.get(&key)?, key))).collect();
        let phases: Vec<_> = runs.iter().map(|(run, key)| (key.clone(), run.phase)).collect();
        encode_phases(to, ["analysis_run_info", "analysis_run_phase"], &phases)?;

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

fn encode_phases(to: &mut DescriptorEncoder, [info, each]: [&str; 2], objects: &[(Key, AnalysisPhase)]) -> fmt::Result {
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
