//! Grafana's annotations.

use super::*;

pub const KIND: Kind = Kind {
    rate: MACHINE_RATE,
    ..Kind::new("grafana", &["apiUrl", "apiKey"], |settings| {
        Ok(Box::new(Grafana {
            annotations: below(&settings.url("apiUrl")?, &["annotations"]),
            key: settings.required("apiKey")?,
        }))
    })
};

struct Grafana {
    annotations: Url,
    key: String,
}

#[async_trait]
impl Service for Grafana {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let tags: Vec<&str> = letter.recipient().split('|').collect();
        let annotation =
            json!({"time": letter.at.as_millisecond(), "isRegion": false, "tags": tags, "text": letter.message});
        send(attempt.post(&self.annotations)?.bearer_auth(&self.key).json(&annotation)).await
    }
}
