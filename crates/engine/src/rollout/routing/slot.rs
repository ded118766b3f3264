//! One of the two ways by which traffic reaches pods, as far as we can be sure of it.

use jiff::Timestamp;
use rollweir_api::Service;

use super::signed;
use crate::rollout::canary::ServicePair;
use crate::rollout::memory::Timers;
use crate::rollout::view::View;
use crate::traffic::{Backend, Traffic};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// The hash that the routers were last given.
    pub routed: &'a str,
    /// The hash that the Service and every route are known to select, and since when.
    pub pointer: Option<(&'a str, Timestamp)>,
    /// The range of weights that a route may hold.
    pub lowest: i32,
    pub highest: i32,
    /// The most traffic that may come this way: everything, until a router has confirmed otherwise.
    pub load: i32,
    pub idle_since: Option<Timestamp>,
}

impl<'a> Slot<'a> {
    pub fn read(
        view: &View<'a>,
        role: Role,
        pair: ServicePair,
        possible: &'a [Traffic],
        certainty: Certainty,
        timers: &mut Timers,
    ) -> Self {
        let name = if role == Role::Stable { pair.stable } else { pair.canary };
        let service = view.service(name);
        let total = view.spec.max_traffic_weight();
        let backends = || possible.iter().map(|traffic| role.backend(traffic));
        let weights = || backends().map(|backend| signed(backend.weight).min(total));

        let routed = backends().next_back().map_or("", |backend| &backend.pod_template_hash);
        let selects = name.is_empty() || service.is_some_and(|service| service.selected_hash().unwrap_or("") == routed);
        let agree = backends().all(|backend| backend.pod_template_hash == routed && backend.service == name);
        // A ping-pong Service keeps its timer when it changes roles.
        let identity = (name, name.is_empty().then_some(role));
        let pointer = (certainty != Certainty::None && selects && agree)
            .then(|| (routed, timers.since((identity, routed), view.now)));

        let load = if certainty == Certainty::Confirmed {
            possible.iter().map(|traffic| role.load(traffic)).max().unwrap_or(0)
        } else {
            total
        };
        let idle_since = (load == 0).then(|| timers.since((identity, "idle"), view.now));
        let (lowest, highest) = (weights().min().unwrap_or(0), weights().max().unwrap_or(0));
        Self { role, service, routed, pointer, lowest, highest, load, idle_since }
    }

    pub fn target(&self) -> Option<&'a str> {
        self.pointer.map(|(hash, _)| hash)
    }

    /// The hash that its Service selects, which is empty for all.
    pub fn selected(&self) -> Option<&'a str> {
        self.service.map(|service| service.selected_hash().unwrap_or(""))
    }
}
