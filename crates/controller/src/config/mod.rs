//! The config file and the flags that override it, resolved into one [`Settings`].

mod document;
mod duration;
mod reload;
#[cfg(test)]
mod tests;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rollweir_budget::{ConfigError as KeyError, Rate};
use rollweir_plugin_host::{PluginConfig, ProcessConfig, is_installed};
use serde::{Deserialize, Serialize};

pub use self::duration::parse_duration;
pub use self::reload::follow;
use crate::flags::{ConfigFlags, Flags};

/// As much as a ConfigMap holds.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "keys such as `budget` and `plugins`")]
pub struct Settings {
    pub budget: Rate,
    pub process: ProcessConfig,
    pub traffic: TrafficSettings,
    pub analysis: AnalysisSettings,
    pub plugins: Vec<PluginConfig>,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "the key `defaultTTL`")]
pub struct AnalysisSettings {
    /// How long a finished AnalysisRun that has no owner and no `ttlStrategy` is kept.
    #[serde(rename = "defaultTTL", with = "duration::optional", skip_serializing_if = "Option::is_none")]
    pub default_ttl: Option<Duration>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Rate::default(),
            process: ProcessConfig::default(),
            traffic: TrafficSettings::default(),
            analysis: AnalysisSettings::default(),
            plugins: PluginConfig::bundled(),
        }
    }
}

impl Default for TrafficSettings {
    fn default() -> Self {
        Self { settle: Duration::from_secs(1), drain: Duration::from_secs(5) }
    }
}

/// Why settings were refused, and the file that they came from.
#[derive(Debug, thiserror::Error)]
pub struct ConfigError {
    file: Option<PathBuf>,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is larger than 1 MiB; is it the right file?")]
    TooLarge,
    #[error("has become empty; write {{}} in it if the defaults are meant")]
    Emptied,
    #[error("is not UTF-8 text; save it as UTF-8")]
    NotText,
    #[error("is not valid YAML: {0}")]
    Syntax(String),
    #[error("holds {0} YAML documents; merge them into one")]
    ManyDocuments(usize),
    #[error(transparent)]
    Key(#[from] KeyError),
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{}: {}", file.display(), self.fault),
            None => self.fault.fmt(f),
        }
    }
}

/// Where the settings come from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    flags: ConfigFlags,
    without_plugins: bool,
    /// What renewing the Lease takes of the budget.
    lease_qps: f64,
}

impl Source {
    pub fn new(flags: &Flags) -> Self {
        let lease_qps = if flags.election.enabled { flags.election.retry_period.as_secs_f64().recip() } else { 0. };
        Self { flags: flags.config.clone(), without_plugins: flags.analysis_only(), lease_qps }
    }

    pub fn load(&self) -> Result<Settings, ConfigError> {
        self.resolve(self.read())
    }

    /// A file that turns empty is more likely a failed write than a wish to drop every limit in it.
    fn resolve_change(&self, contents: io::Result<Vec<u8>>) -> Result<Settings, ConfigError> {
        match contents {
            Ok(bytes) if bytes.trim_ascii().is_empty() => {
                Err(ConfigError { file: self.flags.file.clone(), fault: Fault::Emptied })
            }
            contents => self.resolve(contents),
        }
    }

    /// No file reads as an empty one.
    fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Some(file) = &self.flags.file {
            File::open(file)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    fn resolve(&self, contents: io::Result<Vec<u8>>) -> Result<Settings, ConfigError> {
        let settings = contents.map_err(Fault::from).and_then(|bytes| self.settings_from(&bytes));
        settings.map_err(|fault| ConfigError { file: self.flags.file.clone(), fault })
    }

    fn settings_from(&self, bytes: &[u8]) -> Result<Settings, Fault> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Fault::TooLarge);
        }
        let mut settings = document::parse(str::from_utf8(bytes).map_err(|_| Fault::NotText)?)?;
        settings.budget.qps = self.flags.qps.unwrap_or(settings.budget.qps);
        settings.budget.burst = self.flags.burst.unwrap_or(settings.budget.burst);
        if self.without_plugins {
            settings.plugins.clear();
        }
        rollweir_plugin_host::validate(settings.budget, &settings.plugins).map_err(|error| self.blame_flag(error))?;
        Ok(settings)
    }

    fn warn_if_starved(&self, budget: Rate) {
        if budget.qps <= self.lease_qps {
            tracing::warn!(
                "renewing the Lease takes {} requests a second, which leaves nothing of budget.qps; raise it, or \
                 lengthen --leader-election-retry-period",
                self.lease_qps
            );
        }
    }

    fn blame_flag(&self, error: KeyError) -> KeyError {
        let flag = match error.key.as_str() {
            "budget.qps" if self.flags.qps.is_some() => "--qps",
            "budget.burst" if self.flags.burst.is_some() => "--burst",
            _ => return error,
        };
        KeyError { key: format!("{} (set by {flag})", error.key), ..error }
    }
}

/// `rollweir config check`: the settings that `file` gives, defaults filled in, as YAML. It logs its warnings.
pub fn check(file: &Path) -> anyhow::Result<String> {
    let flags = ConfigFlags { file: Some(file.to_owned()), ..ConfigFlags::default() };
    let settings = Source { flags, ..Source::default() }.load()?;
    for (index, plugin) in settings.plugins.iter().enumerate() {
        // Only a warning, since a file is often checked outside the image that it is meant for.
        if let Some(program) = plugin.command.iter().flatten().next().filter(|program| !is_installed(program)) {
            tracing::warn!(
                "plugins[{index}].command: cannot find {program} beside rollweir or on PATH; where it is missing, the \
                 Rollouts that use {} are held",
                plugin.name
            );
        }
    }
    Ok(serde_saphyr::to_string(&settings)?.trim_end().to_owned())
}
