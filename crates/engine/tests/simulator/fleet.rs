//! Several Rollouts under one controller and its release gates. Each lives in a [`World`] of its own, on one clock.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use rollweir_api::{Phase, Rollout, names};
use rollweir_engine::plan::{Kind, Verb};
use rollweir_engine::rollout::Clearance;
use rollweir_releases::orders::Orders;
use rollweir_releases::{Gatekeeper, Rules};
use serde_json::{Value, json};

use crate::referee::gates::Watch;
use crate::story::{Story, pick};
use crate::world::World;

const MAX_EVENTS_UNTIL_REST: usize = 200_000;
/// As the controller lets changes gather before it decides.
const BATCH: Duration = Duration::from_millis(50);

pub struct Seat {
    pub world: World,
    pub namespace: &'static str,
    pub group: Option<&'static str>,
    pub watch: Watch,
    /// What the gates were last shown.
    seen: Arc<Rollout>,
}

pub struct Fleet {
    pub seats: Vec<Seat>,
    pub now: Timestamp,
    pub releases: Value,
    /// Spoils each clearance, to test the referee.
    pub sabotage: fn(&mut Option<Clearance>),
    pub keeper: Gatekeeper,
    orders: Orders,
    decide_at: Option<Timestamp>,
    pushes: u32,
}

impl Fleet {
    /// Deploys each story, in a namespace and perhaps a group.
    pub fn new(stories: Vec<(Story, &'static str, Option<&'static str>)>, seed: u64, keep_log: bool) -> Self {
        let seat = |(index, (story, namespace, group))| {
            let mut world = World::new(story, seed.wrapping_mul(31).wrapping_add(index as u64));
            world.log = keep_log.then(Vec::new);
            world.deploy();
            world.write(Kind::Rollout, "app", metadata(json!({"labels": {names::GROUP_LABEL: group}})));
            world.run_to_rest();
            world.requests.clear();
            Seat { world, namespace, group, watch: Watch::default(), seen: Arc::default() }
        };
        let seats: Vec<_> = stories.into_iter().enumerate().map(seat).collect();
        let now = seats.iter().map(|seat| seat.world.now).max().unwrap();
        let (keeper, orders) = Default::default();
        let mut fleet =
            Self { seats, now, releases: json!({}), sabotage: |_| {}, keeper, orders, decide_at: None, pushes: 1 };
        fleet.run_for(Duration::ZERO);
        fleet
    }

    pub fn configure(&mut self, releases: Value) {
        self.releases = releases;
        self.review();
    }

    fn review(&mut self) {
        let rules: Rules = serde_json::from_value(self.releases.clone()).unwrap();
        rules.check().unwrap();
        self.keeper.configure(rules, self.orders.clone(), self.now);
        for index in 0..self.seats.len() {
            self.seats[index].seen = Arc::default();
            self.show(index);
            self.seats[index].world.wake_controller();
        }
        self.decide();
    }

    /// The Rollout under the name that tells it from the others.
    fn named(&self, index: usize, rollout: &Rollout) -> Rollout {
        let mut named = rollout.clone();
        (named.metadata.namespace, named.metadata.name) = (self.seats[index].namespace.into(), index.to_string());
        named
    }

    fn show(&mut self, index: usize) {
        let mut is_news = false;
        if let Some((rollout, asks)) = self.seats[index].world.controller.asked.take() {
            is_news |= self.keeper.hear(&self.named(index, &rollout), asks, self.now);
        }
        let cached = self.seats[index].world.controller.cache.rollout().clone();
        if !Arc::ptr_eq(&cached, &std::mem::replace(&mut self.seats[index].seen, cached.clone())) {
            is_news |= self.keeper.see(&self.named(index, &cached), self.now);
        }
        self.decide_at = self.decide_at.or(is_news.then(|| self.now + BATCH));
    }

    fn decide(&mut self) {
        self.decide_at = None;
        for id in self.keeper.decide(self.now) {
            let world = &mut self.seats[id.name.parse::<usize>().unwrap()].world;
            world.now = self.now;
            world.wake_controller();
        }
        if !self.keeper.unstored_brakes().is_empty() {
            self.orders.brakes.extend(self.keeper.unstored_brakes().clone());
            self.review();
        }
    }

