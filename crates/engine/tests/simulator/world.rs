//! The clock, and the order in which things happen.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use rollweir_engine::plan::{Kind, Verb, Write, WriteError};
use serde_json::{Value, json};

use crate::analysis::Analyst;
use crate::cluster::{Change, Store};
use crate::controller::Controller;
use crate::referee::Referee;
use crate::router::Router;
use crate::story::Story;

/// Far more than any story needs to come to rest.
const MAX_EVENTS_UNTIL_REST: usize = 20_000;

type Event = Box<dyn FnOnce(&mut World)>;

pub struct World {
    pub story: Story,
    pub rng: Rng,
    pub now: Timestamp,
    pub cluster: Store,
    pub controller: Controller,
    pub router: Router,
    /// The second router, if the story has one. See [`World::on_router`].
    pub neighbour: Router,
    pub analyst: Analyst,
    pub step_plugin: crate::step_plugin::StepPlugin,
    pub referee: Referee,
    /// Whether faults are being injected now.
    pub is_stormy: bool,
    pub cannot_list_pods: bool,
    /// Requests that begin with this get no answer, and do not happen.
    pub unanswered: Option<String>,
    /// Requests that begin with this are held for 25 s, as by a webhook.
    pub held: Option<String>,
    /// The next request that begins with this happens, and gets no answer.
    pub loses_reply: Option<String>,
    /// How far the watch of pods trails at the least.
    pub pod_lag_millis: u64,
    /// Annotations that a webhook takes out of every patch, which succeeds all the same.
    pub stripped: Vec<&'static str>,
    /// The kind of object whose patches succeed and change nothing.
    pub undone: Option<Kind>,
    /// The pod that a disruption budget protects.
    pub protected_pod: Option<String>,
    /// Whether a webhook takes the owner off new ReplicaSets, and gives them another.
    pub disowns: bool,
    /// The hash of a revision whose pods the API server refuses.
    pub barren_revision: Option<String>,
    /// Whether new pods stay unready until the scenario says otherwise.
    pub pods_start_by_hand: bool,
    /// Every write request of the controller and the router.
    pub requests: Vec<String>,
    /// Those of the writes that the controller has sent at once.
    pub events: Vec<rollweir_engine::plan::Event>,
    pub violation: Option<String>,
    pub log: Option<Vec<String>>,
    agenda: BTreeMap<(Timestamp, u64), Event>,
    scheduled: u64,
}

impl World {
    pub fn new(story: Story, seed: u64) -> Self {
        Self {
            story,
            rng: Rng::with_seed(seed),
            now: "2026-01-01T00:00:00Z".parse().unwrap(),
            cluster: Store::default(),
            controller: Controller::default(),
            router: Router::default(),
            neighbour: Router::second(),
            analyst: Analyst::default(),
            step_plugin: Default::default(),
            referee: Referee::default(),
            is_stormy: false,
            cannot_list_pods: false,
            unanswered: None,
            held: None,
            loses_reply: None,
            pod_lag_millis: 0,
            stripped: Vec::new(),
            undone: None,
            protected_pod: None,
            disowns: false,
            barren_revision: None,
            pods_start_by_hand: false,
            requests: Vec::new(),
            events: Vec::new(),
            violation: None,
            log: None,
            agenda: BTreeMap::new(),
            scheduled: 0,
        }
    }

    /// Creates the Services and the Rollout, and starts the controller.
    pub fn deploy(&mut self) {
        for name in self.story.style.services() {
            self.create(Kind::Service, name, json!({"selector": {"app": "app"}}));
        }
        self.create_rollout();
        self.restart_controller();
    }

    pub fn play(&mut self) {
        self.deploy();
        // A Deployment hands over its pods during the first deploy, so faults must strike then too.
        self.is_stormy = self.story.has_faults && self.cluster.workloads().next().is_some();
        self.run_for(Duration::from_secs(10));
        self.is_stormy = false;
        self.run_to_rest();
        self.judge_first_deploy();
        self.is_stormy = self.story.has_faults;
        self.set_image("v2");
        for _ in 0..self.story.acts {
            let longest = crate::story::pick(&mut self.rng, &[100, 1500, 4000, 15_000]);
            let wait = Duration::from_millis(self.rng.u64(..longest));
            self.run_for(wait);
            self.act_at_random();
        }
        self.run_for(Duration::from_secs(3));
        self.is_stormy = false;
        self.see_it_through();
    }

