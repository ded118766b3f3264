//! Microsoft Teams' connectors, which take a MessageCard.

use reqwest::header::CONTENT_TYPE;

use super::*;

pub const KIND: Kind = Kind {
    block: &["template", "title", "summary", "text", "themeColor", "facts", "sections", "potentialAction"],
    json_fields: &["facts", "sections", "potentialAction"],
    merges_blocks: true,
    ..Kind::new("teams", &["recipientUrls"], |settings| Ok(Box::new(Teams(settings.urls("recipientUrls")?))))
};

struct Teams(ByRecipient<Result<Url, String>>);

#[async_trait]
impl Service for Teams {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let body = letter.fields().text_or("template", &card(letter)?.to_string());
        let request = attempt.post(&self.0.url(letter.recipient())?)?.header(CONTENT_TYPE, "application/json");
        // A connector answers 200 whatever happens, and tells of a limit only in its text.
        match exchange(request.body(body)).await? {
            reply if reply == 1 => Ok(()),
            Value::String(text) if text.contains("429") => Err(Failure::passing("Teams is limiting the rate")),
            _ => Err("Teams did not answer 1; a Workflows URL needs the type teams-workflows".into()),
        }
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        self.0.url(recipient).map(drop)
    }
}

fn card(letter: &Letter) -> Result<Value, String> {
    let block = letter.fields();
    let mut sections = block.json("sections")?.as_array().cloned().unwrap_or_default();
    sections.extend(Some(block.json("facts")?).filter(|it| !it.is_null()).map(|facts| json!({"facts": facts})));
    Ok(without_blanks(json!({
        "@type": "MessageCard",
        "context": "https://schema.org/extensions",
        "title": block.text("title"),
        "summary": block.text("summary"),
        "text": block.text_or("text", &letter.message),
        "themeColor": block.text("themeColor"),
        "potentialAction": block.json("potentialAction")?,
        "sections": sections,
    })))
}
