//! What a Rollout's routes may hold, given the calls that were made and the answers that came.

use jiff::Timestamp;

use super::Link;
use crate::traffic::{RouteCall, Traffic};

#[derive(Clone, Debug, Default)]
pub struct Routes {
    links: Vec<Link>,
    /// The last state that every router confirmed, then each one sent since. Empty until the routes have been read.
    possible: Vec<Traffic>,
    /// Whether any state has been confirmed yet.
    known: bool,
}

impl Routes {
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn link(&self, router: &str) -> Option<&Link> {
        self.links.iter().find(|link| link.router() == router)
    }

    pub fn on_link(&mut self, router: &str, change: impl FnOnce(&mut Link)) {
        if let Some(link) = self.links.iter_mut().find(|link| link.router() == router) {
            change(link);
        }
    }

    pub fn called(&mut self, call: &RouteCall) {
        match self.links.iter_mut().find(|link| link.router() == call.router) {
            Some(link) => link.called(call),
            None => {
                self.links.reserve_exact(1);
                self.links.push(Link::new(call.clone()));
            }
        }
        if !call.dry_run {
            self.suppose(call.traffic.clone());
        }
    }

    pub fn released(&mut self, router: &str, succeeded: bool, now: Timestamp) {
        if !self.link(router).is_some_and(Link::is_releasing) {
            return;
        }
        if succeeded {
            self.links.retain(|link| link.router() != router);
        } else {
            self.on_link(router, |link| link.failed(now));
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
    pub fn confirm(&mut self, routers: &[&str]) -> bool {
        let all = |test: &dyn Fn(&Link) -> bool| routers.iter().all(|router| self.link(router).is_some_and(test));
        let is_applied = self.possible.last().is_some_and(|sent| all(&|link| link.holds(sent)));
        let held = match self.possible.len() {
            count if is_applied => Some(count - 1),
            1 => None,
            _ => self.possible.iter().rposition(|state| all(&|link| link.has_found(state))),
        };
        if let Some(held) = held {
            self.possible.swap(0, held);
            self.possible.truncate(1);
            self.possible.shrink_to_fit();
            self.known = true;
        }
        is_applied
    }

    /// While nothing is safe to write, only dry runs can end the doubt. They try each possibility, the newest first.
    pub fn next_probe(&self) -> Option<&Traffic> {
        let unrefuted = self.links.iter().filter_map(Link::probed).filter_map(|(probed, is_refuted)| {
            let index = self.possible.iter().rposition(|state| state == probed)?;
            Some(index.saturating_sub(is_refuted.into()))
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

    pub fn forget_traffic(&mut self) {
        (self.possible, self.known) = (Vec::new(), false);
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
