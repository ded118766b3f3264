//! A request to any HTTP endpoint, whose reply is the result.

use std::collections::BTreeMap;

use reqwest::Method;
use rollweir_api::analysis::WebMetric;
use rollweir_expr::MetricValue;

use crate::authentication::Connection;
use crate::jsonpath::JsonPath;
use crate::{Error, Providers, Reading, http};

const DEFAULT_TIMEOUT_SECONDS: u64 = 10;

impl Providers {
    /// The result is the first match of `jsonPath`, or the reply's text if it is not JSON.
    pub async fn web(&self, metric: &WebMetric) -> Result<Reading, Error> {
        let method = method(metric)?;
        let url = http::url("url", &metric.url)?;
        let path = JsonPath::parse(&metric.json_path).map_err(|problem| Error::invalid("jsonPath", problem))?;
        let connection =
            Connection { authentication: &metric.authentication, headers: &metric.headers, insecure: metric.insecure };
        let exchange = self.send(&connection, |client| {
            let request = client.request(method.clone(), url.clone());
            match &metric.json_body {
                Some(json) => request.json(json),
                None if method == Method::GET => request,
                // Some servers refuse an empty POST that does not state its length.
                None => request.header(reqwest::header::CONTENT_LENGTH, metric.body.len()).body(metric.body.clone()),
            }
        });
        let reply = http::within(metric.timeout_seconds, DEFAULT_TIMEOUT_SECONDS, exchange).await?;
        reply.require_success()?;
        Ok(Reading { value: value(&reply.body, &path)?, metadata: BTreeMap::new() })
    }
}

fn method(metric: &WebMetric) -> Result<Method, Error> {
    let name = if metric.method.is_empty() { "GET".to_owned() } else { metric.method.to_ascii_uppercase() };
    let method = Method::try_from(name.as_str()).map_err(|error| Error::invalid("method", error))?;
    match (!metric.body.is_empty(), metric.json_body.is_some()) {
        (true, true) => Err(Error::invalid("body", "use either body or jsonBody, not both")),
        (true, _) | (_, true) if method == Method::GET => {
            Err(Error::invalid("method", "body and jsonBody can only be used with POST or PUT"))
        }
        _ => Ok(method),
    }
}

fn value(body: &[u8], path: &JsonPath) -> Result<MetricValue, Error> {
    let text = String::from_utf8_lossy(body);
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str(text) {
        Ok(document) => Ok(MetricValue::Json(path.first_match(&document).map_err(Error::NoMatch)?.clone())),
        Err(error) if error.to_string().starts_with("recursion limit") => {
            Err(Error::Unparsable("it is nested deeper than the limit of 127 levels".to_owned()))
        }
        Err(_) => Ok(MetricValue::Text(text.to_owned())),
    }
}
