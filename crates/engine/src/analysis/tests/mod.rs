//! Runs on a fake clock, against a store that applies their writes.

mod endings;
mod jobs;
mod limits;
mod providers;
mod schedule;
mod secrets;
mod templates;

use std::collections::VecDeque;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::analysis::{CachedRun, Job};
use rollweir_api::{Pod, StringMap};
use rollweir_expr::MetricValue;
use rollweir_queries::Reading;
use serde_json::{Value, json};

use super::*;
use crate::plan::{Effect, Kind, Verb, Write, WriteError};

/// Half a second past a whole one, as a real clock may be.
const START: Timestamp = Timestamp::constant(1_800_000_000, 500_000_000);

fn web(name: &str, settings: Value) -> Value {
    let mut metric = json!({"name": name, "successCondition": "result == 1", "provider": {"web": {"url": "http://x"}}});
    json_patch::merge(&mut metric, &settings);
    metric
}

/// Sees the run as a write would leave it, and may change or refuse it.
type Admission = fn(&mut Value) -> Result<(), WriteError>;

struct Bench {
    run: Value,
    jobs: Vec<Value>,
    pods: Vec<Arc<Pod>>,
    memory: RunMemory,
    serves_rollout: bool,
    now: Timestamp,
    /// The coming replies, after which each is 1. None is a failed request.
    replies: VecDeque<Option<f64>>,
    /// The second at which each measurement started.
    measured_at: Vec<i64>,
    writes: Vec<Write>,
    admission: Admission,
}

impl Bench {
    fn new(spec: Value) -> Self {
        Self {
            run: json!({"metadata": {"name": "run", "namespace": "shop", "uid": "u"}, "spec": spec}),
            jobs: Vec::new(),
            pods: Vec::new(),
            memory: RunMemory::default(),
            serves_rollout: false,
            now: START,
            replies: VecDeque::new(),
            measured_at: Vec::new(),
            writes: Vec::new(),
            admission: |_| Ok(()),
        }
    }

    fn of(metric: Value, replies: &[Option<f64>]) -> Self {
        Self { replies: replies.iter().copied().collect(), ..Self::new(json!({"metrics": [web("m", metric)]})) }
    }

    fn cached(&self) -> CachedRun {
        serde_json::from_value(self.run.clone()).unwrap()
    }

    fn status(&self) -> &Value {
        &self.run["status"]
    }

    fn result(&self) -> &Value {
        &self.run["status"]["metricResults"][0]
    }

    fn plan(&mut self) -> RunPlan {
        let run = self.cached();
        if let Some(live) = &run.live {
            self.memory.remember(&live.spec);
            self.memory.forget_saved(&live.status);
        }
        let jobs: Vec<Arc<Job>> = self.jobs.iter().map(|job| serde_json::from_value(job.clone()).unwrap()).collect();
        let (job_pods, serves_rollout, memory) = (&self.pods, self.serves_rollout, &self.memory);
        plan_run(
            RunSnapshot {
                run: &run,
                jobs: &jobs,
                job_pods,
                serves_rollout,
                memory,
                plugins: &none_configured(),
                job_place: &JobPlace::default(),
            },
            self.now,
        )
    }

    fn begin(&mut self) -> Vec<Probe> {
        let probes = self.plan().probes;
        for probe in &probes {
            self.memory.begin(probe, self.now);
            self.measured_at.push(self.now.as_second() - START.as_second());
        }
        probes
    }

    fn answer(&mut self, probe: &Probe) {
        let prepared = probe.prepare(Secrets::default(), self.now).unwrap();
        let outcome = match (&prepared.request, self.replies.pop_front().unwrap_or(Some(1.0))) {
            (Request::Job { create, running }, _) => {
                self.apply(create.clone());
                Outcome::Measured(running.clone())
            }
            (_, Some(value)) => prepared.judge(&MetricValue::Float(value).into(), self.now),
            (_, None) => prepared.failed("refused", self.now),
        };
        self.memory.finish(probe, outcome);
    }

    fn apply(&mut self, write: Write) {
        match (write.kind, &write.verb) {
            (Kind::AnalysisRun, Verb::Patch(patch)) => json_patch::merge(&mut self.run, patch),
            (Kind::Job, Verb::Create(job)) => self.jobs.push(job.clone()),
            (Kind::Job, Verb::Delete { .. }) => self.jobs.retain(|job| job["metadata"]["name"] != write.name),
            _ => panic!("unexpected {write:?}"),
        }
        self.writes.push(write);
    }

    fn send(&mut self, write: Write) {
        let before = self.run.clone();
        self.apply(write.clone());
        let outcome = (self.admission)(&mut self.run).inspect_err(|_| self.run = before);
        let outcome = outcome.and_then(|()| outcome_given(&self.plan().plan, &write));
        self.memory.record(&write, &outcome, self.now);
    }

    /// Makes every write that is planned now, and returns when to look again.
    fn write(&mut self) -> Option<Timestamp> {
        for _ in 0..20 {
            let plan = self.plan().plan;
            match plan.actions.into_iter().next().map(|action| action.effect) {
                Some(Effect::Write(write)) => self.send(write),
                _ => return plan.wake_at,
            }
        }
        panic!("the run does not come to rest");
    }

    /// Measures and writes until nothing more happens by itself, or until this second.
    fn run_until(&mut self, second: i64) -> &mut Self {
        let end = START + SignedDuration::from_secs(second);
        loop {
            let probes = self.begin();
            self.write();
            probes.iter().for_each(|probe| self.answer(probe));
            match self.write() {
                _ if !self.plan().probes.is_empty() => {}
                Some(wake_at) if wake_at <= end => self.now = wake_at,
                _ => return self,
            }
        }
    }

    fn finish(&mut self) -> (&str, &str) {
        self.run_until(3600);
        (self.status()["phase"].as_str().unwrap(), self.status()["message"].as_str().unwrap_or_default())
    }
}

fn none_configured() -> crate::plugins::KnownPlugins {
    crate::plugins::KnownPlugins(Some(Default::default()))
}
