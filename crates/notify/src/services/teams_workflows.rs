//! Microsoft Teams' Workflows, which take an Adaptive Card.

use super::*;

pub const KIND: Kind = Kind {
    block: &["adaptiveCard", "title", "text", "themeColor", "facts", "sections", "potentialAction"],
    json_fields: &["adaptiveCard", "facts", "sections", "potentialAction"],
    merges_blocks: true,
    ..Kind::new("teams-workflows", &["recipientUrls"], |it| Ok(Box::new(Workflows(it.urls("recipientUrls")?))))
};

struct Workflows(ByRecipient<Result<Url, String>>);

#[async_trait]
impl Service for Workflows {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let card = match letter.fields().json("adaptiveCard")? {
            Value::Null => card(letter)?,
            own => own,
        };
        let attachment = json!({"contentType": "application/vnd.microsoft.card.adaptive", "content": card});
        let body = json!({"type": "message", "attachments": [attachment]});
        send(attempt.post(&self.0.url(letter.recipient())?)?.json(&body)).await
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        self.0.url(recipient).map(drop)
    }
}

/// Made from the fields of a MessageCard.
fn card(letter: &Letter) -> Result<Value, String> {
    let block = letter.fields();
    let (facts, sections, actions) = (block.json("facts")?, block.json("sections")?, block.json("potentialAction")?);
    let title =
        json!({"text": block.text("title"), "size": "Large", "weight": "Bolder", "color": block.text("themeColor")});
    let texts =
        [title, json!({"text": block.text_or("text", &letter.message)})].into_iter().filter(|it| it["text"] != "");
    let texts = texts.map(|mut text| {
        (text["type"], text["wrap"]) = ("TextBlock".into(), true.into());
        without_blanks(text)
    });
    let fact_lists = [Fields(&facts)].into_iter().chain(Fields(&sections).items().map(|section| section.get("facts")));
    let body: Vec<Value> = texts.chain(fact_lists.filter_map(fact_set)).collect();
    let links: Vec<Value> = Fields(&actions).items().filter_map(link).collect();
    Ok(without_blanks(json!({"type": "AdaptiveCard", "version": "1.4", "body": body, "actions": links})))
}

fn fact_set(list: Fields) -> Option<Value> {
    let named = list.items().filter(|fact| fact.get("name").is_set());
    let facts: Vec<Value> =
        named.map(|fact| json!({"title": fact.text("name"), "value": fact.text("value")})).collect();
    (!facts.is_empty()).then(|| json!({"type": "FactSet", "facts": facts}))
}

fn link(action: Fields) -> Option<Value> {
    let url = action.0["targets"][0]["uri"].as_str().filter(|_| action.text("@type") == "OpenUri")?;
    Some(json!({"type": "Action.OpenUrl", "title": action.text("name"), "url": url}))
}
