//! Sends a provider's request with the credentials of its `authentication`.

use reqwest::header::AUTHORIZATION;
use reqwest::{Client, RequestBuilder, StatusCode};
use rollweir_api::analysis::{BasicAuth, OAuth2};

use crate::http::{Exchanges, Reply};
use crate::{Call, Error, Providers};

pub enum Credentials {
    /// An `Authorization` header, or else the user and password in the URL, if there are any.
    AsWritten,
    Basic(BasicAuth),
    OAuth2(OAuth2),
}

impl Credentials {
    /// As in Argo, a block without a `tokenUrl` is not in use.
    pub fn oauth2(settings: &OAuth2) -> Result<Option<Self>, Error> {
        if settings.token_url.is_empty() {
            return Ok(None);
        }
        if settings.client_id.is_empty() || settings.client_secret.is_empty() {
            return Err(Error::invalid("authentication.oauth2", "it needs clientId and clientSecret"));
        }
        Ok(Some(Self::OAuth2(settings.clone())))
    }

    pub fn basic(settings: &BasicAuth) -> Option<Self> {
        (!settings.username.is_empty() && !settings.password.is_empty()).then(|| Self::Basic(settings.clone()))
    }
}

impl Providers {
    /// `request` is called a second time if the server refuses a token that was kept from earlier.
    pub(crate) async fn send(
        &self,
        call: &Call,
        exchanges: &mut Exchanges<'_>,
        request: impl Fn(&Client) -> RequestBuilder,
    ) -> Result<Reply, Error> {
        let client = exchanges.client;
        let written = || request(client).headers(call.headers.clone()).build();
        let with_token = |token: &str| {
            let mut request = written()?;
            request.headers_mut().remove(AUTHORIZATION);
            RequestBuilder::from_parts(client.clone(), request).bearer_auth(token).build()
        };
        let request = match &call.credentials {
            Credentials::Basic(basic) if !written()?.headers().contains_key(AUTHORIZATION) => {
                let request = RequestBuilder::from_parts(client.clone(), written()?);
                request.basic_auth(&basic.username, Some(&basic.password)).build()?
            }
            Credentials::AsWritten | Credentials::Basic(_) => written()?,
            Credentials::OAuth2(settings) => {
                if let Some(token) = self.tokens.kept(settings, call.route) {
                    let reply = exchanges.exchange(with_token(&token)?).await?;
                    if reply.status != StatusCode::UNAUTHORIZED {
                        return Ok(reply);
                    }
                }
                with_token(&self.tokens.fetch(exchanges, settings, call.route).await?)?
            }
        };
        exchanges.exchange(request).await
    }
}
