//! Google Cloud Pub/Sub, by its REST API.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::jwt::{AccessToken, SigningKey};
use super::*;

pub const KIND: Kind = Kind {
    block: &["attributes"],
    rate: MACHINE_RATE,
    ..Kind::new("gcppubsub", &["project", "topic", "keyFile", "apiURL"], build)
};

const SCOPE: &str = "https://www.googleapis.com/auth/pubsub";
const TOKEN_PATH: &str = "computeMetadata/v1/instance/service-accounts/default/token";

struct PubSub {
    topics: Url,
    topic: String,
    /// Without one, the pod's own identity serves.
    key_file: Option<String>,
    token: AccessToken,
}

fn build(settings: Settings) -> Built {
    settings.require_operator("gcppubsub, which acts with the controller's files or identity")?;
    let api = settings.url_or("apiURL", "https://pubsub.googleapis.com")?;
    Ok(Box::new(PubSub {
        topics: below(&api, &["v1", "projects", &settings.required("project")?, "topics"]),
        topic: settings.word("topic"),
        key_file: settings.required("keyFile").ok().or_else(|| std::env::var("GOOGLE_APPLICATION_CREDENTIALS").ok()),
        token: AccessToken::default(),
    }))
}

#[async_trait]
impl Service for PubSub {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let token = self.token.get_or("access_token", self.log_in(attempt)).await?;
        let topic = if letter.recipient().is_empty() { &self.topic } else { letter.recipient() };
        let attributes = letter.fields().get("attributes").texts_by_name();
        let message = without_blanks(json!({"data": STANDARD.encode(&letter.message), "attributes": attributes}));
        let request = attempt.post(&below(&self.topics, &[&format!("{topic}:publish")]))?;
        send(request.bearer_auth(token).json(&json!({"messages": [message]}))).await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient).or_else(|_| needs_recipient(&self.topic))
    }
}

impl PubSub {
    async fn log_in(&self, attempt: &Attempt<'_>) -> Result<Value, Failure> {
        let Some(file) = &self.key_file else {
            let host = std::env::var("GCE_METADATA_HOST").unwrap_or_else(|_| "metadata.google.internal".to_owned());
            return exchange(
                attempt.client.get(format!("http://{host}/{TOKEN_PATH}")).header("metadata-flavor", "Google"),
            )
            .await;
        };
        let text = tokio::fs::read(file).await.map_err(|error| format!("cannot read keyFile: {error}"))?;
        let account: Value = serde_json::from_slice(&text).unwrap_or_default();
        let account = Fields(&account);
        let key =
            SigningKey::parse(&account.text("private_key")).ok_or("keyFile is not the key of a service account")?;
        let url = account.text_or("token_uri", "https://oauth2.googleapis.com/token");
        let proof = key.token(json!({"iss": account.text("client_email"), "aud": url, "scope": SCOPE}))?;
        let form = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &proof)];
        exchange(attempt.client.post(&url).form(&form)).await
    }
}
