//! Instant and range queries against Prometheus's HTTP API.

mod reply;

use jiff::Timestamp;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use rollweir_api::analysis::{Authentication, BasicAuth, PrometheusMetric, RangeQuery, Sigv4};
use rollweir_api::parse_duration;

pub use self::reply::read;
use crate::authentication::Credentials;
use crate::call::Kind;
use crate::clients::Route;
use crate::{Call, Error, Providers, http};

const DEFAULT_TIMEOUT_SECONDS: u64 = 30;

impl Providers {
    /// The query at `now`, or over its range.
    pub(crate) fn prometheus(&self, metric: &PrometheusMetric, now: Timestamp) -> Result<Call, Error> {
        if metric.timeout.is_some_and(i64::is_negative) {
            return Err(Error::invalid("timeout", "it must not be negative"));
        }
        let (endpoint, mut parameters) = match &metric.range_query {
            Some(range) => ("query_range", range_parameters(range, now)?),
            None => ("query", vec![("time", unix_seconds(now))]),
        };
        parameters.push(("query", metric.query.clone()));
        let url = self.endpoint_url(&metric.address, endpoint)?;
        if metric.authentication.sigv4 != Sigv4::default() && url.as_str().contains(Sigv4::ADDRESS_MARK) {
            return Err(Error::Sigv4);
        }
        let headers = http::headers(&metric.headers)?;
        Ok(Call {
            url,
            credentials: credentials(&metric.authentication, &headers)?,
            headers,
            route: if metric.insecure { Route::Insecure } else { Route::Verified },
            timeout_seconds: http::timeout_seconds(metric.timeout, DEFAULT_TIMEOUT_SECONDS),
            kind: Kind::Prometheus { parameters },
        })
    }

    fn endpoint_url(&self, address: &str, endpoint: &str) -> Result<Url, Error> {
        let address = Some(address).filter(|address| !address.is_empty());
        let address = address.or(self.default_prometheus_address.as_deref()).ok_or(Error::NoAddress)?;
        let mut url = http::url("address", address)?;
        url.set_path(&format!("{}/api/v1/{endpoint}", url.path().trim_end_matches('/')));
        Ok(url)
    }
}

/// As in Argo, an `Authorization` header beats all else.
fn credentials(authentication: &Authentication, headers: &HeaderMap) -> Result<Credentials, Error> {
    let basic = Credentials::basic(&authentication.basic_auth);
    if basic.is_none() && authentication.basic_auth != BasicAuth::default() {
        return Err(Error::invalid("authentication.basicAuth", "it needs both username and password"));
    }
    let chosen = Credentials::oauth2(&authentication.oauth2)?.or(basic);
    Ok(chosen.filter(|_| !headers.contains_key(AUTHORIZATION)).unwrap_or(Credentials::AsWritten))
}

fn range_parameters(range: &RangeQuery, now: Timestamp) -> Result<Vec<(&'static str, String)>, Error> {
    let time = |field, source| rollweir_expr::time(source, now).map_err(|error| Error::invalid(field, error));
    let step = parse_duration(&range.step).map_err(|error| Error::invalid("rangeQuery.step", error))?;
    Ok(vec![
        ("start", unix_seconds(time("rangeQuery.start", &range.start)?)),
        ("end", unix_seconds(time("rangeQuery.end", &range.end)?)),
        ("step", step.as_secs_f64().to_string()),
    ])
}

fn unix_seconds(time: Timestamp) -> String {
    time.as_duration().as_secs_f64().to_string()
}
