//! Telegram.

use super::*;

pub const KIND: Kind = Kind::new("telegram", &["token", "apiURL"], |settings| {
    let (api, bot) =
        (settings.url_or("apiURL", "https://api.telegram.org")?, format!("bot{}", settings.required("token")?));
    Ok(Box::new(Telegram(below(&api, &[&bot, "sendMessage"]))))
});

struct Telegram(Url);

#[async_trait]
impl Service for Telegram {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let channel = format!("@{}", letter.recipient());
        let mut form = vec![("text", letter.message.as_str()), ("parse_mode", "Markdown")];
        if letter.recipient().starts_with('-') {
            form.extend(["chat_id", "message_thread_id"].into_iter().zip(letter.recipient().split('|')));
        } else {
            form.push(("chat_id", &channel));
        }
        let reply = exchange(attempt.post(&self.0)?.form(&form)).await?;
        if reply["ok"] == true { Ok(()) } else { Err("Telegram answered without ok".into()) }
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient)
    }
}
