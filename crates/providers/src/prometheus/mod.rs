//! Instant and range queries against Prometheus's HTTP API.

mod reply;

use jiff::Timestamp;
use reqwest::{StatusCode, Url};
use rollweir_api::analysis::{PrometheusMetric, RangeQuery};
use rollweir_api::parse_duration;

use crate::authentication::Connection;
use crate::{Error, Providers, Reading, http};

const DEFAULT_TIMEOUT_SECONDS: u64 = 30;
/// How a proxy in front of Prometheus says that it takes only GET.
const POST_REFUSED: [StatusCode; 3] =
    [StatusCode::FORBIDDEN, StatusCode::METHOD_NOT_ALLOWED, StatusCode::NOT_IMPLEMENTED];

impl Providers {
    /// Runs the query at `now`, or over its range.
    pub async fn prometheus(&self, metric: &PrometheusMetric, now: Timestamp) -> Result<Reading, Error> {
        if metric.timeout.is_some_and(i64::is_negative) {
            return Err(Error::invalid("timeout", "it must not be negative"));
        }
        let (endpoint, mut parameters) = match &metric.range_query {
            Some(range) => ("query_range", range_parameters(range, now)?),
            None => ("query", vec![("time", unix_seconds(now))]),
        };
        parameters.push(("query", metric.query.clone()));
        let url = self.endpoint_url(&metric.address, endpoint)?;
        let connection =
            Connection { authentication: &metric.authentication, headers: &metric.headers, insecure: metric.insecure };
        let reply = http::within(metric.timeout, DEFAULT_TIMEOUT_SECONDS, async {
            let posted = self.send(&connection, |client| client.post(url.clone()).form(&parameters)).await?;
            if !POST_REFUSED.contains(&posted.status) {
                return Ok(posted);
            }
            self.send(&connection, |client| client.get(url.clone()).query(&parameters)).await
        });
        reply::read(&reply.await?)
    }

    fn endpoint_url(&self, address: &str, endpoint: &str) -> Result<Url, Error> {
        let address = Some(address).filter(|address| !address.is_empty());
        let address = address.or(self.default_prometheus_address.as_deref()).ok_or(Error::NoAddress)?;
        let mut url = http::url("address", address)?;
        url.set_path(&format!("{}/api/v1/{endpoint}", url.path().trim_end_matches('/')));
        Ok(url)
    }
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
