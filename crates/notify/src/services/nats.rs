//! NATS.

use async_nats::{ConnectErrorKind, ConnectOptions, HeaderMap, HeaderName, HeaderValue, ServerAddr};

use super::*;
use crate::attempt::REQUEST_TIME;

pub const KIND: Kind =
    Kind { rate: MACHINE_RATE, ..Kind::new("nats", &["url", "headers", "nkey", "username", "password"], build) };

struct Nats {
    servers: Vec<ServerAddr>,
    headers: HeaderMap,
    seed: Option<String>,
    login: Option<(String, String)>,
}

fn build(settings: Settings) -> Built {
    let mut servers = Vec::new();
    for address in settings.required("url")?.split(',') {
        let server: &ServerAddr =
            servers.push_mut(address.trim().parse().map_err(|_| "url is not that of a NATS server")?);
        settings.owner.may_call(server.host())?;
    }
    let mut headers = HeaderMap::new();
    for (name, value) in settings.get("headers").texts_by_name() {
        let header = name.parse::<HeaderName>().ok().zip(value.trim().parse::<HeaderValue>().ok());
        let (name, value) =
            header.ok_or_else(|| format!("the header {name} has a character that a header cannot have"))?;
        headers.insert(name, value);
    }
    let in_url = servers.iter().find_map(|it| Some((it.username()?.to_owned(), it.password()?.to_owned())));
    let login = settings.required("username").ok().map(|user| (user, settings.text("password"))).or(in_url);
    Ok(Box::new(Nats { servers, headers, seed: settings.required("nkey").ok(), login }))
}

#[async_trait]
impl Service for Nats {
    async fn send(&self, letter: &Letter, _attempt: &Attempt<'_>) -> Sent {
        let options =
            ConnectOptions::new().ignore_discovered_servers().max_reconnects(1).connection_timeout(REQUEST_TIME);
        let options = self.seed.iter().cloned().fold(options, ConnectOptions::nkey);
        let options =
            self.login.iter().cloned().fold(options, |it, (user, password)| it.user_and_password(user, password));
        let client = options.connect(self.servers.as_slice()).await.map_err(|error| match error.kind() {
            kind @ (ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation) => {
                kind.to_string().into()
            }
            kind => Failure::passing(format!("cannot connect: {kind}")),
        })?;
        let (subject, payload) = (letter.recipient().to_owned(), letter.message.clone().into());
        client.publish_with_headers(subject, self.headers.clone(), payload).await.map_err(|error| error.to_string())?;
        client.flush().await.map_err(Failure::passing)
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        if recipient.contains(char::is_whitespace) {
            Err("a subject has no spaces".into())
        } else {
            needs_recipient(recipient)
        }
    }
}