    pub fn resume(&mut self) {
        self.orders.brakes.values_mut().for_each(|brake| _ = brake.resumed_at.get_or_insert(self.now));
        self.review();
    }

    /// They are one process, so all of them lose their memory, and the gates theirs.
    pub fn crash(&mut self) {
        for Seat { world, .. } in self.seats.iter_mut().filter(|seat| seat.world.controller.is_up) {
            world.now = self.now;
            world.crash();
        }
        for Seat { world, .. } in &mut self.seats {
            (world.controller.asked, world.controller.cache) = (None, world.cluster.clone());
        }
        self.keeper = Gatekeeper::default();
        self.review();
    }

    pub fn run_for(&mut self, wait: Duration) {
        let end = self.now + wait;
        self.run_until(end);
        self.now = end;
        self.seats.iter_mut().for_each(|seat| seat.world.now = end);
    }

    pub fn run_to_rest(&mut self) {
        self.run_until(Timestamp::MAX);
        self.run_for(Duration::ZERO);
    }

    fn run_until(&mut self, end: Timestamp) {
        for _ in 0..MAX_EVENTS_UNTIL_REST {
            let of_seats = self.seats.iter().enumerate().filter_map(|(at, it)| Some((it.world.next_time()?, Some(at))));
            let of_gates = self.decide_at.into_iter().chain(self.keeper.next_change()).map(|time| (time, None));
            let next = of_seats.chain(of_gates).min();
            // Once all windows are past, the gates only look again each day.
            let is_idle =
                end == Timestamp::MAX && next.is_some_and(|(time, _)| time > self.now + Duration::from_secs(3600));
            let Some((time, index)) = next.filter(|(time, _)| *time <= end && !is_idle && self.violation().is_none())
            else {
                return;
            };
            self.now = self.now.max(time);
            match index {
                Some(index) => self.step(index),
                None => self.decide(),
            }
        }
        self.seats[0].world.fail("G", "the fleet never comes to rest");
    }

    fn step(&mut self, index: usize) {
        let named = self.named(index, &self.seats[index].seen);
        let mut clearance = self.keeper.clearance(&named, self.now);
        (self.sabotage)(&mut clearance);
        let world = &mut self.seats[index].world;
        let (was_up, requests) = (world.controller.is_up, world.requests.len());
        (world.now, world.controller.clearance) = (self.now, clearance);
        world.step();
        let has_crashed = was_up && !world.controller.is_up;
        self.judge(index, requests);
        if has_crashed { self.crash() } else { self.show(index) }
    }

    pub fn push(&mut self, index: usize) {
        self.pushes += 1;
        self.seats[index].world.set_image(&format!("image-{}", self.pushes));
    }

    pub fn annotate(&mut self, index: usize, key: &str, value: &str) {
        self.seats[index].world.write(Kind::Rollout, "app", metadata(json!({"annotations": {key: value}})));
    }

    pub fn violation(&self) -> Option<&String> {
        self.seats.iter().find_map(|seat| seat.world.violation.as_ref())
    }

    pub fn report(&self) -> String {
        let seats = self.seats.iter().enumerate();
        let seats = seats
            .map(|(index, it)| format!("\n\n{index} in {} and {:?}: {}", it.namespace, it.group, it.world.report()));
        format!("{}{}", self.releases, seats.collect::<String>())
    }
}

fn metadata(mut metadata: Value) -> Verb {
    metadata["name"] = "app".into();
    Verb::Patch(json!({"metadata": metadata}))
}

