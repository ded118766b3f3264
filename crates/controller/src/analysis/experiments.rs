//! Drives Experiments.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;
use rollweir_api::analysis::AnalysisTemplate;
use rollweir_api::experiment::{Experiment, ExperimentAnalysis};
use rollweir_api::{AnalysisPhase, AnalysisTemplateRef, ObjectMeta, Rollout};
use rollweir_engine::analysis::Templates;
use rollweir_engine::experiment::{ExperimentMemory, ExperimentSnapshot, plan_experiment};
use rollweir_engine::plan::{Action, Effect, Lane, Plan, WriteError};

use super::driving::{first_write, listen, true_outcome};
use crate::cache::{Cached, Caches, Change, Reference, Resource, Store, WatchError, owner_of};
use crate::context::Context;
use crate::executor::{Driver, PassResult, Rider, Subject, priority};
use crate::key::Key;
use crate::metrics::Driven;
use crate::queue::{Queue, Urgency};

pub struct Experiments {
    context: Context,
    queue: Arc<Queue>,
    /// Those that are not over, or not yet taken down.
    tracked: Mutex<HashMap<Key, Tracked>>,
}

#[derive(Default)]
struct Tracked {
    uid: String,
    memory: ExperimentMemory,
    /// What the caches lack, and the API server has been asked for.
    asked_for: HashSet<Needed>,
}

/// What ends an Experiment if it is missing.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Needed {
    Template { name: String, cluster_scope: bool },
    Run(Key),
}

impl Experiments {
    pub fn new(context: &Context) -> Arc<Self> {
        let queue = Queue::new(context.executor.metrics.queue(Driven::Experiment));
        Arc::new(Self { context: context.clone(), queue, tracked: Mutex::default() })
    }

    pub async fn serve(self: Arc<Self>) {
        let caches = &self.context.caches;
        listen(&self, &caches.experiments, |this, change| this.queue.wake(&change.key, Urgency::Normal));
        self.wake_owners_in(&caches.replica_sets, |pods| &pods.metadata);
        self.wake_owners_in(&caches.services, |service| &service.metadata);
        self.wake_owners_in(&caches.runs, |run| &run.metadata);
        listen(&self, &caches.rollouts, Self::rollout_changed);
        listen(&self, &caches.templates, Self::template_changed);
        listen(&self, &caches.cluster_templates, Self::template_changed);
        caches.experiments.keys().iter().for_each(|key| self.queue.wake(key, Urgency::Low));
        self.context.executor.serve(&self.queue, &self).await;
    }

    fn wake_owners_in<T: Cached>(self: &Arc<Self>, store: &Store<T>, metadata: fn(&T) -> &ObjectMeta) {
        listen(self, store, move |this, change| {
            for key in change.sides().filter_map(|owned| owner_of(metadata(owned), Resource::EXPERIMENT)) {
                this.queue.wake(&key, Urgency::Normal);
            }
        });
    }

    /// An Experiment's pods wait for the routes to let go of them.
    fn rollout_changed(&self, change: &Change<Rollout>) {
        let [old, new] = [&change.old, &change.new].map(|side| side.as_ref().map(|it| &it.status.canary.weights));
        if old != new {
            let owner = Reference::to(Resource::ROLLOUT, change.key.clone());
            let owned = self.context.caches.experiments.keys_referring_to(&owner);
            let tracked = self.tracked.lock();
            owned.iter().filter(|key| tracked.contains_key(key)).for_each(|key| self.queue.wake(key, Urgency::Normal));
        }
    }

    fn template_changed(&self, change: &Change<AnalysisTemplate>) {
        let may_use_it = |key: &&Key| ["", key.namespace()].contains(&change.key.namespace());
        self.tracked.lock().keys().filter(may_use_it).for_each(|key| self.queue.wake(key, Urgency::Normal));
    }

    /// One that is truly missing ends the Experiment, so the others are not asked for.
    fn first_unconfirmed(&self, key: &Key, experiment: &Experiment) -> Option<Needed> {
        let missing = missing(&self.context.caches, experiment);
        let mut all = self.tracked.lock();
        let asked_for = &mut track(&mut all, key, experiment).asked_for;
        asked_for.retain(|asked| missing.contains(asked));
        missing.into_iter().next().filter(|_| asked_for.is_empty())
    }

    fn forget(&self, key: &Key) -> PassResult {
        self.tracked.lock().remove(key);
        self.context.executor.metrics.forget(Self::KIND, key);
        PassResult::default()
    }
}

fn track<'a>(all: &'a mut HashMap<Key, Tracked>, key: &Key, experiment: &Experiment) -> &'a mut Tracked {
    let tracked = all.entry(key.clone()).or_default();
    if tracked.uid != experiment.metadata.uid {
        *tracked = Tracked { uid: experiment.metadata.uid.clone(), ..Tracked::default() };
    }
    tracked
}

