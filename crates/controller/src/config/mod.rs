//! The config file and the flags that override it, resolved into one [`Settings`].

mod analysis;
mod document;
mod error;
mod reload;
mod settings;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use jiff::Timestamp;
use rollweir_budget::{ConfigError as KeyError, Rate};
use rollweir_engine::traffic::TARGET_CHECK;
use rollweir_plugin_host::{PluginConfig, is_installed};
use rollweir_releases::{Mistake, Rules};

pub use self::analysis::AnalysisSettings;
pub use self::error::ConfigError;
use self::error::Fault;
pub use self::reload::follow;
pub use self::settings::{Settings, TrafficSettings};
use crate::flags::{ConfigFlags, Flags};

/// As much as a ConfigMap holds.
const MAX_BYTES: u64 = 1 << 20;

/// Where the settings come from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    flags: ConfigFlags,
    without_routers: bool,
    verifies_targets: bool,
    /// What renewing the Lease takes of the budget.
    lease_qps: f64,
}

impl Source {
    pub fn new(flags: &Flags) -> Self {
        let lease_qps = if flags.election.enabled { flags.election.retry_period.as_secs_f64().recip() } else { 0. };
        Self {
            flags: flags.config.clone(),
            without_routers: flags.analysis_only(),
            verifies_targets: flags.routers.aws_verify_target_group,
            lease_qps,
        }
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
        if self.without_routers {
            // Only a metric can then wake one.
            settings.plugins.iter_mut().for_each(|plugin| plugin.on_demand = true);
        }
        rollweir_plugin_host::validate(settings.budget, &settings.plugins).map_err(|error| self.blame_flag(error))?;
        if let Some(Err(Mistake { key, problem, fix })) = settings.releases.as_ref().map(Rules::check) {
            return Err(KeyError { key, problem: problem.into(), fix: fix.into() }.into());
        }
        let (router, _) = TARGET_CHECK;
        let is_served = settings.plugins.iter().flat_map(PluginConfig::served).any(|served| served == router);
        settings.verifies_targets = self.verifies_targets && is_served;
        if self.verifies_targets && !is_served {
            tracing::warn!("--aws-verify-target-group has no effect: no plugin in the config serves {router}");
        }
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

/// `rollweir config check`: the settings that `file` gives, defaults filled in, as YAML, and in comments when
/// each window opens. It logs its warnings.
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
    let windows = settings.releases.iter().flat_map(|rules| &rules.windows);
    let outlooks: String = windows
        .map(|window| format!("\n# The window {} is {}.", window.name, window.outlook(Timestamp::now(), 5)))
        .collect();
    Ok(serde_saphyr::to_string(&settings)?.trim_end().to_owned() + &outlooks)
}
