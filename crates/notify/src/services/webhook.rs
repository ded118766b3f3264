//! Any HTTP endpoint.

use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HOST, HeaderMap, HeaderName, HeaderValue, TRANSFER_ENCODING};

use super::*;

pub const KIND: Kind = Kind {
    block: &["method", "path", "body"],
    has_block_per_name: true,
    rate: MACHINE_RATE,
    ..Kind::new("webhook", &["url", "headers", "basicAuth"], build)
};

struct Webhook {
    url: Url,
    headers: HeaderMap,
    login: Option<(String, String)>,
}

fn build(settings: Settings) -> Built {
    let mut headers = HeaderMap::new();
    for header in settings.get("headers").items() {
        let name = header.required("name").map_err(|_| "headers must be a list of name and value")?;
        let invalid = || format!("the header {name} has a character that a header cannot have");
        let value = HeaderValue::from_bytes(header.word("value").as_bytes()).map_err(|_| invalid())?;
        headers.try_insert(HeaderName::try_from(&name).map_err(|_| invalid())?, value).map_err(|it| it.to_string())?;
    }
    // Go takes these from the request itself.
    [HOST, CONTENT_LENGTH, TRANSFER_ENCODING].iter().for_each(|name| drop(headers.remove(name)));
    let login = settings.basic_auth().inspect(|_| drop(headers.remove(AUTHORIZATION)));
    Ok(Box::new(Webhook { url: settings.url("url")?, headers, login }))
}

#[async_trait]
impl Service for Webhook {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let method =
            block.text_or("method", "GET").trim().to_uppercase().parse().map_err(|_| "the method is not one")?;
        let url = match block.word("path").as_str() {
            "" => self.url.clone(),
            path => {
                let joined = format!("{}/{}", self.url.as_str().trim_end_matches('/'), path.trim_start_matches('/'));
                joined.parse().map_err(|_| "the path makes no URL")?
            }
        };
        let body = if block.is_set() { block.text("body") } else { letter.message.clone() };
        let mut request = attempt.request(method, url)?.headers(self.headers.clone()).body(body);
        if let Some((user, password)) = &self.login {
            request = request.basic_auth(user, Some(password));
        }
        send(request).await
    }
}
