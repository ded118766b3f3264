//! Opsgenie.

use super::*;

pub const KIND: Kind = Kind {
    block: &["description", "priority", "alias", "note", "entity", "user", "actions", "tags", "details", "visibleTo"],
    ..Kind::new("opsgenie", &["apiUrl", "apiKeys"], build)
};

struct Opsgenie {
    api: Url,
    keys: ByRecipient<String>,
}

fn build(settings: Settings) -> Built {
    // Argo takes a host, and uses TLS if its name has "api" in it.
    let url = match settings.text_or("apiUrl", "api.opsgenie.com").trim() {
        url if url.contains("://") => url.to_owned(),
        host if host.contains("api") => format!("https://{host}"),
        host => format!("http://{host}"),
    };
    Ok(Box::new(Opsgenie { api: settings.checked_url("apiUrl", &url)?, keys: settings.keys("apiKeys")? }))
}

#[async_trait]
impl Service for Opsgenie {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let mut alert = picked(block, &["description", "priority", "alias", "note", "entity", "user"]);
        alert["message"] = letter.message.as_str().into();
        // What Argo Rollouts calls itself here, and so what users' routing rules match.
        alert["source"] = "Argo CD".into();
        alert["responders"] = json!([{"type": "team", "id": letter.recipient()}]);
        alert["visibleTo"] =
            block.get("visibleTo").items().map(|it| picked(it, &["type", "id", "name", "username"])).collect();
        alert["details"] = json!(block.get("details").texts_by_name());
        (alert["actions"], alert["tags"]) = (block.get("actions").words().into(), block.get("tags").words().into());
        let key = format!("GenieKey {}", self.keys.get(letter.recipient())?);
        send(
            attempt
                .post(&below(&self.api, &["v2", "alerts"]))?
                .header("authorization", key)
                .json(&without_blanks(alert)),
        )
        .await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        self.keys.get(recipient).map(drop)
    }
}
