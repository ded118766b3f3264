//! New Relic's deployment markers.

use super::*;

pub const KIND: Kind = Kind {
    block: &["revision", "changelog", "description", "user"],
    needs_block: true,
    ..Kind::new("newrelic", &["apiKey", "apiURL"], |settings| {
        Ok(Box::new(NewRelic {
            api: settings.url_or("apiURL", "https://api.newrelic.com")?,
            key: settings.required("apiKey")?,
        }))
    })
};

struct NewRelic {
    api: Url,
    key: String,
}

#[async_trait]
impl Service for NewRelic {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let mut deployment = picked(letter.fields(), &["revision", "changelog", "user"]);
        deployment["description"] = letter.fields().text_or("description", &letter.message).into();
        let url = below(&self.api, &["v2", "applications", letter.recipient(), "deployments.json"]);
        send(attempt.post(&url)?.header("x-api-key", &self.key).json(&json!({"deployment": deployment}))).await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient)
    }
}
