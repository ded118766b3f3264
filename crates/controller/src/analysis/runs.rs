//! Drives the runs that have not finished. A finished run never enters the queue.

use std::collections::{HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use rollweir_api::analysis::{CachedRun, Job, MAX_METRICS, MetricOutline};
use rollweir_api::{Pod, RawJson};
use rollweir_engine::analysis::{Probe, RunMemory, RunPlan, RunSnapshot, awaited_jobs, plan_run};
use rollweir_engine::plan::{Action, Effect, Lane, WriteError};
use tokio_util::task::AbortOnDropHandle;

use super::driving::{first_write, listen, true_outcome};
use super::measure::{Measurer, crashed};
use super::shares::{Share, Shares};
use crate::cache::{Caches, Change, Reference, Resource, WatchError, owner_of};
use crate::context::Context;
use crate::executor::{Driver, PassResult, Subject, priority};
use crate::key::Key;
use crate::metrics::Driven;
use crate::queue::{Queue, Urgency};

pub struct Runs {
    context: Context,
    queue: Arc<Queue>,
    measurer: Measurer,
    shares: Shares,
    tracked: Mutex<HashMap<Key, Box<Tracked>>>,
}

#[derive(Default)]
struct Tracked {
    uid: String,
    memory: RunMemory,
    share: Option<Arc<Share>>,
    /// The Jobs that the cache lacks, and that the API server has been asked for.
    asked_for: HashSet<Key>,
    /// Each metric's latest measurement. They stop when the run ends or goes.
    measuring: HashMap<String, AbortOnDropHandle<()>>,
    /// The metrics whose plugins have been told that the run ends.
    abandoned: HashSet<String>,
}

impl Runs {
    pub fn new(context: &Context) -> Arc<Self> {
        Arc::new(Self {
            context: context.clone(),
            queue: Queue::new(context.executor.metrics.queue(Driven::AnalysisRun)),
            measurer: Measurer::new(context),
            shares: Shares::new(),
            tracked: Mutex::default(),
        })
    }

    pub async fn serve(self: Arc<Self>) {
        let caches = &self.context.caches;
        listen(&self, &caches.runs, Self::run_changed);
        listen(&self, &caches.jobs, |this, change| change.sides().for_each(|job| this.wake_run_of(job)));
        listen(&self, &caches.job_pods, Self::job_pod_changed);
        let wake_all = || caches.runs.keys().iter().for_each(|key| self.wake_if_live(key, Urgency::Low));
        wake_all();
        tokio::join!(self.context.executor.serve(&self.queue, &self), self.context.follow_plugins(wake_all));
    }

    fn run_changed(&self, change: &Change<CachedRun>) {
        // A run that has just ended gets one more pass, which forgets it.
        if change.sides().any(|run| run.live.is_some()) {
            self.queue.wake(&change.key, Urgency::Normal);
        }
    }

    fn job_pod_changed(&self, change: &Change<Pod>) {
        let waiting = change.new.iter().filter(|pod| pod.waits().next().is_some());
        let jobs = waiting.filter_map(|pod| self.context.caches.jobs.get(&owner_of(&pod.metadata, Resource::JOB)?));
        jobs.for_each(|job| self.wake_run_of(&job));
    }

    fn wake_run_of(&self, job: &Job) {
        if let Some((namespace, name)) = job.run() {
            self.wake_if_live(&Key::new(namespace, name), Urgency::Normal);
        }
    }

    fn wake_if_live(&self, key: &Key, urgency: Urgency) {
        if self.live(key).is_some() {
            self.queue.wake(key, urgency);
        }
    }

    fn live(&self, key: &Key) -> Option<Arc<CachedRun>> {
        self.context.caches.runs.get(key).filter(|run| run.live.is_some())
    }

    fn start(self: &Arc<Self>, key: &Key, run: Arc<CachedRun>, tracked: &mut Tracked, probe: Probe, now: Timestamp) {
        self.context.executor.metrics.measurement_started(now.duration_since(probe.due).unsigned_abs());
        tracked.memory.begin(&probe, now);
        let (this, key, uid, metric) = (self.clone(), key.clone(), tracked.uid.clone(), probe.metric.clone());
        let share = tracked.share.get_or_insert_with(|| Arc::new(self.shares.for_run_in(key.namespace()))).clone();
        let probe = Arc::new(probe);
        let measurement = async move {
            let waits = |cause| this.remember(&key, &uid, |memory| memory.waits(&probe, cause));
            let taken = this.measurer.take(&run, &probe, &share, &waits);
            let outcome = AssertUnwindSafe(taken).catch_unwind().await.unwrap_or_else(|_| crashed());
            this.remember(&key, &uid, |memory| memory.finish(&probe, outcome));
        };
        // Boxed, or the handle would hold on to the space of an HTTP exchange until the next measurement.
        tracked.measuring.insert(metric, AbortOnDropHandle::new(tokio::spawn(measurement.boxed())));
    }

    /// It goes on after the run has ended.
    fn abandon(self: &Arc<Self>, key: &Key, run: Arc<CachedRun>, tracked: &mut Tracked, probe: Probe) {
        if tracked.abandoned.insert(probe.metric.clone()) {
            let (this, share) = (self.clone(), self.shares.for_run_in(key.namespace()));
            tokio::spawn(async move { this.measurer.abandon(&run, &Arc::new(probe), &share).await });
        }
    }

    fn remember(&self, key: &Key, uid: &str, change: impl FnOnce(&mut RunMemory)) {
        if let Some(tracked) = self.tracked.lock().get_mut(key).filter(|tracked| tracked.uid == uid) {
            change(&mut tracked.memory);
        }
        // Last in line, so that all measurements that are due start before any result is written.
        self.wake_if_live(key, Urgency::Low);
    }

    /// A Job that a former leader has just made may not have reached the cache, and must not count as vanished.
    async fn confirm_absences(&self, key: &Key, run: &CachedRun) {
        let jobs = &self.context.caches.jobs;
        let awaited = run.live.iter().filter(|live| !live.spec.terminate).flat_map(|live| awaited_jobs(&live.status));
        let awaited = awaited.take(MAX_METRICS).map(|(at, name)| Key::new(at.unwrap_or(key.namespace()), name));
        let missing: Vec<Key> = awaited.filter(|job| jobs.get(job).is_none()).collect();
        track(&mut self.tracked.lock(), key, run).asked_for.retain(|job| missing.contains(job));
        for job in missing {
            if !track(&mut self.tracked.lock(), key, run).asked_for.contains(&job) {
                jobs.refresh(&job, priority(Lane::Measurement, 0)).await;
                track(&mut self.tracked.lock(), key, run).asked_for.insert(job);
            }
        }
    }

    fn forget(&self, key: &Key) {
        self.context.executor.metrics.forget(Self::KIND, key);
        self.tracked.lock().remove(key);
    }
}

fn track<'a>(all: &'a mut HashMap<Key, Box<Tracked>>, key: &Key, run: &CachedRun) -> &'a mut Tracked {
    let tracked = all.entry(key.clone()).or_default();
    if tracked.uid != run.metadata.uid {
        **tracked = Tracked { uid: run.metadata.uid.clone(), ..Tracked::default() };
    }
    tracked
}

