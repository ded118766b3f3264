//! One of the two ways by which traffic reaches pods, as far as we can be sure of it.

use jiff::Timestamp;
use rollweir_api::{CanaryStrategy, PingPongSide, RolloutSpec, Service};

use crate::rollout::arithmetic::signed;
use crate::rollout::decisions::Decisions;
use crate::rollout::observe::Observation;
use crate::rollout::steps::RouteRules;
use crate::rollout::waits::{Fact, Waits};
use crate::traffic::{Backend, Traffic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Stable,
    Canary,
}

impl Role {
    pub fn backend(self, traffic: &Traffic) -> &Backend {
        if self == Self::Stable { &traffic.stable } else { &traffic.canary }
    }

    /// The slot's weight, or 1 if only a header or mirror rule leads to it.
    pub fn load(self, traffic: &Traffic) -> i32 {
        signed(self.backend(traffic).weight).max((self == Self::Canary && traffic.has_rules()).into())
    }
}

/// How far the possible states of the routes can be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    None,
    /// For where the pointers lead, but not for a slot being idle.
    Read,
    Confirmed,
}

#[derive(Clone, Debug)]
pub struct Slot<'a> {
    pub role: Role,
    pub service: Option<&'a Service>,
    /// What a write that has had no answer may have made it select, or may yet.
    pub may_select: Vec<&'a str>,
    /// The hash that the routers were last given.
    pub routed: String,
    /// Since when the Service and every route are known to select that hash.
    pub points_since: Option<Timestamp>,
    /// The range of weights that a route may hold.
    pub lowest: i32,
    pub highest: i32,
    /// The most traffic that may come this way: everything, until a router has confirmed otherwise.
    pub load: i32,
    pub idle_since: Option<Timestamp>,
}

impl<'a> Slot<'a> {
    pub fn read(
        view: &Observation<'a>,
        role: Role,
        pair: ServicePair<'a>,
        possible: &[Traffic],
        certainty: Certainty,
        waits: &mut Waits,
    ) -> Self {
        let name = if role == Role::Stable { pair.stable } else { pair.canary };
        let service = view.service(name);
        let total = view.spec.max_traffic_weight();
        let backends = || possible.iter().map(|traffic| role.backend(traffic));
        let weights = || backends().map(|backend| signed(backend.weight).min(total));

        let routed = backends().next_back().map_or("", |backend| &backend.pod_template_hash);
        let selects = name.is_empty() || service.is_some_and(|service| service.selected_hash().unwrap_or("") == routed);
        let may_select: Vec<&str> = view.notes.unconfirmed.selections(name).collect();
        let selects = selects && may_select.iter().all(|hash| *hash == routed);
        let agree = backends().all(|backend| backend.pod_template_hash == routed && backend.service == name);
        // A ping-pong Service keeps its timer when it changes roles.
        let slot = if name.is_empty() { ["(stable)", "(canary)"][role as usize] } else { name };
        let is_known = certainty != Certainty::None && selects && agree;
        let points_since = is_known.then(|| waits.since(Fact::Points { slot, hash: routed }));

        let load = if certainty == Certainty::Confirmed {
            possible.iter().map(|traffic| role.load(traffic)).max().unwrap_or(0)
        } else {
            total
        };
        let idle_since = (load == 0).then(|| waits.since(Fact::Idle { slot }));
        let (lowest, highest) = (weights().min().unwrap_or(0), weights().max().unwrap_or(0));
        Self { role, service, may_select, routed: routed.to_owned(), points_since, lowest, highest, load, idle_since }
    }

    pub fn target(&self) -> Option<&str> {
        self.points_since.map(|_| self.routed.as_str())
    }

    /// The hash that its Service selects, which is empty for all.
    pub fn selected(&self) -> Option<&'a str> {
        self.service.map(|service| service.selected_hash().unwrap_or(""))
    }
}

/// The names of a stable and a canary Service. Either may be empty.
#[derive(Clone, Copy, Debug)]
pub struct ServicePair<'a> {
    pub stable: &'a str,
    pub canary: &'a str,
    /// Whether the two trade roles on promotion, so that the idle one keeps its selector.
    pub is_ping_pong: bool,
}

impl<'a> ServicePair<'a> {
    pub fn fixed(strategy: &'a CanaryStrategy) -> Self {
        Self { stable: &strategy.stable_service, canary: &strategy.canary_service, is_ping_pong: false }
    }

    pub fn ping_pong(strategy: &'a CanaryStrategy, decisions: &Decisions) -> Option<Self> {
        let pair = strategy.ping_pong.as_ref()?;
        let (ping, pong) = (pair.ping_service.as_str(), pair.pong_service.as_str());
        let ping_is_stable = decisions.stable_side == Some(PingPongSide::Ping) || decisions.stable_hash.is_empty();
        let (stable, canary) = if ping_is_stable { (ping, pong) } else { (pong, ping) };
        Some(Self { stable, canary, is_ping_pong: true })
    }

    /// The pair that routes point at.
    pub fn routed(strategy: &'a CanaryStrategy, decisions: &Decisions) -> Self {
        Self::ping_pong(strategy, decisions).unwrap_or(Self::fixed(strategy))
    }

    /// Routes through this pair, with these rules, and as yet no hashes or weights.
    pub fn traffic(self, spec: &RolloutSpec, rules: RouteRules) -> Traffic {
        let managed_routes = spec.traffic_routing().into_iter().flat_map(|routing| &routing.managed_routes);
        Traffic {
            stable: Backend { service: self.stable.to_owned(), ..Backend::default() },
            canary: Backend { service: self.canary.to_owned(), ..Backend::default() },
            total_weight: spec.max_traffic_weight().unsigned_abs(),
            managed_routes: managed_routes.map(|route| route.name.clone()).collect(),
            header_rules: rules.header,
            mirror_rules: rules.mirror,
            ..Traffic::default()
        }
    }
}

/// The stable slot gets what the canary and the Experiment leave.
pub fn set_canary_weight(traffic: &mut Traffic, weight: u32) {
    let left = traffic.total_weight.saturating_sub(weight);
    traffic.canary.weight = weight;
    traffic.stable.weight = traffic.additional.iter().fold(left, |left, backend| left.saturating_sub(backend.weight));
}
