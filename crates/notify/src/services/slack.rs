//! Slack, with threads and updates.

use super::*;

pub const KIND: Kind = Kind {
    block: &["attachments", "blocks", "username", "icon", "groupingKey", "notifyBroadcast", "deliveryPolicy"],
    json_fields: &["attachments", "blocks"],
    ..Kind::new("slack", &["token", "apiURL", "username", "icon", "disableUnfurl"], build)
};

const PASSING_ERRORS: [&str; 5] =
    ["ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"];

type Form = Vec<(&'static str, String)>;

struct Slack {
    api: Url,
    token: String,
    username: String,
    icon: String,
    unfurls: bool,
}

fn build(settings: Settings) -> Built {
    Ok(Box::new(Slack {
        api: settings.url_or("apiURL", "https://slack.com/api/")?,
        token: settings.required("token")?,
        username: settings.text("username"),
        icon: settings.word("icon"),
        unfurls: !settings.flag("disableUnfurl"),
    }))
}

#[async_trait]
impl Service for Slack {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let (block, form) = (letter.fields(), self.form(letter)?);
        let key = Some(block.text("groupingKey")).filter(|it| !it.is_empty()).map(|it| attempt.thread_key(letter, &it));
        let parent = key.as_ref().and_then(|key| attempt.threads.thread(key));
        let parent = parent.as_deref().and_then(|thread| thread.split_once('/'));
        let policy = block.word("deliveryPolicy");
        // The update goes first: unlike the post, it does no harm if it is repeated.
        if let Some((channel, time)) = parent.filter(|_| policy == "Update" || policy == "PostAndUpdate") {
            let place = [("channel", channel), ("ts", time), ("as_user", "true")];
            self.call(attempt, "chat.update", &form, &place).await?;
            if policy == "Update" {
                return Ok(());
            }
        }
        let mut place = vec![("channel", letter.recipient())];
        place.extend(parent.map(|(_, time)| ("thread_ts", time)));
        place.extend(block.flag("notifyBroadcast").then_some(("reply_broadcast", "true")));
        let reply = self.call(attempt, "chat.postMessage", &form, &place).await?;
        if let (Some(key), None, Some(channel), Some(time)) =
            (key, parent, reply["channel"].as_str(), reply["ts"].as_str())
        {
            attempt.threads.began_thread(&key, &format!("{channel:.32}/{time:.32}"));
        }
        Ok(())
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient)
    }
}

impl Slack {
    fn form(&self, letter: &Letter) -> Result<Form, String> {
        let block = letter.fields();
        let mut form = vec![("token", self.token.clone()), ("text", letter.message.clone())];
        form.extend(
            Some(block.text_or("username", &self.username)).filter(|it| !it.is_empty()).map(|it| ("username", it)),
        );
        match block.text_or("icon", &self.icon) {
            icon if icon.starts_with(':') && icon.ends_with(':') => form.push(("icon_emoji", icon)),
            icon if icon.starts_with("http") => form.push(("icon_url", icon)),
            _ => {}
        }
        // An empty list is sent too, so that an update takes away the earlier attachments.
        match block.json("attachments")? {
            Value::Null => form.extend(block.is_set().then(|| ("attachments", "[]".to_owned()))),
            attachments => form.push(("attachments", attachments.to_string())),
        }
        form.extend(Some(block.json("blocks")?).filter(|it| !it.is_null()).map(|it| ("blocks", it.to_string())));
        if !self.unfurls {
            form.extend(["unfurl_links", "unfurl_media"].map(|field| (field, "false".to_owned())));
        }
        Ok(form)
    }

    async fn call(
        &self,
        attempt: &Attempt<'_>,
        method: &str,
        form: &Form,
        place: &[(&str, &str)],
    ) -> Result<Value, Failure> {
        let fields: Vec<_> =
            form.iter().map(|(name, value)| (*name, value.as_str())).chain(place.iter().copied()).collect();
        let reply = exchange(attempt.post(&below(&self.api, &[method]))?.form(&fields)).await?;
        match reply["error"].as_str().unwrap_or("without ok") {
            _ if reply["ok"] == true => Ok(reply),
            error if PASSING_ERRORS.contains(&error) => Err(Failure::passing(format!("Slack answered {error}"))),
            error => Err(format!("Slack answered {error:.64}").into()),
        }
    }
}
