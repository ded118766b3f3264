//! Mattermost.

use super::*;

pub const KIND: Kind = Kind {
    block: &["attachments"],
    json_fields: &["attachments"],
    ..Kind::new("mattermost", &["apiURL", "token"], |settings| {
        Ok(Box::new(Mattermost {
            posts: below(&settings.url("apiURL")?, &["api", "v4", "posts"]),
            token: settings.required("token")?,
        }))
    })
};

struct Mattermost {
    posts: Url,
    token: String,
}

#[async_trait]
impl Service for Mattermost {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let attachments = letter.fields().json("attachments")?.as_array().cloned().unwrap_or_default();
        let post =
            json!({"channel_id": letter.recipient(), "message": letter.message, "props": {"attachments": attachments}});
        send(attempt.post(&self.posts)?.bearer_auth(&self.token).json(&post)).await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient)
    }
}
