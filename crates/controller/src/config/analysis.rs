//! The config file's `analysis` section.

use std::num::NonZeroU32;
use std::time::Duration;

use rollweir_queries::{Call, KINDS, Kind, Limit, http_url};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use rollweir_duration::text as duration;

/// One a day, and more than any server takes.
const RATES: std::ops::RangeInclusive<f64> = 0.000_01..=100_000.0;
const MAX_BURST: u32 = 100_000;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "keys such as `limits` and `defaultTTL`")]
pub struct AnalysisSettings {
    /// How long a finished AnalysisRun that has no owner and no `ttlStrategy` is kept.
    #[serde(rename = "defaultTTL", with = "duration::optional", skip_serializing_if = "Option::is_none")]
    pub default_ttl: Option<Duration>,
    /// How long a provider may put a measurement off before its refusal counts as an Error.
    #[serde(with = "duration")]
    pub throttled_for: Duration,
    #[serde(deserialize_with = "checked", skip_serializing_if = "Vec::is_empty")]
    limits: Vec<LimitEntry>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "keys such as `provider` and `qps`")]
struct LimitEntry {
    provider: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    qps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    burst: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    concurrency: Option<u32>,
}

impl Default for AnalysisSettings {
    fn default() -> Self {
        Self { default_ttl: None, throttled_for: Duration::from_secs(600), limits: Vec::new() }
    }
}

impl AnalysisSettings {
    /// The entry for the call's address, or else for its provider, over the provider's defaults. None if there is neither.
    pub fn limit(&self, kind: &Kind, call: &Call) -> Option<Limit> {
        let entries = self.limits.iter().filter(|entry| entry.provider == kind.key);
        let applies =
            |entry: &&LimitEntry| entry.origin().is_none_or(|it| it == call.url.origin().ascii_serialization());
        let entry = entries.filter(applies).max_by_key(|entry| entry.address.is_some())?;
        let burst = |qps: f64| NonZeroU32::new(entry.burst.unwrap_or(qps.ceil() as u32)).unwrap_or(NonZeroU32::MIN);
        Some(Limit {
            rate: entry.qps.map(|qps| (qps, burst(qps))).or(kind.limit.rate),
            concurrency: entry.concurrency.and_then(NonZeroU32::new).or(kind.limit.concurrency),
        })
    }
}

impl LimitEntry {
    /// The scheme, host and port.
    fn origin(&self) -> Option<String> {
        Some(http_url("address", self.address.as_ref()?).ok()?.origin().ascii_serialization())
    }

    /// What is wrong, and after a semicolon what to do.
    fn problem(&self, earlier: &[Self]) -> Option<String> {
        if Kind::named(&self.provider).is_none() {
            let known = Vec::from_iter(KINDS.iter().map(|kind| kind.key)).join(", ");
            return Some(format!("names the unknown provider `{}`; use one of {known}", self.provider));
        }
        let is_doubled = earlier.iter().any(|other| other.provider == self.provider && other.origin() == self.origin());
        let is_out_of_range = |count: &u32| !(1..=MAX_BURST).contains(count);
        let rules = [
            (
                self.address.is_some() && self.origin().is_none(),
                "has an address that is no URL; start it with https://",
            ),
            (self.qps.is_some_and(|qps| !RATES.contains(&qps)), "has a qps out of range; use 0.00001 to 100000"),
            (
                self.burst.iter().chain(&self.concurrency).any(is_out_of_range),
                "has a count out of range; use 1 to 100000",
            ),
            (self.burst.is_some() && self.qps.is_none(), "has a burst and no qps; add it"),
            (is_doubled, "repeats an earlier one's provider and address; keep one of them"),
        ];
        rules.into_iter().find(|(is_broken, _)| *is_broken).map(|(_, problem)| problem.to_owned())
    }
}

fn checked<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<LimitEntry>, D::Error> {
    let all = Vec::<LimitEntry>::deserialize(from)?;
    let problem = all.iter().enumerate().find_map(|(index, entry)| Some((index + 1, entry.problem(&all[..index])?)));
    problem.map_or(Ok(all), |(number, problem)| Err(D::Error::custom(format!("entry {number} {problem}"))))
}

#[cfg(test)]
mod tests {
    use rollweir_queries::Occasion;
    use serde_json::json;

    use super::*;
    use crate::config::document::parse;

    #[test]
    fn an_address_beats_its_provider_and_both_keep_the_defaults_that_they_do_not_name() {
        let text = "analysis: {limits: [{provider: newRelic, address: 'HTTPS://a:443/x', qps: '0.5'}, {provider: newRelic, concurrency: 3}]}";
        let (settings, kind) = (parse(text).unwrap().analysis, Kind::named("newRelic").unwrap());
        let web = Kind::named("web").unwrap();
        let call = |url| web.metric("", json!({"url": url})).unwrap().query.call(&Occasion::default()).unwrap();
        assert_eq!(
            settings.limit(kind, &call("https://a/graphql")),
            Some(Limit { rate: Some((0.5, NonZeroU32::MIN)), ..kind.limit })
        );
        assert_eq!(
            settings.limit(kind, &call("https://b")),
            Some(Limit { concurrency: NonZeroU32::new(3), ..kind.limit })
        );
        assert_eq!(settings.limit(web, &call("https://a")), None);
    }

    #[test]
    fn a_wrong_entry_is_named() {
        for (entries, words) in [
            ("{provider: newrelic}", "entry 1 names the unknown provider"),
            ("{provider: web, address: a.b}", "no URL"),
            ("{provider: web, qps: 0}", "qps out of range"),
            ("{provider: web, concurrency: 0}", "count out of range"),
            ("{provider: web, burst: 2}", "no qps"),
            ("{provider: web}, {provider: web}", "entry 2 repeats"),
            ("{provider: web, qsp: 2}", "limits[0].qsp: unknown key"),
        ] {
            let refusal = parse(&format!("analysis: {{limits: [{entries}]}}")).unwrap_err().to_string();
            assert!(refusal.contains(words), "{refusal}");
        }
    }
}
