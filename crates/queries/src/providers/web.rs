//! A request to any HTTP endpoint, whose reply is the result.

use http::Method;
use rollweir_expr::{Document, JsonPath, NotADocument};

use super::*;
use crate::authentication::Authentication;
use crate::call::{Header, timeout_of};
use crate::reply::too_deep;
use crate::{Credentials, Route};

pub const KIND: Kind = Kind {
    fields: &[("url", Field::Url), ("body", Field::Body), ("authentication.oauth2.tokenUrl", Field::Url)],
    only_reads: false,
    may_be_the_release: true,
    ..Kind::of::<Web>("web")
};

const DEFAULT_TIMEOUT_SECONDS: u64 = 10;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Web {
    method: String,
    url: String,
    headers: Vec<Header>,
    body: String,
    json_body: Option<Value>,
    json_path: String,
    authentication: Authentication,
    insecure: bool,
    timeout_seconds: Option<i64>,
}

impl Web {
    fn method(&self) -> Result<Method, Error> {
        let name = if self.method.is_empty() { "GET".to_owned() } else { self.method.to_ascii_uppercase() };
        let method = Method::try_from(name.as_str()).map_err(|error| Error::invalid("method", error))?;
        match (!self.body.is_empty(), self.json_body.is_some()) {
            (true, true) => Err(Error::invalid("body", "use either body or jsonBody, not both")),
            (true, _) | (_, true) if method == Method::GET => {
                Err(Error::invalid("method", "body and jsonBody can only be used with POST or PUT"))
            }
            _ => Ok(method),
        }
    }

    fn path(&self) -> Result<JsonPath, Error> {
        JsonPath::parse(&self.json_path).map_err(|problem| Error::invalid("jsonPath", problem))
    }
}

impl Query for Web {
    fn text(&self) -> String {
        format!("{} {}", if self.method.is_empty() { "GET" } else { &self.method }, self.url)
    }

    fn faults(&self) -> Vec<Fault> {
        faults([http_url("url", &self.url).err(), self.path().err(), self.method().err()])
    }

    fn call(&self, _: &Occasion) -> Result<Call, Error> {
        let (method, url) = (self.method()?, http_url("url", &self.url)?);
        self.path()?;
        let call = Call::get(url, timeout_of(self.timeout_seconds, DEFAULT_TIMEOUT_SECONDS)).headers(&self.headers)?;
        let call = match &self.json_body {
            Some(json) => call.post_json(json),
            None => Call { body: (method != Method::GET).then(|| self.body.clone()), ..call },
        };
        let basic = Credentials::basic(&self.authentication.basic_auth);
        Ok(Call {
            method,
            credentials: Credentials::oauth2(&self.authentication.oauth2)?.or(basic).unwrap_or(Credentials::AsWritten),
            route: if self.insecure { Route::InsecureDirect } else { Route::Verified },
            ..call
        })
    }

    /// The result is the first match of the path, or the reply's text if it is not JSON.
    fn read(&self, _: &Call, reply: &Reply, _: &Occasion, meter: Meter) -> Result<Step, Error> {
        reply.require_success()?;
        let body = reply.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&reply.body);
        let value = match Document::parse(String::from_utf8_lossy(body).into_owned()) {
            Ok(document) => MetricValue::Json(self.path()?.first_match(&document, meter).map_err(Error::NoMatch)?),
            Err(NotADocument::Text(text)) => MetricValue::Text(text),
            Err(NotADocument::TooDeep) => return Err(too_deep()),
        };
        Ok(Step::Done(value.into()))
    }
}
