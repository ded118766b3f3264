//! Webex.

use super::*;

pub const KIND: Kind = Kind::new("webex", &["token", "apiURL"], |settings| {
    let messages = below(&settings.url_or("apiURL", "https://webexapis.com")?, &["v1", "messages"]);
    Ok(Box::new(Webex { messages, token: settings.required("token")? }))
});

struct Webex {
    messages: Url,
    token: String,
}

#[async_trait]
impl Service for Webex {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let to = if letter.recipient().contains('@') { "toPersonEmail" } else { "roomId" };
        let message = json!({to: letter.recipient(), "markdown": letter.message});
        send(attempt.post(&self.messages)?.bearer_auth(&self.token).json(&message)).await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient)
    }
}
