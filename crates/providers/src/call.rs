//! A measurement's request, checked and ready to be sent, and how its reply is read.

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, StatusCode, Url};
use rollweir_expr::{JsonPath, Meter};

use crate::authentication::Credentials;
use crate::clients::Route;
use crate::http::{Exchanges, Reply};
use crate::{Error, Providers, Reading, Room, prometheus, web};

/// How a proxy in front of Prometheus says that it takes only GET.
const POST_REFUSED: [StatusCode; 3] =
    [StatusCode::FORBIDDEN, StatusCode::METHOD_NOT_ALLOWED, StatusCode::NOT_IMPLEMENTED];

/// It may hold Secrets, so it must not be logged.
pub struct Call {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) credentials: Credentials,
    pub(crate) route: Route,
    pub(crate) timeout_seconds: u64,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    Prometheus { parameters: Vec<(&'static str, String)> },
    Web { method: Method, body: Option<String>, path: JsonPath },
}

pub struct Fetched {
    pub reply: Result<Reply, Error>,
    /// What was sent to authenticate that the settings do not hold as it is, such as a token. A server may echo it.
    pub credentials: Vec<String>,
}

impl Providers {
    /// A large reply waits for `room`, and holds it until it is dropped. The wait does not count towards the timeout.
    pub async fn fetch(&self, call: &Call, room: &Room) -> Fetched {
        let client = match self.clients.get(call.route).await {
            Ok(client) => client,
            Err(error) => return Fetched { reply: Err(error), credentials: Vec::new() },
        };
        let mut exchanges = Exchanges::new(client, call.timeout_seconds, room);
        // Only for its `Authorization` header, which is what the proxy is sent.
        let to_proxy = self.clients.proxy_for(&call.url).and_then(|proxy| client.get(proxy).build().ok());
        to_proxy.iter().for_each(|request| exchanges.note_credentials(request));
        let reply = self.ask(call, &mut exchanges).await;
        Fetched { reply, credentials: exchanges.credentials }
    }

    async fn ask(&self, call: &Call, exchanges: &mut Exchanges<'_>) -> Result<Reply, Error> {
        let url = || call.url.clone();
        match &call.kind {
            Kind::Web { method, body, .. } => {
                let request = |client: &Client| match (client.request(method.clone(), url()), body) {
                    (request, Some(body)) => request.body(body.clone()),
                    (request, None) => request,
                };
                self.send(call, exchanges, request).await
            }
            Kind::Prometheus { parameters } => {
                match self.send(call, exchanges, |client| client.post(url()).form(parameters)).await? {
                    posted if !POST_REFUSED.contains(&posted.status) => return Ok(posted),
                    refused => drop(refused),
                }
                self.send(call, exchanges, |client| client.get(url()).query(parameters)).await
            }
        }
    }
}

impl Call {
    /// Takes time in proportion to the reply, and beyond that at most the steps of `meter`.
    pub fn read(&self, reply: &Reply, meter: Meter) -> Result<Reading, Error> {
        match &self.kind {
            Kind::Prometheus { .. } => prometheus::read(reply),
            Kind::Web { path, .. } => web::read(reply, path, meter),
        }
    }
}
