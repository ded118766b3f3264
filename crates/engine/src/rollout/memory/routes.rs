//! What a Rollout's routes may hold, given the calls that were made and the answers that came.

use jiff::Timestamp;
use rollweir_api::Router;

use super::router_calls::RouterCalls;
use crate::traffic::{RouteCall, Traffic, Verdict};

#[derive(Clone, Debug, Default)]
pub struct Routes {
    routers: Vec<RouterCalls>,
    /// The last state that every router confirmed, then each one sent since. Empty until the routes have been read.
    possible: Vec<Traffic>,
    /// Whether any state has been confirmed yet.
    known: bool,
    /// Whether `possible` holds guesses for a router that has yet to look. They name no canary.
    pub is_guessed: bool,
}

impl Routes {
    pub fn routers(&self) -> &[RouterCalls] {
        &self.routers
    }

    pub fn router(&self, router: &str) -> Option<&RouterCalls> {
        self.routers.iter().find(|calls| calls.router() == router)
    }

    /// What a router has said of its present config.
    pub fn finding(&self, router: Router) -> Option<&Verdict> {
        self.router(router.name)?.finding(router.config.as_str())
    }

    pub fn on_router(&mut self, router: &str, change: impl FnOnce(&mut RouterCalls)) {
        if let Some(calls) = self.routers.iter_mut().find(|calls| calls.router() == router) {
            change(calls);
        }
    }

    pub fn called(&mut self, call: &RouteCall) {
        match self.routers.iter_mut().find(|calls| calls.router() == call.router) {
            Some(calls) => calls.called(call),
            None => {
                self.routers.reserve_exact(1);
                self.routers.push(RouterCalls::new(call.clone()));
            }
        }
        if !call.dry_run {
            self.suppose(call.traffic.clone());
        }
    }

    pub fn released(&mut self, router: &str, succeeded: bool, now: Timestamp) {
        if !self.router(router).is_some_and(RouterCalls::is_releasing) {
            return;
        }
        if succeeded {
            self.routers.retain(|calls| calls.router() != router);
        } else {
            self.on_router(router, |calls| calls.failed(now));
        }
    }

    pub fn suppose(&mut self, traffic: Traffic) {
        if self.possible.last() != Some(&traffic) {
            // The first stays, as it is what the status reports.
            let repeated = self.possible.iter().skip(1).position(|earlier| *earlier == traffic);
            if let Some(index) = repeated {
                self.possible.remove(index + 1);
            }
            self.possible.push(traffic);
        }
    }

    /// Narrows the possibilities to one that these routers all hold, and says whether they applied the last one sent.
    pub fn confirm(&mut self, names: &[&str]) -> bool {
        let all =
            |test: &dyn Fn(&RouterCalls) -> bool| names.iter().all(|router| self.router(router).is_some_and(test));
        let is_applied = self.possible.last().is_some_and(|sent| all(&|calls| calls.holds(sent)));
        let held = match self.possible.len() {
            count if is_applied => Some(count - 1),
            1 => None,
            _ => self.possible.iter().rposition(|state| all(&|calls| calls.has_found(state))),
        };
        if let Some(held) = held {
            self.possible.swap(0, held);
            self.possible.truncate(1);
            self.possible.shrink_to_fit();
            (self.known, self.is_guessed) = (true, false);
        }
        is_applied
    }

    /// While nothing is safe to write, only dry runs can end the doubt. They try each possibility, the newest first.
    pub fn next_probe(&self) -> Option<&Traffic> {
        // A first state that was sent again has been tried by then, and would start the round anew.
        let oldest = self.possible.split_first().is_some_and(|(first, later)| later.contains(first)).into();
        let unrefuted = self.routers.iter().filter_map(RouterCalls::probed).filter_map(|(probed, is_refuted)| {
            let index = self.possible.iter().rposition(|state| state == probed)?;
            Some(index.saturating_sub(is_refuted.into()).max(oldest))
        });
        unrefuted.min().map_or(self.possible.last(), |index| self.possible.get(index))
    }

    /// Follows a ping-pong promotion or an edit that trades the Services' roles, which moves no traffic.
    pub fn align(&mut self, stable_service: &str) {
        for traffic in &mut self.possible {
            if traffic.stable.service != stable_service && traffic.canary.service == stable_service {
                std::mem::swap(&mut traffic.stable, &mut traffic.canary);
            }
        }
    }

    /// Forgets the traffic, so that it can be learned again. Gives the states that calls may yet bring about.
    pub fn drop_guesses(&mut self) -> Vec<Traffic> {
        let mut states = std::mem::take(&mut self.possible);
        self.forget_traffic();
        states.retain(|state| !state.canary.pod_template_hash.is_empty());
        // A single one was read. If it has also been sent, it comes back here.
        if states.len() == 1 {
            states.clear();
        }
        states.extend(self.routers.iter().filter_map(RouterCalls::last_sent).cloned());
        states
    }

    pub fn forget_traffic(&mut self) {
        (self.possible, self.known, self.is_guessed) = (Vec::new(), false, false);
    }

    pub fn possible(&self) -> &[Traffic] {
        &self.possible
    }

    pub fn confirmed(&self) -> Option<&Traffic> {
        self.possible.first().filter(|_| self.known)
    }

    /// Whether this call only repeats what the routes were already known to hold.
    pub fn is_confirmed(&self, call: &RouteCall) -> bool {
        !call.dry_run && self.possible.len() == 1 && self.possible[0] == call.traffic
    }
}
