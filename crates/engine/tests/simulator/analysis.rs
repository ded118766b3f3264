//! The real AnalysisRun engine fed with made-up measurements.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rollweir_api::AnalysisTemplateRef;
use rollweir_engine::analysis::{JobPlace, RunMemory, RunSnapshot, Secrets, Templates, plan_run};
use rollweir_engine::plan::Effect;
use rollweir_expr::MetricValue;
use serde_json::json;

use crate::cluster::decode;
use crate::story::pick;
use crate::world::World;

pub struct Analyst {
    pub templates: Templates,
    /// The runs and Experiments, by name, that had a measurement which deserves to pass.
    pub deserving: BTreeSet<String>,
    /// What each run measures, by UID: a number, or text that the condition cannot evaluate.
    runs: BTreeMap<String, (MetricValue, RunMemory)>,
}

impl Default for Analyst {
    fn default() -> Self {
        let metric = json!({
            "name": "rate",
            "initialDelay": "2s",
            "consecutiveErrorLimit": 0,
            "successCondition": "result >= 0.9",
            "failureCondition": "result < 0.5",
            "provider": {"web": {"url": "http://127.0.0.1/"}},
        });
        let template = Arc::new(decode(json!({"metadata": {"name": "check"}, "spec": {"metrics": [metric]}})));
        let reference = AnalysisTemplateRef { template_name: "check".into(), cluster_scope: None };
        let templates = Templates::gather([reference], |_| Some(Arc::clone(&template)));
        Self { templates, deserving: BTreeSet::new(), runs: BTreeMap::new() }
    }
}

impl World {
    pub fn wake_run(&mut self, name: String) {
        self.within(10..500, |world| world.advance_run(name));
    }

    fn advance_run(&mut self, name: String) {
        let Some(run) = self.cluster.runs().find(|run| run.metadata.name == name).cloned() else { return };
        let Some(live) = &run.live else { return };
        let bad = [MetricValue::Float(0.1), MetricValue::Float(0.7), MetricValue::Floats(Vec::new())];
        let value = if self.goes_wrong(2) { pick(&mut self.rng, &bad) } else { MetricValue::Float(1.0) };
        let now = self.now;
        let (value, memory) =
            self.analyst.runs.entry(run.metadata.uid.clone()).or_insert((value, RunMemory::default()));
        memory.forget_saved(&live.status);
        let snapshot = RunSnapshot {
            plugins: &Default::default(),
            run: &run,
            jobs: &[],
            job_pods: &[],
            serves_rollout: true,
            memory,
            job_place: &JobPlace::default(),
        };
        let planned = plan_run(snapshot, now);
        for probe in &planned.probes {
            memory.begin(probe, now);
            let prepared = probe.prepare(Secrets::default(), now).ok().unwrap();
            memory.finish(probe, prepared.judge(&value.clone().into(), now));
            if matches!(value, MetricValue::Float(1.0)) {
                self.analyst.deserving.insert(name.clone());
            }
        }
        if let Some(Effect::Write(write)) = planned.plan.actions.first().map(|action| &action.effect) {
            self.apply(write).unwrap();
        } else if !planned.probes.is_empty() {
            self.wake_run(name);
        } else if let Some(time) = planned.plan.wake_at {
            self.at(time, |world| world.advance_run(name));
        }
    }
}
