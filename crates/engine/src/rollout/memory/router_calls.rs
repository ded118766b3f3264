//! The conversation with one router.

use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::RouterStatus;

use crate::rollout::waits::Cause;
use crate::time::{after, back_off};
use crate::traffic::{Answer, Observed, RouteCall, Traffic, Verdict};

const RETRY_LIMIT: Duration = Duration::from_secs(30);
/// A call that waited this long for budget was held up by it.
const LONG_BUDGET_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct RouterCalls {
    /// The last call made.
    call: RouteCall,
    open: bool,
    is_stale: bool,
    /// How the last call with this config ended.
    answer: Option<Answer>,
    /// What the plugin itself last said of this config; a timeout or a dead plugin says nothing.
    finding: Option<Verdict>,
    failures: u32,
    retry_at: Option<Timestamp>,
    pub note: Option<String>,
}

impl RouterCalls {
    pub fn new(call: RouteCall) -> Self {
        Self { call, open: true, is_stale: false, answer: None, finding: None, failures: 0, retry_at: None, note: None }
    }

    pub fn router(&self) -> &str {
        &self.call.router
    }

    pub fn called(&mut self, call: &RouteCall) {
        let earlier = std::mem::replace(self, Self::new(call.clone()));
        if earlier.call.config == call.config {
            (self.answer, self.finding, self.failures) = (earlier.answer, earlier.finding, earlier.failures);
        }
    }

    pub fn answered(&mut self, call: &RouteCall, mut answer: Answer, now: Timestamp) {
        if !self.open || *call != self.call {
            return;
        }
        let starved = answer.verdict == Verdict::TimedOut && answer.budget_wait >= LONG_BUDGET_WAIT;
        match answer.verdict {
            Verdict::Applied { .. } => (self.failures, self.retry_at) = (0, None),
            _ if starved => self.retry_at = Some(now),
            _ => self.failed(now),
        }
        if matches!(answer.verdict, Verdict::Unavailable(_) | Verdict::TimedOut) {
            // Silence takes back nothing that the plugin has told us.
            answer.observed = self.answer.take().and_then(|earlier| earlier.observed);
        } else {
            self.finding = Some(answer.verdict.clone());
        }
        self.open = false;
        self.answer = Some(answer);
    }

    pub fn releasing(&mut self) {
        // With no config, a router that is named again starts afresh.
        self.call.config.clear();
        (self.open, self.is_stale) = (true, false);
    }

    pub fn failed(&mut self, now: Timestamp) {
        self.open = false;
        self.failures = self.failures.saturating_add(1);
        self.retry_at = Some(after(now, back_off(self.failures, RETRY_LIMIT)));
    }

    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    pub fn is_fresh(&self) -> bool {
        !self.open && !self.is_stale
    }

    pub fn is_releasing(&self) -> bool {
        self.call.config.is_empty()
    }

    pub fn last_call_was(&self, call: &RouteCall) -> bool {
        self.call == *call
    }

    /// What the last call asked the routes to hold, unless it only looked.
    pub fn last_sent(&self) -> Option<&Traffic> {
        (!self.call.dry_run && !self.is_releasing()).then_some(&self.call.traffic)
    }

    /// When to repeat the last call.
    pub fn repeat_at(&self) -> Option<Timestamp> {
        if self.open { None } else { self.is_stale.then_some(Timestamp::MIN).or(self.retry_at) }
    }

    pub fn holds(&self, traffic: &Traffic) -> bool {
        self.is_fresh() && self.retry_at.is_none() && !self.call.dry_run && self.call.traffic == *traffic
    }

    /// Whether the last call, which may have been a dry run, found that the routes held this already.
    pub fn has_found(&self, traffic: &Traffic) -> bool {
        let is_unchanged = self.answer.as_ref().is_some_and(|answer| !answer.changed)
            && self.observed().is_none_or(|observed| observed.canary_weight == traffic.canary.weight);
        self.is_fresh() && self.retry_at.is_none() && self.call.traffic == *traffic && is_unchanged
    }

    /// The state that the last call asked about, if that was a dry run and still stands, and whether it was refuted.
    pub fn probed(&self) -> Option<(&Traffic, bool)> {
        let is_refuted = !self.open && self.answer.as_ref().is_some_and(|answer| answer.changed);
        (self.call.dry_run && !self.is_stale).then_some((&self.call.traffic, is_refuted))
    }

    pub fn finding(&self, config: &str) -> Option<&Verdict> {
        self.finding.as_ref().filter(|_| self.call.config == config)
    }

    pub fn observed(&self) -> Option<&Observed> {
        self.answer.as_ref()?.observed.as_ref()
    }

    pub fn status(&self) -> Option<&RouterStatus> {
        self.answer.as_ref()?.status.as_deref()
    }

    /// Why the routes are not as wanted.
    pub fn wait(&self) -> (Cause, String) {
        let router = self.router();
        if let Some(note) = self.note.clone().filter(|_| self.open) {
            return (Cause::Budget, note);
        }
        let was_starved = self.answer.as_ref().is_some_and(|answer| answer.budget_wait >= LONG_BUDGET_WAIT);
        match self.answer.as_ref().map(|answer| &answer.verdict) {
            Some(Verdict::Applied { .. } | Verdict::TimedOut) if was_starved => {
                (Cause::Budget, format!("plugin {router} is waiting for its API budget"))
            }
            None | Some(Verdict::Applied { .. }) => (Cause::Answer, format!("plugin {router} has not answered yet")),
            Some(Verdict::TimedOut) => (Cause::Router, format!("plugin {router} does not answer")),
            Some(Verdict::Unavailable(reason)) => (Cause::Router, reason.clone()),
            Some(Verdict::Pending(reason) | Verdict::Blocked(reason) | Verdict::Invalid { reason, .. }) => {
                (Cause::Router, format!("plugin {router}: {reason}"))
            }
        }
    }
}