impl Driver for Runs {
    const KIND: Driven = Driven::AnalysisRun;

    async fn prepare(&self, key: &Key) -> Result<(), WatchError> {
        let Some(run) = self.live(key) else { return Ok(()) };
        open_caches(&self.context.caches, &run).await?;
        self.confirm_absences(key, &run).await;
        Ok(())
    }

    fn pass(self: &Arc<Self>, key: &Key, now: Timestamp) -> PassResult {
        let began = Instant::now();
        let Some(run) = self.live(key) else {
            self.forget(key);
            return PassResult::default();
        };
        let mut all = self.tracked.lock();
        let tracked = track(&mut all, key, &run);
        if let Some(live) = &run.live {
            tracked.memory.remember(&live.spec);
            tracked.memory.forget_saved(&live.status);
        }
        let RunPlan { plan, probes, abandoned } = plan(&self.context, &run, &tracked.memory, now);
        probes.into_iter().for_each(|probe| self.start(key, run.clone(), tracked, probe, now));
        abandoned.into_iter().for_each(|probe| self.abandon(key, run.clone(), tracked, probe));
        self.context.executor.metrics.pass(Self::KIND, key, began.elapsed());
        first_write(plan, Subject::new(Self::KIND, &run.metadata))
    }

    fn finished(&self, key: &Key, action: &Action, outcome: Result<(), WriteError>) {
        if let (Some(tracked), Effect::Write(write)) = (self.tracked.lock().get_mut(key), &action.effect) {
            let now = Timestamp::now();
            let next = |run: Arc<CachedRun>| plan(&self.context, &run, &tracked.memory, now);
            let outcome = true_outcome(write, outcome, || self.live(key).map(|run| next(run).plan));
            tracked.memory.record(write, &outcome, now);
        }
    }
}

/// Jobs are watched from the first run that has one. Their pods only hasten a verdict, so we can do without them.
pub async fn open_caches(caches: &Caches, run: &CachedRun) -> Result<(), WatchError> {
    let is_job =
        |metric: &RawJson| metric.as_str().contains(r#""job":{"#) && MetricOutline::of(metric).has_provider("job");
    if caches.jobs.is_listed() || !run.live.iter().flat_map(|live| &live.spec.metrics).any(is_job) {
        return Ok(());
    }
    tokio::join!(caches.jobs.open(), caches.job_pods.open()).0
}

pub fn plan(context: &Context, run: &CachedRun, memory: &RunMemory, now: Timestamp) -> RunPlan {
    let (caches, job_place) = (&context.caches, &context.jobs.place);
    let jobs = caches.jobs.referring_to(&Reference::to(Resource::ANALYSIS_RUN, Key::of(&run.metadata)));
    let pods_of = |job: &Arc<Job>| caches.job_pods.referring_to(&Reference::to(Resource::JOB, Key::of(&job.metadata)));
    let job_pods: Vec<_> = jobs.iter().filter(|job| job.succeeded().is_none()).flat_map(pods_of).collect();
    let experiment = owner_of(&run.metadata, Resource::EXPERIMENT).and_then(|key| caches.experiments.get(&key));
    let owned = experiment.as_ref().map_or(&run.metadata, |experiment| &experiment.metadata);
    let serves_rollout = owner_of(owned, Resource::ROLLOUT).is_some();
    plan_run(
        RunSnapshot {
            run,
            jobs: &jobs,
            job_pods: &job_pods,
            serves_rollout,
            memory,
            job_place,
            plugins: &context.plugins(),
        },
        now,
    )
}
