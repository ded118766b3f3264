//! What the engine asks of a traffic router, and what it hears back. It mirrors `traffic.proto`.

use std::time::Duration;

use rollweir_api::RouterStatus;

/// The router that is asked whether AWS has a blue-green Rollout's new pods, and the config that asks it.
pub const TARGET_CHECK: (&str, &str) = ("alb", r#"{"blueGreen":true}"#);

/// All that one Rollout wants of one router.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RouteCall {
    /// `istio`, a key of `trafficRouting.plugins`, or any other key of `trafficRouting`.
    pub router: String,
    /// This router's part of `trafficRouting`, in JSON.
    pub config: String,
    pub traffic: Traffic,
    /// Asks only whether the routes are valid, and what they hold.
    pub dry_run: bool,
}

impl RouteCall {
    pub fn target_check(service: &str, hash: &str) -> Self {
        let stable = Backend { service: service.into(), pod_template_hash: hash.into(), weight: 100, port: 0 };
        let (router, config) = TARGET_CHECK;
        let traffic = Traffic { stable, total_weight: 100, ..Traffic::default() };
        Self { router: router.into(), config: config.into(), traffic, dry_run: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub stable: Backend,
    pub canary: Backend,
    pub additional: Vec<Backend>,
    pub total_weight: u32,
    pub managed_routes: Vec<String>,
    pub header_rules: Vec<HeaderRule>,
    pub mirror_rules: Vec<MirrorRule>,
    pub retired_services: Vec<String>,
}

impl Traffic {
    /// Whether a header or mirror rule leads to the canary.
    pub fn has_rules(&self) -> bool {
        !self.header_rules.is_empty() || !self.mirror_rules.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backend {
    /// Empty when the Rollout names none.
    pub service: String,
    /// Empty means: leave the hash as it is.
    pub pod_template_hash: String,
    pub weight: u32,
    /// Set on additional backends only.
    pub port: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderRule {
    pub name: String,
    pub matches: Vec<HeaderMatch>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MirrorRule {
    pub name: String,
    pub matches: Vec<RequestMatch>,
    pub percentage: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestMatch {
    pub method: Option<StringMatch>,
    pub path: Option<StringMatch>,
    pub headers: Vec<HeaderMatch>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderMatch {
    pub name: String,
    pub value: StringMatch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StringMatch {
    Exact(String),
    Prefix(String),
    Regex(String),
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub verdict: Verdict,
    pub budget_wait: Duration,
    /// Whether the call wrote anything, or in a dry run would have.
    pub changed: bool,
    pub observed: Option<Observed>,
    pub status: Option<Box<RouterStatus>>,
}

impl From<Verdict> for Answer {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, budget_wait: Duration::ZERO, changed: false, observed: None, status: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Applied {
        verified: bool,
    },
    Pending(String),
    Blocked(String),
    /// `field` is a path within the router's config, and may be empty. A router that no plugin serves is invalid too.
    Invalid {
        field: String,
        reason: String,
    },
    /// The plugin is configured and cannot be called: missing, dead, or of the wrong version. The text names it.
    Unavailable(String),
    /// No answer came in time. The routes may or may not have been written.
    TimedOut,
}

/// What the routes held before a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    pub stable_weight: u32,
    pub canary_weight: u32,
    /// Empty when a Service selects the pods.
    pub stable_hash: String,
    pub canary_hash: String,
    pub managed_rules: Vec<String>,
}
