//! The JSON of the admin port's `GET /v1/budget`, on where the API budget goes, and of `GET /v1/notifications`.
//!
//! Readers ignore fields they do not know, and every field has a default, so the reply can grow.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The route on the admin port.
pub const BUDGET_PATH: &str = "/v1/budget";

/// The latest [`Delivery`] of notifications, oldest first.
pub const DELIVERIES_PATH: &str = "/v1/notifications";

/// The admin port, unless `--metricsPort` says otherwise.
pub const DEFAULT_PORT: u16 = 8090;

/// What a plugin is limited by, in place of a config key, when that is a rate limiter inside it.
pub const OWN_LIMITER: &str = "its own limiter";

/// The name under which the controller appears among the processes.
pub const CONTROLLER: &str = "controller";

/// The Lease that the leader holds. With an instance id, `-<id>` is appended.
pub const LEASE_NAME: &str = "argo-rollouts-controller-lock";

/// The Lease annotation in which the leader records its admin port. Its pod's name is the Lease's
/// `holderIdentity` up to the first `_`.
pub const ADMIN_PORT_ANNOTATION: &str = "rollweir.io/admin-port";

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BudgetReport {
    /// False on a standby, which grants nothing.
    pub leader: bool,
    /// Seconds since the controller started. Totals divided by the difference between two reports give rates.
    pub uptime_seconds: f64,
    /// The configured rate of the whole pod.
    pub qps: f64,
    pub burst: u32,
    /// The rate in force, which is below `qps` while backing off after 429s.
    pub effective_qps: f64,
    /// The 429s received so far, by all processes.
    pub throttled: u64,
    /// Why the config file is refused, while an older one stays in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_refused: Option<String>,
    /// The controller first, then each configured plugin.
    pub processes: Vec<ProcessReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProcessReport {
    /// [`CONTROLLER`], or the plugin's name in the config.
    pub name: String,
    /// Absent for the controller.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<PluginReport>,
    /// Absent while a plugin has no session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant: Option<GrantReport>,
    /// A reserved plugin counts its own requests, and need not tell. If it does not, `used_qps` and `lanes` say nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub usage_unreported: bool,
    /// Requests per second over the last few seconds.
    pub used_qps: f64,
    /// The config key whose limit requests are waiting on now, such as `budget.qps` or
    /// `plugins[istio].budget.maxQps`. Absent when nothing waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limited_by: Option<String>,
    /// Most urgent first.
    pub lanes: Vec<LaneReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GrantReport {
    /// `pooled` or `reserved`.
    pub mode: String,
    /// A ceiling when pooled; carved out of the total when reserved.
    pub qps: f64,
    pub burst: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LaneReport {
    /// `lease`, `recovery`, `progress`, `bulk` or `housekeeping`.
    pub lane: String,
    /// Requests started so far.
    pub requests: u64,
    /// The time that those requests waited for budget, added up.
    pub waited_seconds: f64,
    /// Requests waiting now.
    pub waiting: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PluginReport {
    /// `ready`, or one word for why not, such as `starting`.
    pub state: String,
    /// What is wrong, when the plugin is not ready.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    pub restarts: u64,
}

/// It names no recipient, as the admin port takes no credentials.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Delivery {
    pub namespace: String,
    /// That of the Rollout.
    pub name: String,
    pub at: Timestamp,
    pub trigger: String,
    pub service: String,
    pub arrived: bool,
}

impl PluginReport {
    pub fn is_ready(&self) -> bool {
        self.state == "ready"
    }
}

impl ProcessReport {
    /// Requests started so far, in all lanes.
    pub fn requests(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.requests).sum()
    }

    /// Requests waiting now, in all lanes.
    pub fn waiting(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.waiting).sum()
    }

    /// The time that requests have waited for budget, in all lanes.
    pub fn waited_seconds(&self) -> f64 {
        self.lanes.iter().map(|lane| lane.waited_seconds).sum()
    }
}
