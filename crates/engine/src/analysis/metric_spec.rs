//! One metric's schedule and limits, checked and with their defaults.

use jiff::SignedDuration;
use rollweir_api::analysis::Argument;
use rollweir_api::{IntOrString, RawJson, parse_duration};

use super::size::stored_bytes;
use super::source::{Filled, Source};

pub(super) const DEFAULT_RETENTION: usize = 10;
pub(super) const MAX_NAME_BYTES: usize = 256;
/// Stored times have whole seconds, so a shorter interval could not be kept.
const SHORTEST_INTERVAL: SignedDuration = SignedDuration::from_secs(1);

/// One metric, read with its Secrets masked.
#[derive(Debug)]
pub(super) struct MetricSpec {
    pub name: String,
    pub written: RawJson,
    pub is_job: bool,
    pub is_plugin: bool,
    /// Its key in the result's metadata, and its text.
    pub query: Option<(&'static str, String)>,
    /// The arguments that it uses, and how many bytes they add to it.
    pub args: Vec<Argument>,
    pub filled_bytes: usize,
    /// None for a metric that goes on until it is stopped.
    pub count: Option<i32>,
    pub interval: SignedDuration,
    pub initial_delay: SignedDuration,
    /// None if failures are allowed without limit.
    pub failure_limit: Option<i32>,
    pub inconclusive_limit: i32,
    pub error_limit: i32,
    pub success_streak: Option<i32>,
    pub dry_run: bool,
    pub retention: usize,
}

impl MetricSpec {
    pub fn new(written: &RawJson, filled: Filled) -> Result<Self, String> {
        let metric = &filled.metric;
        if stored_bytes(&metric.name) > MAX_NAME_BYTES {
            return Err(format!("name must be at most {MAX_NAME_BYTES} bytes long"));
        }
        match filled.sources.len() {
            0 => return Err("no provider specified".to_owned()),
            1 => {}
            _ => return Err("multiple providers specified".to_owned()),
        }
        let count = number("count", &metric.count, 0)?.filter(|count| *count > 0);
        let interval = duration("interval", &metric.interval)?;
        let rules = Self {
            written: written.clone(),
            is_job: matches!(filled.sources[..], [Source::Job(_)]),
            is_plugin: filled.whole.is_some(),
            query: filled.http().and_then(|it| Some((it.kind.shown_as?, it.query.text()))),
            args: Vec::new(),
            filled_bytes: 0,
            count: count.or(interval.is_none().then_some(1)),
            interval: interval.unwrap_or_default().max(SHORTEST_INTERVAL),
            initial_delay: duration("initialDelay", &metric.initial_delay)?.unwrap_or_default(),
            failure_limit: Some(number("failureLimit", &metric.failure_limit, -1)?.unwrap_or(0)).filter(|it| *it >= 0),
            inconclusive_limit: number("inconclusiveLimit", &metric.inconclusive_limit, 0)?.unwrap_or(0),
            error_limit: number("consecutiveErrorLimit", &metric.consecutive_error_limit, 0)?.unwrap_or(4),
            success_streak: number("consecutiveSuccessLimit", &metric.consecutive_success_limit, 0)?
                .filter(|streak| *streak > 0),
            dry_run: false,
            retention: DEFAULT_RETENTION,
            name: metric.name.clone(),
        };
        if rules.failure_limit.is_none() && rules.success_streak.is_none() {
            return Err("failureLimit and consecutiveSuccessLimit cannot both be disabled".to_owned());
        }
        count.map_or(Ok(()), |count| rules.check_count(count, interval.is_some()))?;
        Ok(rules)
    }

    fn check_count(&self, count: i32, has_interval: bool) -> Result<(), String> {
        let (failures, streak) = (self.failure_limit.unwrap_or(0), self.success_streak.unwrap_or(0));
        if count < failures.saturating_add(streak) {
            Err(format!("count ({count}) must be >= failureLimit + consecutiveSuccessLimit ({failures} + {streak})"))
        } else if count < self.inconclusive_limit {
            Err(format!("count ({count}) must be >= inconclusiveLimit ({})", self.inconclusive_limit))
        } else if count > 1 && !has_interval {
            Err("interval must be specified when count > 1".to_owned())
        } else {
            Ok(())
        }
    }
}

pub(super) fn number(field: &str, value: &Option<IntOrString>, least: i32) -> Result<Option<i32>, String> {
    let text = value.as_ref().map(ToString::to_string).unwrap_or_default();
    match text.trim().parse() {
        Ok(number) if number >= least => Ok(Some(number)),
        Ok(_) => Err(format!("{field} must be >= {least}")),
        Err(_) if text.trim().is_empty() => Ok(None),
        Err(_) => Err(format!("{field} must be a whole number, not {text:?}")),
    }
}

fn duration(field: &str, text: &str) -> Result<Option<SignedDuration>, String> {
    let parsed = (!text.is_empty()).then(|| parse_duration(text.trim()));
    parsed.transpose().map_err(|error| format!("invalid {field}: {error}"))
}