/// Draws a fleet and its gates from a seed, and plays a story on it.
pub fn play(seed: u64, sabotage: fn(&mut Option<Clearance>), keep_log: bool) -> Fleet {
    let mut rng = Rng::with_seed(seed);
    let member = |rng: &mut Rng| {
        let story = Story {
            has_slow_writes: false,
            has_bad_images: false,
            router_observes: true,
            ..Story::random(rng.u64(..))
        };
        (story, pick(rng, &["a", "a", "b"]), pick(rng, &[None, Some("g"), Some("g"), Some("h")]))
    };
    let mut fleet = Fleet::new((0..rng.usize(2..6)).map(|_| member(&mut rng)).collect(), seed, keep_log);
    let from = fleet.now + Duration::from_secs(rng.u64(..20));
    let window = json!({"name": "w", "from": from, "until": from + Duration::from_secs(rng.u64(5..90))});
    let halt_after = rng.bool().then(|| json!({"failures": 2, "within": "1m"}));
    let per = pick(&mut rng, &["cluster", "namespace"]);
    let limit = json!({"name": "l", "maxActive": rng.u8(1..4), "per": per, "haltAfter": halt_after});
    let pods = json!({"name": "pods", "maxSurgePods": rng.u8(1..12)});
    let limits: Vec<_> = [limit, pods].into_iter().filter(|_| rng.u8(..3) > 0).collect();
    fleet.sabotage = sabotage;
    fleet.configure(json!({"limits": limits, "windows": Vec::from_iter(rng.bool().then_some(window)), "groupWait": 3}));

    let is_stormy = rng.u8(..4) > 0;
    for index in 0..fleet.seats.len() {
        fleet.seats[index].world.is_stormy = is_stormy;
        fleet.push(index);
        fleet.run_for(Duration::from_millis(rng.u64(..1000)));
    }
    for _ in 0..rng.usize(4..24) {
        let longest = pick(&mut rng, &[100, 1500, 8000]);
        fleet.run_for(Duration::from_millis(rng.u64(..longest)));
        fleet.act_at_random(&mut rng);
    }
    fleet.seats.iter_mut().for_each(|seat| seat.world.is_stormy = false);
    fleet.see_it_through();
    fleet
}

impl Fleet {
    fn act_at_random(&mut self, rng: &mut Rng) {
        let index = rng.usize(..self.seats.len());
        let Seat { world, watch, .. } = &mut self.seats[index];
        let rollout = world.cluster.rollout().clone();
        match rng.u8(..20) {
            0..=2 => self.push(index),
            3..=9 => world.patch_status(json!({"pauseConditions": null})),
            10 | 11 => world.patch_status(json!({"abort": !rollout.status.abort})),
            12 => {
                watch.was_resized = true;
                world.patch_spec(json!({"replicas": rng.i32(1..9)}));
                world.referee.resized(world.cluster.rollout());
            }
            13 => world.patch_spec(json!({"paused": !rollout.spec.paused})),
            14 if !rollout.status.is_fully_promoted() => {
                watch.was_let_through = true;
                world.patch_status(json!({"promoteFull": true}));
            }
            15 => {
                watch.was_let_through = true;
                world.set_image("v1");
            }
            16 if world.is_stormy => world.break_pods(),
            17 if world.is_stormy && world.story.style.is_routed() => world.begin_outage(),
            18 => self.crash(),
            19 => self.annotate(index, names::PRIORITY_ANNOTATION, &rng.i8(..).to_string()),
            _ => {}
        }
    }

    /// Resumes, retries and promotes until every update has ended.
    fn see_it_through(&mut self) {
        for _ in 0..60 {
            self.run_to_rest();
            self.resume();
            self.run_to_rest();
            let mut has_acted = false;
            for Seat { world, .. } in &mut self.seats {
                let rollout = world.cluster.rollout().clone();
                match &rollout.status {
                    status if status.abort => world.patch_status(json!({"abort": false})),
                    _ if rollout.spec.paused => world.patch_spec(json!({"paused": false})),
                    status if status.phase == Some(Phase::Paused) => {
                        world.patch_status(json!({"pauseConditions": null}))
                    }
                    _ => continue,
                }
                has_acted = true;
            }
            if !has_acted || self.violation().is_some() {
                break;
            }
        }
        for index in 0..self.seats.len() {
            let is_first = self.violation().is_none();
            let world = &mut self.seats[index].world;
            let status = world.cluster.rollout().status.clone();
            match status.phase {
                _ if !is_first => {}
                Some(Phase::Healthy) => world.judge_end(&status.current_pod_hash),
                _ => world.fail("M", format!("the update does not end: {}", status.message)),
            }
        }
    }
}
