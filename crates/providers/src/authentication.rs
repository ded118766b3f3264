//! Sends a provider's request with the credentials of its `authentication`.

use reqwest::header::AUTHORIZATION;
use reqwest::{Client, RequestBuilder, StatusCode};
use rollweir_api::analysis::{Authentication, BasicAuth, Header, OAuth2, Sigv4};

use crate::http::{self, Reply};
use crate::{Error, Providers};

/// The settings that both providers have.
pub struct Connection<'a> {
    pub authentication: &'a Authentication,
    pub headers: &'a [Header],
    pub insecure: bool,
}

impl Providers {
    /// `request` is called a second time if the server refuses a token that was kept from earlier.
    pub(crate) async fn send(
        &self,
        connection: &Connection<'_>,
        request: impl Fn(&Client) -> RequestBuilder,
    ) -> Result<Reply, Error> {
        let Authentication { basic_auth, oauth2, sigv4 } = connection.authentication;
        if *sigv4 != Sigv4::default() {
            return Err(Error::Sigv4);
        }
        let headers = http::headers(connection.headers)?;
        let client = self.clients.get(connection.insecure).await?;
        let attempt = async |token: Option<&str>| {
            let mut request = request(client).headers(headers.clone()).build()?;
            if token.is_some() || *basic_auth != BasicAuth::default() {
                request.headers_mut().remove(AUTHORIZATION);
                request = sign(RequestBuilder::from_parts(client.clone(), request), token, basic_auth)?.build()?;
            }
            http::exchange(client, request).await
        };
        if *oauth2 == OAuth2::default() {
            return attempt(None).await;
        }
        if let Some(token) = self.tokens.kept(oauth2, connection.insecure) {
            let reply = attempt(Some(&token)).await?;
            if reply.status != StatusCode::UNAUTHORIZED {
                return Ok(reply);
            }
        }
        attempt(Some(&self.tokens.fetch(client, oauth2, connection.insecure).await?)).await
    }
}

fn sign(request: RequestBuilder, token: Option<&str>, basic: &BasicAuth) -> Result<RequestBuilder, Error> {
    match token {
        Some(token) => Ok(request.bearer_auth(token)),
        None if basic.username.is_empty() || basic.password.is_empty() => {
            Err(Error::invalid("authentication.basicAuth", "it needs both username and password"))
        }
        None => Ok(request.basic_auth(&basic.username, Some(&basic.password))),
    }
}
