//! Gets tokens by OAuth2's client-credentials flow, and keeps them until shortly before they expire.

use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::ACCEPT;
use rollweir_queries::Error::Unparsable;
use rollweir_queries::{OAuth2, Reply, Route, http_url};
use serde_json::Value;
use tokio::time::Instant;
use url::form_urlencoded;

use crate::Error;
use crate::http::Exchanges;

const EXPIRY_MARGIN: Duration = Duration::from_secs(30);
const LONGEST_KEPT: Duration = Duration::from_secs(3600);
const MAX_KEPT: usize = 256;
const MAX_REPLY_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Tokens(Mutex<Vec<Kept>>);

/// A token is only ever given to a metric that holds the same secret.
struct Kept {
    settings: OAuth2,
    route: Route,
    token: String,
    until: Instant,
}

impl Kept {
    fn is_for(&self, settings: &OAuth2, route: Route) -> bool {
        self.settings == *settings && self.route == route
    }
}

impl Tokens {
    pub fn kept(&self, settings: &OAuth2, route: Route) -> Option<String> {
        let mut tokens = self.0.lock();
        let now = Instant::now();
        tokens.retain(|kept| kept.until > now);
        tokens.iter().find(|kept| kept.is_for(settings, route)).map(|kept| kept.token.clone())
    }

    pub async fn fetch(&self, exchanges: &mut Exchanges<'_>, settings: &OAuth2, route: Route) -> Result<String, Error> {
        let asked = Instant::now();
        let (token, lifetime) = request(exchanges, settings).await.map_err(|error| Error::Token(Box::new(error)))?;
        let until = asked + lifetime.min(LONGEST_KEPT).saturating_sub(EXPIRY_MARGIN);
        let mut tokens = self.0.lock();
        tokens.retain(|kept| !kept.is_for(settings, route));
        if tokens.len() == MAX_KEPT {
            tokens.remove(0);
        }
        tokens.push(Kept { settings: settings.clone(), route, token: token.clone(), until });
        Ok(token)
    }
}

/// Servers differ in where they want the client's credentials, so the header is tried first and then the form.
async fn request(exchanges: &mut Exchanges<'_>, settings: &OAuth2) -> Result<(String, Duration), Error> {
    let url = http_url("authentication.oauth2.tokenUrl", &settings.token_url)?;
    let client = exchanges.client;
    let post = || client.post(url.clone()).header(ACCEPT, "application/json");
    let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let scope = settings.scopes.join(" ");
    let mut form = vec![("grant_type", "client_credentials")];
    form.extend((!scope.is_empty()).then_some(("scope", scope.as_str())));

    let in_header = post().basic_auth(encoded(&settings.client_id), Some(encoded(&settings.client_secret)));
    if let Ok(granted) = read(&exchanges.exchange(in_header.form(&form).build()?).await?.reply) {
        return Ok(granted);
    }
    form.extend([("client_id", settings.client_id.as_str()), ("client_secret", settings.client_secret.as_str())]);
    read(&exchanges.exchange(post().form(&form).build()?).await?.reply)
}

/// The reply is JSON or, from some servers, a form. A token with no stated lifetime is used once.
fn read(reply: &Reply) -> Result<(String, Duration), Error> {
    reply.require_success()?;
    if reply.body.len() > MAX_REPLY_BYTES {
        return Err(Unparsable(format!("it is larger than the limit of {} KiB", MAX_REPLY_BYTES >> 10)).into());
    }
    let fields: Value =
        serde_json::from_slice(&reply.body).unwrap_or_else(|_| form_urlencoded::parse(&reply.body).collect());
    let token = fields["access_token"].as_str().filter(|token| !token.is_empty());
    let token = token.ok_or_else(|| Unparsable("it has no access_token".to_owned()))?;
    let lifetime = &fields["expires_in"];
    let seconds = lifetime.as_u64().or_else(|| lifetime.as_str()?.parse().ok()).unwrap_or(0);
    Ok((token.to_owned(), Duration::from_secs(seconds)))
}
