//! The executor around the engine: lagging caches, waits for budget, failed writes and crashes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{AnalysisPhase, Rollout, names};
use rollweir_engine::plan::{Effect, Kind, Verb, Write, WriteError};
use rollweir_engine::rollout::{Memory, Snapshot, needs_pods, plan};
use serde_json::{Value, json};

use crate::cluster::{Change, Store};
use crate::overdue::Overdue;
use crate::world::World;

pub const MAX_CACHE_LAG_MILLIS: u64 = 1500;

/// A fault put between the engine and the world, to show that the referee notices it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sabotage {
    WeightBeforePods,
    WeightBeforeSettling,
    PodsBeforeDelay,
    UnguardedStatus,
    ErrorsPass,
}

#[derive(Default)]
pub struct Controller {
    pub memory: Memory,
    pub cache: Store,
    pub wake_at: Option<Timestamp>,
    /// Counts restarts, so that what an earlier process began does not reach this one.
    pub life: u32,
    pub is_up: bool,
    pub sabotage: Option<Sabotage>,
    pub overdue: Vec<Overdue>,
    awaits_permit: bool,
    /// Each kind's watch delivers in order.
    delivered: BTreeMap<Kind, Timestamp>,
}

impl World {
    pub fn publish(&mut self, change: Change) {
        let lag = if self.goes_wrong(6) { self.rng.u64(..MAX_CACHE_LAG_MILLIS) } else { 2 };
        let delivered = self.controller.delivered.entry(change.key.0).or_insert(self.now);
        *delivered = (self.now + Duration::from_millis(lag)).max(*delivered);
        let time = *delivered;
        self.at(time, |world| {
            let is_pod = change.key.0 == Kind::Pod;
            if world.controller.cache.absorb(change) && (!is_pod || world.watches_pods()) {
                world.wake_controller();
            }
        });
    }

    fn watches_pods(&self) -> bool {
        needs_pods(self.controller.cache.rollout(), &self.controller.cache.replica_sets().cloned().collect::<Vec<_>>())
    }

    /// Wakes coalesce, as in a queue.
    pub fn wake_controller(&mut self) {
        self.controller.wake_at = self.controller.is_up.then_some(self.now);
    }

    pub fn crash(&mut self) {
        // After a crash, nothing tells what was last written through a router that does not report it.
        if !self.story.router_observes {
            return self.wake_controller();
        }
        self.note(|| "the controller crashes".into());
        let Controller { life, sabotage, .. } = self.controller;
        self.controller = Controller { life: life + 1, sabotage, cache: self.cluster.clone(), ..Controller::default() };
        self.within(100..3000, move |world| {
            if world.controller.life == life + 1 {
                world.restart_controller();
            }
        });
    }

    pub fn restart_controller(&mut self) {
        let Controller { life, sabotage, .. } = self.controller;
        self.controller =
            Controller { life: life + 1, sabotage, is_up: true, cache: self.cluster.clone(), ..Controller::default() };
        self.wake_controller();
    }

    pub fn snapshot(&self) -> Snapshot {
        let cache = &self.controller.cache;
        let mut snapshot = Snapshot {
            rollout: cache.rollout().clone(),
            replica_sets: cache.replica_sets().cloned().collect(),
            services: cache.services().cloned().collect(),
            runs: cache.runs().cloned().collect(),
            experiments: cache.experiments().cloned().collect(),
            templates: self.analyst.templates.clone(),
            backlog: self.story.backlog,
            unreadable: self.cannot_list_pods.then(|| "cannot watch pods".into()),
            ..Snapshot::default()
        };
        if needs_pods(&snapshot.rollout, &snapshot.replica_sets) && !self.cannot_list_pods {
            snapshot.pods = cache.pods().cloned().collect();
        }
        if let Some(sabotage) = self.controller.sabotage {
            sabotage.mislead(&mut snapshot);
        }
        snapshot
    }

    /// Carries out the first action of a fresh plan.
    pub fn run_controller(&mut self, has_permit: bool) {
        self.cancel_outdated_writes();
        let snapshot = self.snapshot();
        let plan = plan(&snapshot, &mut self.controller.memory, self.now);
        if plan.wake_at.is_some_and(|time| time <= self.now) {
            self.fail("G", "a plan asks to be woken in the past");
        }
        self.controller.wake_at = plan.wake_at;
        let Some(action) = plan.actions.into_iter().next() else { return };
        if matches!(action.effect, Effect::Write(_))
            && !has_permit
            && (self.controller.awaits_permit || self.goes_wrong(5))
        {
            return self.wait_for_permit();
        }
        self.controller.memory.started(&action);
        match action.effect {
            Effect::Write(write) if self.holds_back(&write, &snapshot.rollout) => {}
            Effect::Write(write) => {
                let outcome = self.send(&write, &snapshot.rollout);
                self.controller.memory.write_finished(&write, outcome, self.now);
            }
            Effect::Batch(writes) => {
                let failed = writes
                    .into_iter()
                    .filter_map(|write| self.send(&write, &snapshot.rollout).err().map(|it| (write, it)));
                let failed = failed.collect();
                self.controller.memory.batch_finished(failed, self.now);
            }
            Effect::Route(call) => self.call_router(call, snapshot.rollout),
            Effect::Release { router } => self.controller.memory.released(&router, true, self.now),
        }
        if self.goes_wrong(25) {
            self.crash()
        } else {
            self.controller.wake_at = Some(self.now + Duration::from_millis(1))
        }
    }

