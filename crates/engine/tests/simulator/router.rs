//! A traffic plugin with one route, and the data plane behind it.

use std::sync::Arc;

use rollweir_api::Rollout;
use rollweir_engine::traffic::{Answer, Observed, RouteCall, Traffic, Verdict};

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
    /// Whether it refuses header and mirror rules.
    pub lacks_rules: bool,
    /// A second router of the same Rollout, which is down.
    pub dead_neighbour: Option<&'static str>,
    sequence: u64,
}

pub fn rule_names(traffic: &Traffic) -> Vec<String> {
    let header = traffic.header_rules.iter().map(|rule| rule.name.clone());
    let mut names: Vec<_> = header.chain(traffic.mirror_rules.iter().map(|rule| rule.name.clone())).collect();
    names.sort();
    names
}

impl World {
    pub fn call_router(&mut self, call: RouteCall, basis: Arc<Rollout>) {
        if self.router.dead_neighbour == Some(&call.router) {
            return self.controller.memory.answered(&call, Verdict::Unavailable("crashed".into()).into(), self.now);
        }
        self.router.sequence += 1;
        let (sequence, life) = (self.router.sequence, self.controller.life);
        let longest = if self.goes_wrong(5) { MAX_CALL_MILLIS } else { 10 };
        // A later call, or the controller's death, cancels this one.
        let is_live = move |world: &World| world.router.sequence == sequence && world.controller.life == life;
        self.within(1..longest, move |world| {
            if !is_live(world) || world.router.is_frozen {
                return;
            }
            let answer = world.serve(&call, &basis);
            world.within(1..longest / 5 + 1, move |world| {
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
        if self.router.lacks_rules && call.traffic.has_rules() {
            return Verdict::Invalid { field: String::new(), reason: "no rules".into() }.into();
        }
        let (held, wanted) = (self.router.written.clone(), self.as_written(&call.traffic));
        let changed = held != wanted;
        if changed && !call.dry_run {
            self.write_route(wanted, basis);
        }
        if self.goes_wrong(15) {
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

    fn write_route(&mut self, route: Traffic, basis: &Rollout) {
        let Traffic { stable, canary, .. } = &route;
        let (first, second) = (&stable.pod_template_hash, &canary.pod_template_hash);
        self.note(|| format!("ROUTE {first} {} / {second} {} {:?}", stable.weight, canary.weight, rule_names(&route)));
        self.requests.push("patch the route".into());
        let before = self.observe();
        self.router.written = route;
        if self.story.router_verifies {
            let longest = if self.goes_wrong(3) { 8000 } else { 200 };
            self.within(10..longest, Self::acknowledge);
        } else {
            self.router.live = self.router.written.clone();
        }
        self.judge_traffic(&before, basis);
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
        let verdicts = [Verdict::Blocked("no route".into()), Verdict::Unavailable("crashed".into()), Verdict::TimedOut];
        let verdict = pick(&mut self.rng, &verdicts);
        self.note(|| format!("the router answers {verdict:?}"));
        self.router.outage = Some(verdict);
        self.notify();
        self.within(500..20_000, Self::end_outage);
    }

    pub fn end_outage(&mut self) {
        self.note(|| "the router is back".into());
        self.router.outage = None;
        self.notify();
    }

    pub fn notify(&mut self) {
        self.controller.memory.route_changed("fake");
        self.wake_controller();
    }
}
