//! Mail, over SMTP.

use std::net::IpAddr;
use std::sync::OnceLock;

use lettre::message::header::ContentType;
use lettre::message::{Mailbox, MessageBuilder};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Tls, TlsParameters};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};

use super::*;
use crate::attempt::REQUEST_TIME;

pub const KIND: Kind = Kind {
    block: &["subject", "body"],
    merges_blocks: true,
    ..Kind::new("email", &["host", "port", "from", "username", "password", "html"], build)
};

const SMTP_PORT: u16 = 25;
const TLS_PORT: u16 = 465;

struct Email {
    host: String,
    port: u16,
    from: Mailbox,
    login: Option<Credentials>,
    is_html: bool,
    is_insecure: bool,
    /// Made on first use, as it reads the system's certificates.
    transport: OnceLock<AsyncSmtpTransport<Tokio1Executor>>,
}

fn build(settings: Settings) -> Built {
    let host = settings.required("host")?;
    settings.owner.may_call(&host)?;
    Ok(Box::new(Email {
        host,
        port: settings.text_or("port", &SMTP_PORT.to_string()).trim().parse().map_err(|_| "port is not a port")?,
        from: settings.required("from")?.parse().map_err(|_| "from is not an address")?,
        login: settings.required("username").ok().map(|user| Credentials::new(user, settings.text("password"))),
        is_html: settings.flag("html"),
        is_insecure: settings.flag("insecure_skip_verify") || settings.flag("insecureSkipVerify"),
        transport: OnceLock::new(),
    }))
}

#[async_trait]
impl Service for Email {
    async fn send(&self, letter: &Letter, _attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let subject = block.text("subject").split_whitespace().collect::<Vec<_>>().join(" ");
        let kind = if self.is_html { ContentType::TEXT_HTML } else { ContentType::TEXT_PLAIN };
        let head = Message::builder().from(self.from.clone()).subject(subject).message_id(None).header(kind);
        let head = addresses(letter.recipient())?.into_iter().fold(head, MessageBuilder::to);
        let mail = head.body(block.text_or("body", &letter.message)).map_err(|error| error.to_string())?;
        self.transport()?.send(mail).await.map(drop).map_err(|error| match error.status() {
            // The server's words may quote the login.
            Some(code) if error.is_permanent() => Failure::Lasting(format!("the mail server answered {code}")),
            Some(code) => Failure::passing(format!("the mail server answered {code}")),
            None if error.is_client() => Failure::Lasting(error.to_string()),
            None => Failure::passing(error),
        })
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        addresses(recipient).map(drop)
    }
}

impl Email {
    fn transport(&self) -> Result<&AsyncSmtpTransport<Tokio1Executor>, String> {
        if let Some(transport) = self.transport.get() {
            return Ok(transport);
        }
        let trust = TlsParameters::builder(self.host.clone()).dangerous_accept_invalid_certs(self.is_insecure);
        let trust = trust.build().map_err(|error| error.to_string())?;
        let is_local = self.host == "localhost" || self.host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
        let tls = match self.port {
            TLS_PORT => Tls::Wrapper(trust),
            // A password never crosses a network in the clear.
            _ if self.login.is_some() && !is_local => Tls::Required(trust),
            _ => Tls::Opportunistic(trust),
        };
        let builder = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(&self.host).port(self.port).tls(tls);
        let builder = self.login.iter().cloned().fold(builder, |builder, login| builder.credentials(login));
        Ok(self.transport.get_or_init(|| builder.timeout(Some(REQUEST_TIME)).build()))
    }
}

fn addresses(recipient: &str) -> Result<Vec<Mailbox>, String> {
    recipient.split(',').map(|it| it.trim().parse().map_err(|_| format!("{it:?} is not a mail address"))).collect()
}
