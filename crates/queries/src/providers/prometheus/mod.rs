//! Instant and range queries against Prometheus's HTTP API.

mod reply;

use http::header::AUTHORIZATION;
use jiff::Timestamp;

use super::*;
use crate::authentication::Authentication;
use crate::call::{Header, timeout_of};
use crate::{AwsIdentity, BasicAuth, Credentials, Route};

pub const KIND: Kind = Kind {
    fields: &[("address", Field::Url), ("query", Field::Code), ("authentication.oauth2.tokenUrl", Field::Url)],
    shown_as: Some("ResolvedPrometheusQuery"),
    without_data: Some(|| MetricValue::Floats(Vec::new())),
    ..Kind::of::<Prometheus>("prometheus")
};

/// It serves the metrics that name no address.
pub const ADDRESS_VARIABLE: &str = "ARGO_ROLLOUTS_PROMETHEUS_ADDRESS";
/// As in Argo, only an address that holds this has its requests signed.
const AMAZON_MARK: &str = "aps-workspaces";
const DEFAULT_TIMEOUT_SECONDS: u64 = 30;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Prometheus {
    address: String,
    query: String,
    range_query: Option<Range>,
    authentication: Authentication,
    headers: Vec<Header>,
    insecure: bool,
    /// In seconds.
    timeout: Option<i64>,
}

/// `start` and `end` are expressions that give a time; `step` is a duration.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Range {
    start: String,
    end: String,
    step: String,
}

impl Query for Prometheus {
    fn text(&self) -> String {
        self.query.clone()
    }

    fn faults(&self) -> Vec<Fault> {
        let mut all = faults([http_url("address", &self.address).err().filter(|_| !self.address.is_empty())]);
        let range = self.range_query.iter().flat_map(|range| range.parameters(Timestamp::UNIX_EPOCH));
        all.extend(range.filter_map(|parameter| parameter.err()?.into_fault()));
        all
    }

    fn call(&self, occasion: &Occasion) -> Result<Call, Error> {
        if self.timeout.is_some_and(i64::is_negative) {
            return Err(Error::invalid("timeout", "it must not be negative"));
        }
        let (endpoint, mut parameters) = match &self.range_query {
            Some(range) => ("query_range", range.parameters(occasion.now).into_iter().collect::<Result<_, _>>()?),
            None => ("query", vec![("time", unix_seconds(occasion.now))]),
        };
        parameters.push(("query", self.query.clone()));
        let address = Some(self.address.as_str()).filter(|address| !address.is_empty());
        let address = address.or(occasion.environment.get(ADDRESS_VARIABLE)).ok_or(Error::NoAddress)?;
        let url = below("address", address, &["api", "v1", endpoint])?;
        let call = Call::get(url, timeout_of(self.timeout, DEFAULT_TIMEOUT_SECONDS));
        let call = call.post_form(&parameters).headers(&self.headers)?;
        Ok(Call {
            credentials: self.credentials(&call, &occasion.environment)?,
            route: if self.insecure { Route::Insecure } else { Route::Verified },
            may_get_instead: true,
            ..call
        })
    }

    fn read(&self, _: &Call, reply: &Reply, _: &Occasion, _: Meter) -> Result<Step, Error> {
        reply::read(reply).map(Step::Done)
    }
}

impl Prometheus {
    /// As in Argo, a signature beats all else, and then an `Authorization` header.
    fn credentials(&self, call: &Call, environment: &Environment) -> Result<Credentials, Error> {
        let Authentication { basic_auth, oauth2, sigv4 } = &self.authentication;
        if *sigv4 != AwsIdentity::default() && call.url.as_str().contains(AMAZON_MARK) {
            return Ok(Credentials::Aws { service: "aps", identity: sigv4.located(environment)? });
        }
        let basic = Credentials::basic(basic_auth);
        if basic.is_none() && *basic_auth != BasicAuth::default() {
            return Err(Error::invalid("authentication.basicAuth", "it needs both username and password"));
        }
        let chosen = Credentials::oauth2(oauth2)?.or(basic);
        Ok(chosen.filter(|_| !call.headers.contains_key(AUTHORIZATION)).unwrap_or(Credentials::AsWritten))
    }
}

impl Range {
    fn parameters(&self, now: Timestamp) -> [Result<(&'static str, String), Error>; 3] {
        let time = |field, source| rollweir_expr::time(source, now).map_err(|error| Error::invalid(field, error));
        let step = parse_duration(&self.step).map_err(|error| Error::invalid("rangeQuery.step", error));
        [
            time("rangeQuery.start", &self.start).map(|time| ("start", unix_seconds(time))),
            time("rangeQuery.end", &self.end).map(|time| ("end", unix_seconds(time))),
            step.map(|step| ("step", step.as_secs_f64().to_string())),
        ]
    }
}

fn unix_seconds(time: Timestamp) -> String {
    time.as_duration().as_secs_f64().to_string()
}
