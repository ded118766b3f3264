//! A small Kubernetes client over raw JSON. It is test equipment, so it stands outside any budget.
//!
//! Objects are addressed as `Kind`, `Kind/name` or `Kind/name/subresource`, with an optional `?query`.

pub(crate) mod paths;
mod watch;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Certificate, Method, RequestBuilder, Response};
use serde_json::Value;
pub use watch::Change;

use crate::net::client_builder;
use crate::{Error, PATIENCE, Result};

#[derive(Clone)]
pub struct Cluster {
    http: reqwest::Client,
    server: String,
    token: String,
    namespace: Option<String>,
}

impl Cluster {
    pub(crate) fn new(server: &str, ca_pem: &str, token: &str) -> Result<Self> {
        let http = client_builder().tls_certs_only([Certificate::from_pem(ca_pem.as_bytes())?]).build()?;
        Ok(Self { http, server: server.to_owned(), token: token.to_owned(), namespace: None })
    }

    /// The same client, addressing one namespace.
    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self.clone() }
    }

    /// The same client, addressing the namespace of `object`.
    pub fn beside(&self, object: &Value) -> Self {
        object["metadata"]["namespace"].as_str().map_or_else(|| self.clone(), |namespace| self.within(namespace))
    }

    /// The same client, as another user.
    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    pub async fn get(&self, address: &str) -> Result<Value> {
        reply(self.request(Method::GET, address)).await
    }

    /// Like `get`, but a missing object is no error.
    pub async fn find(&self, address: &str) -> Result<Option<Value>> {
        match self.get(address).await {
            Err(error) if error.status() == Some(404) => Ok(None),
            found => found.map(Some),
        }
    }

    pub async fn list(&self, kind: &str) -> Result<Vec<Value>> {
        Ok(take_items(&mut self.get(kind).await?))
    }

    /// Creates an object. `apiVersion` may be left out, and `metadata.namespace` wins over this client's.
    pub async fn create(&self, object: &Value) -> Result<Value> {
        let mut object = object.clone();
        let kind: String = serde_json::from_value(object["kind"].clone())?;
        let api_version = object["apiVersion"].as_str().unwrap_or(paths::api_version(&kind)).to_owned();
        let namespace = object["metadata"]["namespace"].as_str().or(self.namespace.as_deref());
        let path = paths::path(&api_version, namespace, &kind);
        object["apiVersion"] = api_version.into();
        reply(self.raw(Method::POST, &path).json(&object)).await
    }

    /// Creates an object, unless one of its name exists.
    pub async fn ensure(&self, object: &Value) -> Result<()> {
        match self.create(object).await {
            Err(error) if error.status() == Some(409) => Ok(()),
            created => created.map(drop),
        }
    }

    /// Posts to a subresource, such as `Pod/name/eviction`.
    pub async fn post(&self, address: &str, body: &Value) -> Result<Value> {
        reply(self.request(Method::POST, address).json(body)).await
    }

    /// Sends a merge patch, or a JSON patch if `patch` is an array.
    pub async fn patch(&self, address: &str, patch: &Value) -> Result<Value> {
        let format = if patch.is_array() { "application/json-patch+json" } else { "application/merge-patch+json" };
        reply(self.request(Method::PATCH, address).header(CONTENT_TYPE, format).body(patch.to_string())).await
    }

    pub async fn replace(&self, address: &str, object: &Value) -> Result<Value> {
        reply(self.request(Method::PUT, address).json(object)).await
    }

    pub async fn delete(&self, address: &str) -> Result<Value> {
        reply(self.request(Method::DELETE, address)).await
    }

    pub(crate) async fn is_ready(&self) -> bool {
        checked(self.raw(Method::GET, "/readyz").timeout(PATIENCE)).await.is_ok()
    }

    fn request(&self, method: Method, address: &str) -> RequestBuilder {
        let api_version = paths::api_version(paths::split_kind(address).0);
        self.raw(method, &paths::path(api_version, self.namespace.as_deref(), address))
    }

    fn raw(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.server)).bearer_auth(&self.token)
    }
}

/// The elements of a JSON array, or none if the value is anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

fn take_items(list: &mut Value) -> Vec<Value> {
    list["items"].as_array_mut().map(std::mem::take).unwrap_or_default()
}

async fn reply(request: RequestBuilder) -> Result<Value> {
    Ok(checked(request.timeout(PATIENCE)).await?.json().await?)
}

/// Sends a request, and makes an error of any status but success.
pub(crate) async fn checked(request: RequestBuilder) -> Result<Response> {
    let (client, request) = request.build_split();
    let request = request?;
    let description = format!("{} {}", request.method(), request.url().path());
    let response = client.execute(request).await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let text = response.text().await?;
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    let message = body["message"].as_str().map_or(text.clone(), str::to_owned);
    Err(Error::Refused { request: description, status: status.as_u16(), message })
}
