//! The executor around the engine: lagging caches, waits for budget, failed writes and crashes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::Rollout;
use rollweir_engine::plan::{Effect, Kind, Verb, Write, WriteError};
use rollweir_engine::rollout::{Clearance, Mark, Memory, RolloutPlan, Snapshot, needs_pods, plan_up_to_a_write};
use serde_json::{Value, json};

use crate::cluster::{Change, Store};
use crate::overdue::Overdue;
use crate::sabotage::Sabotage;
use crate::world::World;

pub const MAX_CACHE_LAG_MILLIS: u64 = 1500;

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
    /// The last of the user's edits that it has made a plan for.
    pub seen_edit: Option<u32>,
    /// Whether its last plan was made under an abort.
    pub has_seen_abort: bool,
    /// In a fleet: what the release gates allow, and what the last plan asked of them.
    pub clearance: Option<Clearance>,
    pub asked: Option<(Arc<Rollout>, Option<Mark>)>,
    awaits_permit: bool,
    /// Each kind's watch delivers in order.
    pub delivered: BTreeMap<Kind, Timestamp>,
}

impl World {
    pub fn publish(&mut self, change: Change) {
        let lag = if self.goes_wrong(6) { self.rng.u64(..MAX_CACHE_LAG_MILLIS) } else { 2 };
        let lag = if change.key.0 == Kind::Pod { lag.max(self.pod_lag_millis) } else { lag };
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
        for router in [&mut self.router, &mut self.neighbour] {
            router.may_get_stale_weight = !self.story.router_observes;
        }
        self.referee.crashed(self.cluster.rollout());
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
            workload: cache.workloads().next().cloned(),
            replica_sets: cache.replica_sets().cloned().collect(),
            services: cache.services().cloned().collect(),
            runs: cache.runs().cloned().collect(),
            experiments: cache.experiments().cloned().collect(),
            templates: self.analyst.templates.clone(),
            backlog: self.story.backlog,
            clearance: self.controller.clearance.clone(),
            unreadable: self.cannot_list_pods.then(|| "cannot watch pods".into()),
            ..Snapshot::default()
        };
        snapshot.settings.verifies_targets = self.story.checks_targets;
        if needs_pods(&snapshot.rollout, &snapshot.replica_sets) && !self.cannot_list_pods {
            snapshot.pods = cache.pods().cloned().collect();
        }
        if let Some(sabotage) = self.controller.sabotage {
            sabotage.mislead(&mut snapshot);
        }
        snapshot
    }

    /// Starts the background actions of a fresh plan, and sends its first write.
    pub fn run_controller(&mut self, has_permit: bool) {
        self.cancel_outdated_writes();
        let (started, RolloutPlan { plan, asks, .. }) =
            plan_up_to_a_write(&self.snapshot(), &mut self.controller.memory, self.now);
        self.controller.asked = Some((self.controller.cache.rollout().clone(), asks));
        self.controller.has_seen_abort = self.controller.cache.rollout().status.abort;
        let (cache, cluster) = (&self.controller.cache, &self.cluster);
        let generations =
            |it: &Store| (it.rollout().metadata.generation, it.workloads().next().map(|it| it.metadata.generation));
        if generations(cache) == generations(cluster) {
            self.controller.seen_edit = Some(self.referee.edits);
        }
        if plan.wake_at.is_some_and(|time| time <= self.now) {
            self.fail("G", "a plan asks to be woken in the past");
        }
        self.controller.wake_at = plan.wake_at;
        let (basis, has_started) = (self.basis(), !started.is_empty());
        for action in started {
            match action.effect {
                Effect::Batch(writes) => self.continue_batch(writes, Vec::new(), basis.clone()),
                Effect::Route(call) => self.call_router(call, basis.clone()),
                Effect::Release { router } => self.release_router(router),
                Effect::Step(call) => self.call_step_plugin(*call),
                Effect::Write(_) => unreachable!("a write does not run in the background"),
            }
        }
        let (effect, events) = plan.actions.into_iter().next().map(|action| (action.effect, action.events)).unzip();
        match effect {
            // The process may die between a call and the write after it.
            _ if has_started => {}
            Some(_) if !has_permit && (self.controller.awaits_permit || self.goes_wrong(5)) => {
                return self.wait_for_permit();
            }
            Some(Effect::Write(write)) if self.holds_back(&write, &basis) => {}
            Some(Effect::Write(write)) => {
                self.events.extend(events.into_iter().flatten());
                let outcome = self.send(&write, &basis);
                self.controller.memory.write_finished(&write, outcome, self.now);
            }
            _ => return,
        }
        if self.goes_wrong(25) {
            self.crash()
        } else {
            self.controller.wake_at = Some(self.now + Duration::from_millis(1))
        }
    }

    /// The Rollout that the controller goes by, with its workload's template and without any sabotage.
    fn basis(&self) -> Arc<Rollout> {
        let mut basis = self.controller.cache.rollout().clone();
        if let Some(workload) = self.controller.cache.workloads().next() {
            Arc::make_mut(&mut basis).spec.template = workload.pod_template().clone();
        }
        basis
    }

    /// Sends a batch's writes one by one, while the controller goes on.
    fn continue_batch(&mut self, mut writes: Vec<Write>, mut failed: Vec<(Write, WriteError)>, basis: Arc<Rollout>) {
        let Some(write) = writes.pop() else {
            self.controller.memory.batch_finished(failed, self.now);
            return self.wake_controller();
        };
        let (life, longest) = (self.controller.life, if self.goes_wrong(4) { 3000 } else { 5 });
        self.within(1..longest, move |world| {
            if world.controller.life == life {
                failed.extend(world.send(&write, &basis).err().map(|error| (write, error)));
                world.continue_batch(writes, failed, basis);
            }
        });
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
            let error = if self.rng.u8(..4) == 0 { WriteError::Invalid } else { WriteError::Refused };
            return Err(error("not now".into()));
        }
        if matches!(write.verb, Verb::Evict { .. }) && self.protected_pod.as_ref() == Some(&write.name) {
            return Err(WriteError::Refused("a disruption budget forbids it".into()));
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
        let is_chosen = |request: &mut String| write.to_string().starts_with(request.as_str());
        if outcome.is_ok() && (self.loses_reply.take_if(is_chosen).is_some() || self.goes_wrong(30)) {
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
            Verb::Patch(patch) if self.undone == Some(write.kind) => *patch = json!({}),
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
