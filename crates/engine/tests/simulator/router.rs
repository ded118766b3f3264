//! Traffic plugins with one route each, and the data planes behind them.

use std::sync::Arc;

use jiff::Timestamp;
use rollweir_api::Rollout;
use rollweir_engine::traffic::{Answer, Observed, RouteCall, TARGET_CHECK, Traffic, Verdict};

use crate::story::{Style, pick};
use crate::world::World;

pub const MAX_CALL_MILLIS: u64 = 2500;

#[derive(Default)]
pub struct Router {
    /// What the route holds, and what the data plane has taken in.
    pub written: Traffic,
    pub live: Traffic,
    /// How every call ends during an outage.
    pub outage: Option<Verdict>,
    /// Whether the data plane has stopped taking anything in.
    pub is_deaf: bool,
    /// Whether calls stay open for ever.
    pub is_frozen: bool,
    /// Whether calls do their work and then time out.
    pub loses_answers: bool,
    /// Whether it refuses header and mirror rules.
    pub lacks_rules: bool,
    /// A second router of the same Rollout, which is down.
    pub dead_neighbour: Option<&'static str>,
    /// When each of the two backends last came to lead to other pods.
    pub moved: [Option<Timestamp>; 2],
    /// Whether a crash has left the controller nothing but the status to tell what the route holds.
    pub may_get_stale_weight: bool,
    /// Which of two ping-pong Services the last call named as the stable one.
    pub pong_is_stable: bool,
    pub is_second: bool,
    sequence: u64,
}

impl Router {
    pub fn second() -> Self {
        Self { is_second: true, ..Self::default() }
    }
}

pub fn rule_names(traffic: &Traffic) -> Vec<String> {
    let header = traffic.header_rules.iter().map(|rule| rule.name.clone());
    let mut names: Vec<_> = header.chain(traffic.mirror_rules.iter().map(|rule| rule.name.clone())).collect();
    names.sort();
    names
}

impl World {
    /// Does something with the first or the second router standing in `self.router`.
    pub fn on_router(&mut self, is_second: bool, act: impl FnOnce(&mut Self)) {
        let swaps = self.router.is_second != is_second;
        let swap = |world: &mut Self| {
            if swaps {
                std::mem::swap(&mut world.router, &mut world.neighbour)
            }
        };
        swap(self);
        act(self);
        swap(self);
    }

    /// The same for each router that the Rollout names.
    pub fn on_each_router(&mut self, mut act: impl FnMut(&mut Self)) {
        self.on_router(false, &mut act);
        if self.story.has_second_router {
            self.on_router(true, act);
        }
    }

    /// Like `within`, for an event of the router that is in `self.router` now.
    fn router_within(&mut self, millis: std::ops::Range<u64>, event: impl FnOnce(&mut Self) + 'static) {
        let is_second = self.router.is_second;
        self.within(millis, move |world| world.on_router(is_second, event));
    }

    pub fn release_router(&mut self, router: String) {
        let life = self.controller.life;
        self.within(1..500, move |world| {
            if world.controller.life == life {
                let succeeded = !world.goes_wrong(2);
                world.controller.memory.released(&router, succeeded, world.now);
                world.wake_controller();
            }
        });
    }

    pub fn call_router(&mut self, call: RouteCall, basis: Arc<Rollout>) {
        if self.router.dead_neighbour == Some(&call.router) {
            return self.controller.memory.answered(&call, Verdict::Unavailable("crashed".into()).into(), self.now);
        }
        self.on_router(call.router == "other", |world| world.begin_call(call, basis));
    }

    fn begin_call(&mut self, call: RouteCall, basis: Arc<Rollout>) {
        self.router.sequence += 1;
        let (sequence, life) = (self.router.sequence, self.controller.life);
        let longest = if self.goes_wrong(5) { MAX_CALL_MILLIS } else { 10 };
        // A later call, or the controller's death, cancels this one.
        let is_live = move |world: &World| world.router.sequence == sequence && world.controller.life == life;
        self.router_within(1..longest, move |world| {
            if !is_live(world) || world.router.is_frozen {
                return;
            }
            let answer = world.serve(&call, &basis);
            world.router_within(1..longest / 5 + 1, move |world| {
                if is_live(world) {
                    world.controller.memory.answered(&call, answer, world.now);
                    world.wake_controller();
                }
            });
        });
    }

