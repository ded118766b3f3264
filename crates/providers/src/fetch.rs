//! Sends one request of a measurement.

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Method, Request, StatusCode};
use rollweir_queries::Call;

use crate::http::{Exchanges, Received};
use crate::{Error, Providers, Room};

/// How a proxy in front of Prometheus says that it takes only GET.
const POST_REFUSED: [StatusCode; 3] =
    [StatusCode::FORBIDDEN, StatusCode::METHOD_NOT_ALLOWED, StatusCode::NOT_IMPLEMENTED];

pub struct Fetched {
    pub received: Result<Received, Error>,
    /// What was sent to authenticate that the settings do not hold as it is, such as a token. A server may echo it.
    pub credentials: Vec<String>,
}

impl Providers {
    /// A large reply waits for `room`, and holds it until it is dropped. The wait does not count towards the timeout.
    pub async fn fetch(&self, call: &Call, room: &Room) -> Fetched {
        let client = match self.clients.get(call.route).await {
            Ok(client) => client,
            Err(error) => return Fetched { received: Err(error), credentials: Vec::new() },
        };
        let mut exchanges = Exchanges::new(client, call.timeout, room);
        exchanges.credentials.clone_from(&call.keys);
        // Only for its `Authorization` header, which is what the proxy is sent.
        let to_proxy = self.clients.proxy_for(&call.url).and_then(|proxy| client.get(proxy).build().ok());
        to_proxy.iter().for_each(|request| exchanges.note_credentials(request));
        let received = self.ask(call, &mut exchanges).await;
        Fetched { received, credentials: exchanges.credentials }
    }

    async fn ask(&self, call: &Call, exchanges: &mut Exchanges<'_>) -> Result<Received, Error> {
        let client = exchanges.client;
        let written = || -> reqwest::Result<Request> {
            let request = client.request(call.method.clone(), call.url.clone()).headers(call.headers.clone());
            match &call.body {
                // Some servers refuse an empty POST that does not state its length.
                Some(body) => request.header(CONTENT_LENGTH, body.len()).body(body.clone()).build(),
                None => request.build(),
            }
        };
        match self.send(call, exchanges, written).await? {
            refused if call.may_get_instead && POST_REFUSED.contains(&refused.reply.status) => drop(refused),
            answered => return Ok(answered),
        }
        let as_get = || {
            let (mut url, mut headers) = (call.url.clone(), call.headers.clone());
            url.query_pairs_mut()
                .extend_pairs(url::form_urlencoded::parse(call.body.as_deref().unwrap_or("").as_bytes()));
            headers.remove(CONTENT_TYPE);
            client.request(Method::GET, url).headers(headers).build()
        };
        self.send(call, exchanges, as_get).await
    }
}
