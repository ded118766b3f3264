//! Google Chat.

use super::*;
use crate::fields::parse_yaml;

pub const KIND: Kind = Kind {
    block: &["cards", "cardsV2", "threadKey"],
    merges_blocks: true,
    ..Kind::new("googlechat", &["webhooks"], |settings| Ok(Box::new(GoogleChat(settings.urls("webhooks")?))))
};

struct GoogleChat(ByRecipient<Result<Url, String>>);

#[async_trait]
impl Service for GoogleChat {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let yaml = |field| parse_yaml(&block.text(field)).map_err(|error| format!("googlechat.{field}: {error}"));
        let (cards, new_cards) = (yaml("cards")?, yaml("cardsV2")?);
        let numbered = Fields(&new_cards).items().enumerate();
        let numbered: Vec<Value> =
            numbered.map(|(index, it)| json!({"cardId": format!("card-{index}"), "card": it.0})).collect();
        let text = if cards.is_null() && numbered.is_empty() { &letter.message } else { "" };
        let mut request = attempt.post(&self.0.url(letter.recipient())?)?;
        if let Ok(key) = block.required("threadKey") {
            request =
                request.query(&[("threadKey", &*key), ("messageReplyOption", "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD")]);
        }
        let reply =
            exchange(request.json(&without_blanks(json!({"text": text, "cards": cards, "cardsV2": numbered})))).await?;
        reply["error"]["code"]
            .as_u64()
            .map_or(Ok(()), |code| Err(format!("Google Chat answered with error {code}").into()))
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        self.0.url(recipient).map(drop)
    }
}