    fn wait_for_permit(&mut self) {
        if std::mem::replace(&mut self.controller.awaits_permit, true) {
            return;
        }
        let (life, since) = (self.controller.life, self.now);
        self.within(10..2000, move |world| {
            if world.controller.life == life {
                world.controller.awaits_permit = false;
                world.controller.memory.waited_for_budget(world.now.duration_since(since).unsigned_abs());
                world.run_controller(true);
            }
        });
    }

    pub fn send(&mut self, write: &Write, basis: &Rollout) -> Result<(), WriteError> {
        let mut write = write.clone();
        if let Some(sabotage) = self.controller.sabotage {
            sabotage.corrupt(&mut write);
        }
        self.admit(&mut write);
        self.requests.push(write.to_string());
        if self.unanswered.as_ref().is_some_and(|request| write.to_string().starts_with(request)) {
            return Err(WriteError::Unavailable("a webhook is down".into()));
        }
        if self.goes_wrong(25) {
            self.note(|| format!("refused: {write}"));
            return Err(WriteError::Refused("not now".into()));
        }
        let before = self.observe();
        let outcome = self.apply(&write);
        self.note(|| {
            format!(
                "{write} {} {}",
                summary(&write.verb),
                outcome.as_ref().err().map_or(String::new(), |it| format!("=> {it}"))
            )
        });
        if outcome.is_ok() {
            self.judge_write(&write, &before, basis);
        }
        if outcome.is_ok() && self.goes_wrong(30) {
            self.note(|| "the reply is lost".into());
            return Err(WriteError::Unavailable("no reply".into()));
        }
        if matches!(outcome, Ok(_) | Err(WriteError::AlreadyExists)) {
            self.controller.cache.absorb(self.cluster.read(&(write.kind, write.name)));
        }
        outcome.map(drop)
    }
}

impl World {
    fn admit(&self, write: &mut Write) {
        match &mut write.verb {
            Verb::Patch(patch) => {
                let annotations = patch.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut);
                annotations.into_iter().for_each(|all| all.retain(|key, _| !self.stripped.contains(&key.as_str())));
            }
            Verb::Create(body) if self.disowns && write.kind == Kind::ReplicaSet => {
                body["metadata"]["ownerReferences"][0]["uid"] = "another".into();
            }
            _ => {}
        }
    }
}

impl Sabotage {
    fn mislead(self, snapshot: &mut Snapshot) {
        match self {
            Self::WeightBeforePods => {
                let sets = snapshot.replica_sets.iter_mut().map(Arc::make_mut);
                sets.for_each(|set| set.status.available_replicas = set.spec.replicas);
            }
            Self::WeightBeforeSettling => snapshot.settings.settle = Duration::ZERO,
            Self::ErrorsPass => {
                let runs = snapshot.runs.iter_mut().filter(|run| run.phase == AnalysisPhase::Error);
                runs.for_each(|run| Arc::make_mut(run).phase = AnalysisPhase::Successful);
            }
            Self::PodsBeforeDelay | Self::UnguardedStatus => {}
        }
    }

    fn corrupt(self, write: &mut Write) {
        match (self, &mut write.verb) {
            (Self::UnguardedStatus, Verb::PatchStatus(patch)) => {
                patch["metadata"] = json!({});
                patch["status"]["abort"] = patch["status"]["abort"].as_bool().unwrap_or(false).into();
            }
            (Self::PodsBeforeDelay, Verb::Patch(patch))
                if patch["metadata"]["annotations"][names::SCALE_DOWN_DEADLINE_ANNOTATION].is_string() =>
            {
                patch["spec"] = json!({"replicas": 0});
            }
            _ => {}
        }
    }
}

fn summary(verb: &Verb) -> String {
    let mut body = match verb {
        Verb::Create(body) => return body["spec"]["replicas"].to_string(),
        Verb::Patch(patch) => patch.clone(),
        Verb::PatchStatus(patch) => patch["status"].clone(),
        Verb::Delete { .. } | Verb::Evict { .. } => Value::Null,
    };
    let brief = |it: &Value| format!("{}={}/{}", it["type"], it["status"], it["reason"]).replace('"', "");
    let conditions = body["conditions"].as_array().map(|all| all.iter().map(brief).collect::<Vec<_>>());
    json_patch::merge(&mut body, &json!({"conditions": conditions}));
    body.to_string().replace('"', "")
}