fn missing(caches: &Caches, experiment: &Experiment) -> Vec<Needed> {
    let Experiment { metadata: ObjectMeta { namespace, .. }, spec, status } = experiment;
    if spec.terminate || status.phase.is_final() {
        return Vec::new();
    }
    let running = status.analysis_runs.iter().filter(|it| it.phase == AnalysisPhase::Running);
    let runs = running.map(|it| Key::new(namespace, &it.analysis_run)).filter(|run| caches.runs.get(run).is_none());
    let begun = status.analysis_runs.iter().filter(|it| it.phase != AnalysisPhase::Pending);
    let begun: HashSet<&String> = begun.map(|it| &it.name).collect();
    let named = spec.analyses.iter().filter(|it| !begun.contains(&it.name)).map(ExperimentAnalysis::template);
    let gathered = Templates::gather(named, |reference| caches.template(namespace, reference));
    let templates = gathered.references().filter(|reference| caches.template(namespace, reference).is_none());
    let templates =
        templates.map(|it| Needed::Template { cluster_scope: it.is_cluster_scope(), name: it.template_name });
    runs.map(Needed::Run).chain(templates).collect()
}

impl Driver for Experiments {
    const KIND: Driven = Driven::Experiment;

    async fn prepare(&self, key: &Key) -> Result<(), WatchError> {
        let (caches, priority) = (&self.context.caches, priority(Lane::Progress, 0));
        // A watch may trail, so absence is confirmed before it is a verdict. A template that is found can name more.
        while let Some(experiment) = caches.experiments.get(key) {
            open_caches(caches, &experiment).await?;
            let Some(needed) = self.first_unconfirmed(key, &experiment) else { break };
            match &needed {
                Needed::Run(run) => caches.runs.refresh(run, priority).await,
                Needed::Template { name, cluster_scope } => {
                    let named =
                        AnalysisTemplateRef { template_name: name.clone(), cluster_scope: Some(*cluster_scope) };
                    caches.refresh_template(key.namespace(), &named, priority).await;
                }
            }
            track(&mut self.tracked.lock(), key, &experiment).asked_for.insert(needed);
        }
        Ok(())
    }

    fn pass(self: &Arc<Self>, key: &Key, now: Timestamp) -> PassResult {
        let began = Instant::now();
        let Some(experiment) = self.context.caches.experiments.get(key) else { return self.forget(key) };
        let mut all = self.tracked.lock();
        let tracked = track(&mut all, key, &experiment);
        tracked.memory.seen(now);
        let plan = plan(&self.context.caches, &experiment, &tracked.memory, now);
        if experiment.status.phase.is_final() && plan == Plan::default() {
            drop(all);
            return self.forget(key);
        }
        self.context.executor.metrics.pass(Self::KIND, key, began.elapsed());
        first_write(plan, Subject::new(Self::KIND, &experiment.metadata))
    }

    /// The Rollout's subscribers hear of the runs of its Experiment too.
    fn rider(&self, key: &Key, action: &Action) -> Option<Rider> {
        let rollout = owner_of(&self.context.caches.experiments.get(key)?.metadata, Resource::ROLLOUT)?;
        let of_runs = action.events.iter().filter(|event| event.reason.starts_with("AnalysisRun"));
        self.context.notifier.plain_rider(&rollout, of_runs)
    }

    fn finished(&self, key: &Key, action: &Action, outcome: Result<(), WriteError>) {
        if let (Some(tracked), Effect::Write(write)) = (self.tracked.lock().get_mut(key), &action.effect) {
            let (caches, now) = (&self.context.caches, Timestamp::now());
            let next_plan = || caches.experiments.get(key).map(|it| plan(caches, &it, &tracked.memory, now));
            let outcome = true_outcome(write, outcome, next_plan);
            tracked.memory.record(write, &outcome, now);
        }
    }
}

pub async fn open_caches(caches: &Caches, experiment: &Experiment) -> Result<(), WatchError> {
    if experiment.spec.analyses.is_empty() || experiment.status.phase.is_final() {
        return Ok(());
    }
    caches.open_templates(|| templates(caches, experiment)).await
}

fn templates(caches: &Caches, experiment: &Experiment) -> Templates {
    let named = experiment.spec.analyses.iter().map(ExperimentAnalysis::template);
    Templates::gather(named, |reference| caches.template(&experiment.metadata.namespace, reference))
}

pub fn plan(caches: &Caches, experiment: &Experiment, memory: &ExperimentMemory, now: Timestamp) -> Plan {
    let owner = Reference::to(Resource::EXPERIMENT, Key::of(&experiment.metadata));
    // What an earlier Experiment of this name owned may still be there.
    let is_owned = |metadata: &ObjectMeta| metadata.is_controlled_by(&experiment.metadata);
    let mut replica_sets = caches.replica_sets.referring_to(&owner);
    replica_sets.retain(|pods| is_owned(&pods.metadata));
    let mut runs = caches.runs.referring_to(&owner);
    runs.retain(|run| is_owned(&run.metadata));
    let rollout = owner_of(&experiment.metadata, Resource::ROLLOUT).and_then(|key| caches.rollouts.get(&key));
    let snapshot = ExperimentSnapshot {
        experiment,
        replica_sets: &replica_sets,
        services: &caches.services.referring_to(&owner),
        runs: &runs,
        templates: &templates(caches, experiment),
        rollout: rollout.as_deref(),
        memory,
    };
    plan_experiment(snapshot, now)
}
