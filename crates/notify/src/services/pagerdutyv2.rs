//! PagerDuty's Events API.

use super::*;

pub const KIND: Kind = Kind {
    block: &["summary", "severity", "source", "component", "group", "class", "url", "dedupKey"],
    needs_block: true,
    ..Kind::new("pagerdutyv2", &["serviceKeys", "apiURL"], build)
};

struct Events {
    api: Url,
    keys: ByRecipient<String>,
}

fn build(settings: Settings) -> Built {
    Ok(Box::new(Events {
        api: settings.url_or("apiURL", "https://events.pagerduty.com")?,
        keys: settings.keys("serviceKeys")?,
    }))
}

#[async_trait]
impl Service for Events {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let event = without_blanks(json!({
            "routing_key": self.keys.get(letter.recipient())?,
            "event_action": "trigger",
            "dedup_key": block.text("dedupKey"),
            // What Argo Rollouts calls itself here, and so what users' event rules match.
            "client": "ArgoCD",
            "client_url": block.text("url"),
            "payload": picked(block, &["summary", "severity", "source", "component", "group", "class"]),
        }));
        send(attempt.post(&below(&self.api, &["v2", "enqueue"]))?.json(&event)).await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        self.keys.get(recipient).map(drop)
    }
}
