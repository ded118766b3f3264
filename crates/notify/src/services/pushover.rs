//! Pushover.

use super::*;

pub const KIND: Kind = Kind::new("pushover", &["token", "apiURL"], |settings| {
    let messages = below(&settings.url_or("apiURL", "https://api.pushover.net")?, &["1", "messages.json"]);
    Ok(Box::new(Pushover { messages, token: settings.required("token")? }))
});

struct Pushover {
    messages: Url,
    token: String,
}

#[async_trait]
impl Service for Pushover {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let form =
            [("token", &*self.token), ("user", letter.recipient()), ("message", &letter.message), ("priority", "0")];
        send(attempt.post(&self.messages)?.form(&form)).await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient)
    }
}
