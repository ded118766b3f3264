//! One request to a provider, checked and ready to be sent.

use std::hash::BuildHasher;
use std::time::Duration;

use http::Method;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::kind::HASHER;
use crate::{Credentials, Error};

/// Go takes these from the request itself, whatever its headers say.
const NOT_SENT: [HeaderName; 4] = [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::TRAILER];

/// It may hold Secrets, so it must not be logged.
#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<String>,
    /// If the server refuses the method, the body is sent as the query of a GET.
    pub may_get_instead: bool,
    pub credentials: Credentials,
    pub route: Route,
    pub timeout: Duration,
    /// What it sends from the provider's own Secret. A server may echo it.
    pub keys: Vec<String>,
}

/// How a server is reached.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Verified,
    Insecure,
    /// As Argo's web provider goes when it is `insecure`: past any proxy.
    InsecureDirect,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Header {
    key: String,
    value: String,
}

impl Call {
    pub(crate) fn get(url: Url, timeout: Duration) -> Self {
        Self {
            method: Method::GET,
            url,
            headers: HeaderMap::new(),
            body: None,
            may_get_instead: false,
            credentials: Credentials::AsWritten,
            route: Route::Verified,
            timeout,
            keys: Vec::new(),
        }
    }

    pub(crate) fn query<K: AsRef<str>, V: AsRef<str>>(mut self, pairs: &[(K, V)]) -> Self {
        self.url.query_pairs_mut().extend_pairs(pairs);
        self
    }

    pub(crate) fn post_json(self, body: &Value) -> Self {
        self.post("application/json", body.to_string())
    }

    pub(crate) fn post_form<K: AsRef<str>, V: AsRef<str>>(self, pairs: &[(K, V)]) -> Self {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        self.post("application/x-www-form-urlencoded", form)
    }

    fn post(mut self, content_type: &'static str, body: String) -> Self {
        self.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        Self { method: Method::POST, body: Some(body), ..self }
    }

    /// Sends `key` after `scheme` in a header, and has it masked in all that is reported.
    pub(crate) fn key(mut self, name: &'static str, scheme: &str, key: &str) -> Result<Self, Error> {
        let value = HeaderValue::try_from(format!("{scheme}{key}"));
        self.headers.insert(name, value.map_err(|_| Error::invalid("key in the Secret", "it has a line break"))?);
        self.keys.push(key.to_owned());
        Ok(self)
    }

    /// Of two headers with one name, the later wins.
    pub(crate) fn headers(mut self, headers: &[Header]) -> Result<Self, Error> {
        for Header { key, value } in headers {
            let invalid = |problem| Error::invalid("headers", format!("{key} {problem}"));
            let name = HeaderName::try_from(key).map_err(|_| invalid("is not a header name"))?;
            let value = HeaderValue::from_bytes(value.as_bytes())
                .map_err(|_| invalid("has a line break or another control character in its value"))?;
            self.headers.try_insert(name, value).map_err(|_| invalid("is one header too many"))?;
        }
        NOT_SENT.iter().for_each(|name| drop(self.headers.remove(name)));
        Ok(self)
    }

    /// The same for requests that a server would count against one account.
    pub fn account(&self) -> u64 {
        let headers = Vec::from_iter(self.headers.iter().filter(|(name, _)| *name != header::CONTENT_TYPE));
        HASHER.hash_one((self.url.origin(), self.url.username(), headers, &self.credentials))
    }
}

pub fn http_url(field: &'static str, text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::invalid(field, "it is not a URL that starts with http:// or https://"))
}

/// The address with these segments after its own path.
pub(crate) fn below(field: &'static str, address: &str, segments: &[&str]) -> Result<Url, Error> {
    let mut url = http_url(field, address)?;
    url.path_segments_mut().into_iter().for_each(|mut path| _ = path.pop_if_empty().extend(segments));
    Ok(url)
}

/// A timeout that is absent or not positive is `default`.
pub(crate) fn timeout_of(seconds: Option<i64>, default: u64) -> Duration {
    Duration::from_secs(seconds.filter(|seconds| *seconds > 0).map_or(default, i64::unsigned_abs))
}
