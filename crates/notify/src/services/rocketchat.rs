//! Rocket.Chat.

use super::*;

pub const KIND: Kind = Kind {
    block: &["attachments"],
    json_fields: &["attachments"],
    ..Kind::new("rocketchat", &["serverUrl", "email", "password", "alias", "icon", "avatar"], build)
};

struct RocketChat {
    api: Url,
    login: [(&'static str, String); 2],
    looks: Value,
}

fn build(settings: Settings) -> Built {
    Ok(Box::new(RocketChat {
        api: below(&settings.url("serverUrl")?, &["api", "v1"]),
        login: [("user", settings.required("email")?), ("password", settings.text("password"))],
        looks: json!({"alias": settings.text("alias"), "emoji": settings.word("icon"), "avatar": settings.word("avatar")}),
    }))
}

#[async_trait]
impl Service for RocketChat {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let session = exchange(attempt.post(&below(&self.api, &["login"]))?.form(&self.login)).await?;
        let session = Fields(&session["data"]);
        let mut post = self.looks.clone();
        post[if letter.recipient().starts_with(['#', '@']) { "channel" } else { "roomId" }] = letter.recipient().into();
        (post["text"], post["attachments"]) = (letter.message.as_str().into(), letter.fields().json("attachments")?);
        let request = attempt.post(&below(&self.api, &["chat.postMessage"]))?.json(&without_blanks(post));
        let reply = exchange(
            request.header("x-auth-token", session.text("authToken")).header("x-user-id", session.text("userId")),
        );
        if reply.await?["success"] == true { Ok(()) } else { Err("Rocket.Chat answered without success".into()) }
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient)
    }
}
