//! The operator's limits, as the config file holds them, and what makes them valid.

use serde::{Deserialize, Serialize};

/// Slower rates are typing errors: this one is a request every 17 minutes.
pub(crate) const SLOWEST_QPS: f64 = 0.001;

/// Absorbs the rounding in sums such as 0.1 + 0.2.
const ROUNDING: f64 = 1e-9;

/// At most `burst + qps × t` requests in any `t` seconds.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rate {
    pub qps: f64,
    pub burst: u32,
}

impl Default for Rate {
    fn default() -> Self {
        Self { qps: 40.0, burst: 80 }
    }
}

impl Rate {
    /// The part of this total that no plugin can be promised.
    pub(crate) fn controller_minimum(self) -> Self {
        Self { qps: (self.qps / 2.0).min(1.0), burst: 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Each request takes a permit from the pool.
    Pooled,
    /// The grant is carved out of the pool while the session lasts.
    Reserved,
    /// As pooled, but the controller takes the permits, in a proxy through which the plugin's requests go.
    Metered,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pooled => "pooled",
            Self::Reserved => "reserved",
            Self::Metered => "metered",
        }
    }
}

/// One plugin's limits. What is left out is negotiated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PluginBudget {
    pub mode: Option<Mode>,
    pub min_qps: Option<f64>,
    pub max_qps: Option<f64>,
    pub burst: Option<u32>,
    pub weight: Option<f64>,
}

impl PluginBudget {
    fn is_reserved(&self) -> bool {
        self.mode == Some(Mode::Reserved)
    }

    /// The key that sets this plugin's promised rate, and that rate.
    fn promised_qps(&self) -> Option<(&'static str, f64)> {
        let reservation = self.max_qps.filter(|_| self.is_reserved()).map(|qps| ("maxQps", qps));
        reservation.or(self.min_qps.map(|qps| ("minQps", qps)))
    }

    /// The part of the total that the config sets aside for this plugin.
    pub(crate) fn promised(&self) -> Rate {
        let burst = if self.is_reserved() { self.burst.unwrap_or(1) } else { 0 };
        Rate { qps: self.promised_qps().map_or(0.0, |(_, qps)| qps), burst }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {problem}; {fix}")]
pub struct ConfigError {
    /// Such as `plugins[1].budget.minQps`.
    pub key: String,
    pub problem: String,
    pub fix: String,
}

impl ConfigError {
    pub fn new(key: impl Into<String>, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { key: key.into(), problem: problem.into(), fix: fix.into() }
    }
}

/// Checks each limit, and that together they leave the controller some rate and burst.
pub fn validate(total: Rate, plugins: &[PluginBudget]) -> Result<(), ConfigError> {
    check_positive("budget.qps".into(), total.qps)?;
    check_burst("budget.burst".into(), total.burst)?;
    let (mut promised_qps, mut reserved_burst) = (0.0, 0);
    for (index, plugin) in plugins.iter().enumerate() {
        let key = |name: &str| format!("plugins[{index}].budget.{name}");
        check_plugin(plugin, key)?;
        if let Some((name, qps)) = plugin.promised_qps() {
            promised_qps += qps;
            check_rate_left(key(name), total, promised_qps)?;
        }
        reserved_burst += u64::from(plugin.promised().burst);
        check_burst_left(key("burst"), total, reserved_burst)?;
    }
    Ok(())
}

fn check_plugin(plugin: &PluginBudget, key: impl Fn(&str) -> String) -> Result<(), ConfigError> {
    for (name, value) in [("minQps", plugin.min_qps), ("maxQps", plugin.max_qps), ("weight", plugin.weight)] {
        value.map_or(Ok(()), |value| check_positive(key(name), value))?;
    }
    plugin.burst.map_or(Ok(()), |burst| check_burst(key("burst"), burst))?;
    match (plugin.min_qps, plugin.max_qps) {
        (Some(min), Some(max)) if min > max => Err(ConfigError::new(
            key("minQps"),
            format!("{min} is above maxQps, {max}"),
            "lower minQps or raise maxQps",
        )),
        _ => Ok(()),
    }
}

fn check_positive(key: String, value: f64) -> Result<(), ConfigError> {
    if value.is_finite() && value >= SLOWEST_QPS {
        return Ok(());
    }
    let fix = format!("set a number above zero ({SLOWEST_QPS} at least), such as 5 or 0.5");
    Err(ConfigError::new(key, format!("{value} would let nothing through"), fix))
}

fn check_burst(key: String, burst: u32) -> Result<(), ConfigError> {
    if burst > 0 {
        return Ok(());
    }
    Err(ConfigError::new(key, "0 would let nothing through", "set a whole number of 1 or more"))
}

fn check_rate_left(key: String, total: Rate, promised: f64) -> Result<(), ConfigError> {
    let needed = total.controller_minimum().qps;
    if promised + needed <= total.qps + ROUNDING {
        return Ok(());
    }
    let problem = format!(
        "the plugins' minimums and reservations take {promised} of budget.qps, {}, and the controller needs {needed}",
        total.qps
    );
    let enough = promised + promised.min(1.0);
    Err(ConfigError::new(key, problem, format!("lower them, or raise budget.qps to {enough} or more")))
}

fn check_burst_left(key: String, total: Rate, reserved: u64) -> Result<(), ConfigError> {
    if reserved < u64::from(total.burst) {
        return Ok(());
    }
    let problem =
        format!("the reserved plugins take {reserved} of budget.burst, {}, and the controller needs 1", total.burst);
    Err(ConfigError::new(key, problem, format!("lower their burst, or raise budget.burst to {} or more", reserved + 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOTAL: Rate = Rate { qps: 10.0, burst: 5 };

    fn minimum(qps: f64) -> PluginBudget {
        PluginBudget { min_qps: Some(qps), ..Default::default() }
    }

    fn reserved(qps: f64, burst: u32) -> PluginBudget {
        PluginBudget { mode: Some(Mode::Reserved), max_qps: Some(qps), burst: Some(burst), ..Default::default() }
    }

    #[test]
    fn limits_that_leave_the_controller_its_minimum_pass() {
        assert_eq!(validate(TOTAL, &[minimum(4.5), reserved(4.5, 4)]), Ok(()));
        assert_eq!(validate(Rate { qps: 0.6, burst: 1 }, &[minimum(0.1), minimum(0.2)]), Ok(()));
    }

    #[test]
    fn a_refusal_names_the_key_at_fault() {
        let cases = [
            (Rate { qps: 0.0, ..TOTAL }, vec![], "budget.qps"),
            (Rate { qps: f64::NAN, ..TOTAL }, vec![], "budget.qps"),
            (Rate { burst: 0, ..TOTAL }, vec![], "budget.burst"),
            (TOTAL, vec![minimum(-1.0)], "plugins[0].budget.minQps"),
            (TOTAL, vec![PluginBudget { max_qps: Some(1.0), ..minimum(2.0) }], "plugins[0].budget.minQps"),
            (TOTAL, vec![PluginBudget { weight: Some(0.0), ..minimum(2.0) }], "plugins[0].budget.weight"),
            (TOTAL, vec![minimum(5.0), minimum(5.0)], "plugins[1].budget.minQps"),
            (TOTAL, vec![minimum(5.0), reserved(4.5, 1)], "plugins[1].budget.maxQps"),
            (TOTAL, vec![reserved(1.0, 3), reserved(1.0, 2)], "plugins[1].budget.burst"),
        ];
        for (total, plugins, key) in cases {
            assert_eq!(validate(total, &plugins).unwrap_err().key, key, "{total:?} {plugins:?}");
        }
    }
}
