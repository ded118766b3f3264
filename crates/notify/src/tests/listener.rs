//! Stands in for any service, and notes what it is sent.

use axum::extract::Request;
use axum::response::Response;
use parking_lot::Mutex;

use super::*;

const HEADERS: [&str; 8] =
    ["authorization", "content-type", "from", "x-key", "x-api-key", "x-auth-token", "x-user-id", "x-amz-target"];
/// They differ from one sending to the next.
const PASSING_FIELDS: [&str; 3] = ["time", "startsAt", "cardId"];

pub struct Listener {
    pub host: String,
    pub url: String,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Listener {
    /// `answer` is given the method and the path.
    pub async fn start(answer: impl Fn(&str, &str) -> Response<String> + Clone + Send + Sync + 'static) -> Self {
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (host, requests) = (socket.local_addr().unwrap().to_string(), Arc::new(Mutex::new(Vec::new())));
        let noted = requests.clone();
        let router = axum::Router::new().fallback(async move |request: Request| {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            noted.lock().push(describe(&head, &body));
            answer(head.method.as_str(), head.uri.path())
        });
        tokio::spawn(async { axum::serve(socket, router).await });
        Self { url: format!("http://{host}"), host, requests }
    }

    pub fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.requests.lock())
    }
}

/// In a form in which two requests that mean the same are equal.
fn describe(head: &http::request::Parts, body: &[u8]) -> Value {
    let header = |name: &str| head.headers.get(name).map(|value| value.to_str().unwrap());
    // A signature has the time in it.
    let signed = |value: &str| ["Bearer ey", "AWS4-HMAC-SHA256"].into_iter().find(|start| value.starts_with(start));
    let headers: Value = HEADERS.iter().map(|name| (*name, header(name).map(|it| signed(it).unwrap_or(it)))).collect();
    let form = |text: &[u8]| -> Value {
        url::form_urlencoded::parse(text).map(|(name, it)| (name, json_or_text(&it))).collect()
    };
    let is_form = header("content-type") == Some("application/x-www-form-urlencoded");
    tidied(json!({
        "request": format!("{} {}", head.method, head.uri.path()),
        "query": form(head.uri.query().unwrap_or_default().as_bytes()),
        "headers": headers,
        "body": if is_form { form(body) } else { json_or_text(str::from_utf8(body).unwrap()) },
    }))
}

fn json_or_text(text: &str) -> Value {
    serde_json::from_str(text).ok().filter(|_| text.starts_with(['{', '['])).unwrap_or_else(|| text.into())
}

fn tidied(value: Value) -> Value {
    let is_blank = |value: &Value| [json!(null), json!(""), json!([]), json!({}), json!(false)].contains(value);
    match value {
        Value::Array(items) => items.into_iter().map(tidied).collect(),
        Value::Object(fields) => {
            let fields = fields.into_iter().map(|(name, field)| (name, tidied(field)));
            fields.filter(|(name, field)| !is_blank(field) && !PASSING_FIELDS.contains(&name.as_str())).collect()
        }
        other => other,
    }
}
