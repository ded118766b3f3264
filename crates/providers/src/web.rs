//! A request to any HTTP endpoint, whose reply is the result.

use std::collections::BTreeMap;

use reqwest::Method;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use rollweir_api::analysis::WebMetric;
use rollweir_expr::{Document, JsonPath, Meter, MetricValue, NotADocument};

use crate::authentication::Credentials;
use crate::call::Kind;
use crate::clients::Route;
use crate::{Call, Error, Providers, Reading, Reply, http};

const DEFAULT_TIMEOUT_SECONDS: u64 = 10;

impl Providers {
    pub(crate) fn web(&self, metric: &WebMetric) -> Result<Call, Error> {
        let name = if metric.method.is_empty() { "GET".to_owned() } else { metric.method.to_ascii_uppercase() };
        let method = Method::try_from(name.as_str()).map_err(|error| Error::invalid("method", error))?;
        metric.body_problem().map_or(Ok(()), |(field, problem)| Err(Error::invalid(field, problem)))?;
        let url = http::url("url", &metric.url)?;
        let path = JsonPath::parse(&metric.json_path).map_err(|problem| Error::invalid("jsonPath", problem))?;
        let json = metric.json_body.as_ref().map(ToString::to_string);
        let mut headers = http::headers(&metric.headers)?;
        if json.is_some() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        let body = json.or_else(|| (method != Method::GET).then(|| metric.body.clone()));
        // Some servers refuse an empty POST that does not state its length.
        headers.extend(body.as_ref().map(|body| (CONTENT_LENGTH, body.len().into())));
        let basic = Credentials::basic(&metric.authentication.basic_auth);
        Ok(Call {
            url,
            headers,
            credentials: Credentials::oauth2(&metric.authentication.oauth2)?
                .or(basic)
                .unwrap_or(Credentials::AsWritten),
            route: if metric.insecure { Route::InsecureDirect } else { Route::Verified },
            timeout_seconds: http::timeout_seconds(metric.timeout_seconds, DEFAULT_TIMEOUT_SECONDS),
            kind: Kind::Web { method, body, path },
        })
    }
}

/// The result is the first match of `path`, or the reply's text if it is not JSON.
pub fn read(reply: &Reply, path: &JsonPath, meter: Meter) -> Result<Reading, Error> {
    reply.require_success()?;
    let body = reply.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&reply.body);
    let value = match Document::parse(String::from_utf8_lossy(body).into_owned()) {
        Ok(document) => MetricValue::Json(path.first_match(&document, meter).map_err(Error::NoMatch)?),
        Err(NotADocument::Text(text)) => MetricValue::Text(text),
        Err(NotADocument::TooDeep) => {
            let limit = Document::MAX_DEPTH;
            return Err(Error::Unparsable(format!("it is nested deeper than the limit of {limit} levels")));
        }
    };
    Ok(Reading { value, metadata: BTreeMap::new() })
}
