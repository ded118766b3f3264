//! Sends a provider's request with its credentials.

use reqwest::header::AUTHORIZATION;
use reqwest::{Request, RequestBuilder, StatusCode};
use rollweir_queries::{Call, Credentials};

use crate::http::{Exchanges, Received};
use crate::{Error, Providers};

impl Providers {
    /// `written` is called a second time if the server refuses a token that was kept from earlier.
    pub(crate) async fn send(
        &self,
        call: &Call,
        exchanges: &mut Exchanges<'_>,
        written: impl Fn() -> reqwest::Result<Request>,
    ) -> Result<Received, Error> {
        let client = exchanges.client;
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
                    let received = exchanges.exchange(with_token(&token)?).await?;
                    if received.reply.status != StatusCode::UNAUTHORIZED {
                        return Ok(received);
                    }
                }
                with_token(&self.tokens.fetch(exchanges, settings, call.route).await?)?
            }
            // Boxed, so that the measurements that need none of it take no memory for it.
            Credentials::Aws { service, identity } => {
                return Box::pin(self.send_signed(service, identity, exchanges, written()?)).await;
            }
        };
        exchanges.exchange(request).await
    }
}