    fn serve(&mut self, call: &RouteCall, basis: &Rollout) -> Answer {
        if let Some(verdict) = self.router.outage.clone() {
            return verdict.into();
        }
        if call.config == TARGET_CHECK.1 {
            let lags = self.router.is_deaf || self.goes_wrong(3);
            return if lags { Verdict::Pending("not registered".into()) } else { Verdict::Applied { verified: true } }
                .into();
        }
        if self.router.lacks_rules && call.traffic.has_rules() {
            return Verdict::Invalid { field: String::new(), reason: "no rules".into() }.into();
        }
        let (held, wanted) = (self.router.written.clone(), self.as_written(&call.traffic));
        let changed = held != wanted;
        if changed && !call.dry_run {
            self.write_route(wanted, call.traffic.stable.service == "pong", basis);
        }
        if (self.router.loses_answers && !call.dry_run) || self.goes_wrong(15) {
            return Verdict::TimedOut.into();
        }
        let verified = self.story.router_verifies;
        let is_pending = verified && self.router.live != self.router.written;
        let verdict =
            if is_pending { Verdict::Pending("not acknowledged".into()) } else { Verdict::Applied { verified } };
        let is_flipped = held.stable.service != call.traffic.stable.service;
        let (stable, canary) = if is_flipped { (&held.canary, &held.stable) } else { (&held.stable, &held.canary) };
        let observed = Observed {
            stable_weight: stable.weight,
            canary_weight: canary.weight,
            stable_hash: stable.pod_template_hash.clone(),
            canary_hash: canary.pod_template_hash.clone(),
            managed_rules: rule_names(&held),
        };
        Answer { changed, observed: self.story.router_observes.then_some(observed), ..verdict.into() }
    }

    /// The route as it would be after this call. Its first backend is always the same Service.
    fn as_written(&self, traffic: &Traffic) -> Traffic {
        let mut route = Traffic { retired_services: Vec::new(), ..traffic.clone() };
        if route.stable.service == "pong" {
            std::mem::swap(&mut route.stable, &mut route.canary);
        }
        let held = &self.router.written;
        for (backend, held) in [(&mut route.stable, &held.stable), (&mut route.canary, &held.canary)] {
            if self.story.style != Style::Subsets || backend.pod_template_hash.is_empty() {
                backend.pod_template_hash.clone_from(&held.pod_template_hash);
            }
        }
        route
    }

    fn write_route(&mut self, route: Traffic, pong_is_stable: bool, basis: &Rollout) {
        let Traffic { stable, canary, .. } = &route;
        let which = if self.router.is_second { " 2" } else { "" };
        let (first, second) = (&stable.pod_template_hash, &canary.pod_template_hash);
        self.note(|| {
            format!("ROUTE{which} {first} {} / {second} {} {:?}", stable.weight, canary.weight, rule_names(&route))
        });
        self.requests.push("patch the route".into());
        let before = self.observe();
        (self.router.written, self.router.pong_is_stable) = (route, pong_is_stable);
        if self.story.router_verifies {
            let longest = if self.goes_wrong(3) { 8000 } else { 200 };
            self.router_within(10..longest, Self::acknowledge);
        } else {
            self.router.live = self.router.written.clone();
        }
        if !self.router.is_second || self.story.has_second_router {
            self.judge_traffic(&before, basis);
        }
        self.router.may_get_stale_weight = false;
    }

    fn acknowledge(&mut self) {
        if self.router.is_deaf {
            return;
        }
        self.observe();
        self.router.live = self.router.written.clone();
        self.notify();
    }

    pub fn begin_outage(&mut self) {
        let invalid = Verdict::Invalid { field: "route".into(), reason: "not found".into() };
        let verdicts =
            [invalid, Verdict::Blocked("no route".into()), Verdict::Unavailable("crashed".into()), Verdict::TimedOut];
        let verdict = pick(&mut self.rng, &verdicts);
        let is_second = self.story.has_second_router && self.rng.bool();
        self.on_router(is_second, |world| {
            world.note(|| format!("router {} answers {verdict:?}", 1 + u8::from(is_second)));
            world.router.outage = Some(verdict);
            world.notify();
            world.router_within(500..20_000, Self::end_outage);
        });
    }

    pub fn end_outage(&mut self) {
        self.note(|| "the router is back".into());
        self.router.outage = None;
        self.notify();
    }

    pub fn notify(&mut self) {
        self.controller.memory.route_changed(if self.router.is_second { "other" } else { "fake" });
        self.wake_controller();
    }
}
