//! The keys of the config file, and their defaults.

use std::time::Duration;

use rollweir_budget::Rate;
use rollweir_plugin_host::{PluginConfig, ProcessConfig};
use rollweir_releases::Rules;
use serde::{Deserialize, Serialize};

use super::analysis::AnalysisSettings;
use rollweir_duration::text as duration;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "keys such as `budget` and `plugins`")]
pub struct Settings {
    pub budget: Rate,
    pub process: ProcessConfig,
    pub traffic: TrafficSettings,
    pub analysis: AnalysisSettings,
    pub notifications: NotificationSettings,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub releases: Option<Rules>,
    pub plugins: Vec<PluginConfig>,
    /// Whether `--aws-verify-target-group` is on, and a plugin is there to act on it.
    #[serde(skip)]
    pub verifies_targets: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "the keys `settle` and `drain`")]
pub struct TrafficSettings {
    /// The wait between moving a selector or subset and sending weight after it.
    #[serde(with = "duration")]
    pub settle: Duration,
    /// The wait between a route letting go of pods and their removal, where the Rollout sets no delay.
    #[serde(with = "duration")]
    pub drain: Duration,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "the keys `stuckAfter` and `tenantHosts`")]
pub struct NotificationSettings {
    /// The age at which a `Waiting` condition sets off `on-rollout-stuck`.
    #[serde(with = "duration")]
    pub stuck_after: Duration,
    /// The hosts that a namespace's own config may call. Without the list it may call any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant_hosts: Option<Vec<String>>,
}

impl Default for NotificationSettings {
    fn default() -> Self {
        Self { stuck_after: Duration::from_secs(600), tenant_hosts: None }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Rate::default(),
            process: ProcessConfig::default(),
            traffic: TrafficSettings::default(),
            analysis: AnalysisSettings::default(),
            notifications: NotificationSettings::default(),
            releases: None,
            plugins: PluginConfig::bundled(),
            verifies_targets: false,
        }
    }
}

impl Default for TrafficSettings {
    fn default() -> Self {
        Self { settle: Duration::from_secs(1), drain: Duration::from_secs(5) }
    }
}