    pub fn at(&mut self, time: Timestamp, event: impl FnOnce(&mut Self) + 'static) {
        self.scheduled += 1;
        self.agenda.insert((time.max(self.now), self.scheduled), Box::new(event));
    }

    pub fn within(&mut self, millis: Range<u64>, event: impl FnOnce(&mut Self) + 'static) {
        let time = self.now + Duration::from_millis(self.rng.u64(millis));
        self.at(time, event);
    }

    /// True once in `odds` times during an ordinary storm.
    pub fn goes_wrong(&mut self, odds: u8) -> bool {
        self.is_stormy && self.rng.u8(..odds) < self.story.severity
    }

    pub fn run_for(&mut self, wait: Duration) {
        let end = self.now + wait;
        self.run_until(end);
        self.now = end;
    }

    pub fn run_to_rest(&mut self) {
        self.run_until(Timestamp::MAX);
    }

    pub fn next_time(&self) -> Option<Timestamp> {
        self.agenda.first_key_value().map(|((time, _), _)| *time).into_iter().chain(self.controller.wake_at).min()
    }

    /// Does the one thing that is due next.
    pub fn step(&mut self) {
        let next = self.agenda.first_key_value().map(|((time, _), _)| *time);
        if self.controller.wake_at.is_some_and(|alarm| next.is_none_or(|next| alarm < next)) {
            self.run_controller(false);
        } else if let Some((_, event)) = self.agenda.pop_first() {
            event(self);
        }
    }

    fn run_until(&mut self, end: Timestamp) {
        for _ in 0..MAX_EVENTS_UNTIL_REST {
            let Some(time) = self.next_time().filter(|time| *time <= end && self.violation.is_none()) else { return };
            self.now = self.now.max(time);
            self.step();
        }
        self.fail("G", "the story never comes to rest");
    }

    /// Applies a write to the cluster, and lets all who watch it know.
    pub fn apply(&mut self, write: &Write) -> Result<Change, WriteError> {
        let change = self.cluster.apply(write, self.now)?;
        self.publish(change.clone());
        match write.kind {
            Kind::ReplicaSet | Kind::Pod => self.wake_replica_set_controller(),
            Kind::AnalysisRun => self.wake_run(write.name.clone()),
            Kind::Experiment if !matches!(write.verb, Verb::PatchStatus(_)) => self.wake_experiment(write.name.clone()),
            _ => {}
        }
        Ok(change)
    }

    pub fn create(&mut self, kind: Kind, name: &str, spec: Value) {
        self.write(kind, name, Verb::Create(json!({"metadata": {"name": name, "namespace": "test"}, "spec": spec})));
    }

    /// A write by anyone but the controller.
    pub fn write(&mut self, kind: Kind, name: &str, verb: Verb) {
        self.apply(&Write { kind, namespace: "test".into(), name: name.into(), verb }).unwrap();
    }

    pub fn note(&mut self, what: impl FnOnce() -> String) {
        if let Some(log) = &mut self.log {
            log.push(format!("{:8.3} {}", (self.now.as_millisecond() % 86_400_000) as f64 / 1000.0, what()));
        }
    }

    pub fn fail(&mut self, rule: &str, why: impl Display) {
        self.violation.get_or_insert_with(|| format!("{rule}: {why}"));
    }

    pub fn report(&self) -> String {
        let log = self.log.iter().flatten().cloned().collect::<Vec<_>>().join("\n");
        let Story { spec, style, router_observes, router_verifies, backlog, .. } = &self.story;
        let router = format!("observes: {router_observes}, verifies: {router_verifies}, backlog: {backlog}");
        format!("{style:?} {spec} {router}\n{log}\n{:?}", self.violation)
    }
}
