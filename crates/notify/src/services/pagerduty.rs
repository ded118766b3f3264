//! PagerDuty's REST API, which opens an incident.

use super::*;

pub const KIND: Kind = Kind {
    block: &["title", "body", "urgency", "priorityId"],
    needs_block: true,
    ..Kind::new("pagerduty", &["token", "from", "apiURL"], build)
};

struct Incidents {
    api: Url,
    token: String,
    from: String,
}

fn build(settings: Settings) -> Built {
    let api = settings.url_or("apiURL", "https://api.pagerduty.com")?;
    Ok(Box::new(Incidents { api, token: settings.required("token")?, from: settings.word("from") }))
}

#[async_trait]
impl Service for Incidents {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let incident = without_blanks(json!({
            "type": "incident",
            "title": block.text("title"),
            "urgency": block.text("urgency"),
            "service": {"id": letter.recipient(), "type": "service_reference"},
            "priority": block.required("priorityId").ok().map(|id| json!({"id": id, "type": "priority"})),
            "body": {"type": "incident_details", "details": block.text("body")},
        }));
        let request = attempt.post(&below(&self.api, &["incidents"]))?.header("from", &self.from);
        let request = request.header("authorization", format!("Token token={}", self.token));
        send(request.header("accept", "application/vnd.pagerduty+json;version=2").json(&json!({"incident": incident})))
            .await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient)
    }
}
