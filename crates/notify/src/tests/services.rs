//! What one request cannot show: threads, refusals, redirects and logins.

use std::time::Duration;

use axum::response::Response;
use parking_lot::Mutex;

use super::listener::Listener;
use super::*;
use crate::attempt::retry_after;

pub fn new_key() -> String {
    let made =
        std::process::Command::new("openssl").args(["genrsa", "2048"]).output().expect("this test needs openssl");
    String::from_utf8(made.stdout).unwrap()
}

#[derive(Default)]
struct Remembered(Mutex<BTreeMap<String, String>>);

impl Threads for Remembered {
    fn thread(&self, key: &str) -> Option<String> {
        self.0.lock().get(key).cloned()
    }

    fn began_thread(&self, key: &str, thread: &str) {
        self.0.lock().insert(key.into(), thread.into());
    }
}

async fn deliver(config: &Config, template: &str, destination: &str, threads: &dyn Threads) -> Result<(), Failure> {
    let letter = compose(config, &[template], destination)?;
    Clients::from_env().deliver(config, &letter, threads, &Default::default()).await
}

#[tokio::test]
async fn slack_replies_in_a_thread_or_edits_its_first_message() {
    let listener = Listener::start(|_, _| Response::new(r#"{"ok": true, "channel": "C1", "ts": "1.5"}"#.into())).await;
    let data = "
        service.slack: {apiURL: $url, token: a}
        template.Post: {slack: {groupingKey: g}}
        template.Update: {slack: {groupingKey: g, deliveryPolicy: Update}}
        template.Both: {slack: {groupingKey: g, deliveryPolicy: PostAndUpdate}}";
    let (config, threads) = (load_for(Owner::Operator, data, &[("url", &listener.url)]), Remembered::default());
    for (template, channel) in [("Update", "a"), ("Post", "a"), ("Update", "a"), ("Both", "a"), ("Post", "b")] {
        deliver(&config, template, &format!("slack:{channel}"), &threads).await.unwrap();
    }
    let line = |it: &Value| {
        [&it["request"], &it["body"]["channel"], &it["body"]["thread_ts"], &it["body"]["ts"]]
            .map(|it| it.as_str().unwrap_or("-"))
            .join(" ")
    };
    let (first, reply, edit) =
        ("POST /chat.postMessage a - -", "POST /chat.postMessage a 1.5 -", "POST /chat.update C1 - 1.5");
    assert_eq!(
        listener.take().iter().map(line).collect::<Vec<_>>(),
        [first, reply, edit, edit, reply, "POST /chat.postMessage b - -"]
    );
}

#[tokio::test]
async fn a_failure_says_whether_to_try_again_and_shows_no_url_reply_or_secret() {
    let listener = Listener::start(|_, path| match path.split('/').nth(1).unwrap() {
        "slack" => Response::new(json!({"ok": false, "error": format!("bad_{TOKEN}")}).to_string()),
        "429" => Response::builder().status(429).header("retry-after", "7").body(path.into()).unwrap(),
        code => Response::builder().status(code).body(path.into()).unwrap(),
    })
    .await;
    let data = "
        service.webhook.busy: {url: $url/429/$token}
        service.webhook.down: {url: $url/503/$token}
        service.webhook.gone: {url: $url/404/$token}
        service.webhook.dead: {url: 'http://me:inline@127.0.0.1:1/inline'}
        service.slack: {apiURL: $url/slack, token: $token}
        template.t: {message: m}";
    let config = load_for(Owner::Operator, data, &[("url", &listener.url)]);
    for (destination, failure) in [
        ("busy", Failure::Passing("the receiver answered 429 Too Many Requests".into(), Some(Duration::from_secs(7)))),
        ("down", Failure::passing("the receiver answered 503 Service Unavailable")),
        ("gone", "the receiver answered 404 Not Found".into()),
        ("dead", Failure::passing("the request failed: Connection refused (os error 111)")),
        ("slack:a", "Slack answered bad_*****".into()),
    ] {
        assert_eq!(deliver(&config, "t", destination, &NoThreads).await, Err(failure));
    }
    let now = "2026-01-01T00:00:00Z".parse().unwrap();
    assert_eq!(retry_after("Thu, 01 Jan 2026 00:02:00 GMT", now), Some(Duration::from_secs(120)));
}

#[tokio::test]
async fn a_tenant_is_not_led_to_another_host_by_a_redirect() {
    let other = Listener::start(|_, _| Response::default()).await;
    let target = other.url.clone();
    let first = Listener::start(move |_, _| {
        Response::builder().status(307).header("location", &target).body(String::new()).unwrap()
    })
    .await;
    let data = "{service.webhook: {url: $url}, template.t: {message: m}}";
    for (owner, is_followed) in
        [(Owner::Tenant { hosts: Some(vec!["127.0.0.1".into()]) }, false), (Owner::Operator, true)]
    {
        let sent = deliver(&load_for(owner, data, &[("url", &first.url)]), "t", "webhook", &NoThreads).await;
        assert_eq!((sent.is_ok(), other.take().len()), (is_followed, usize::from(is_followed)));
    }
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn pubsub_trades_its_key_for_a_token_and_publishes() {
    let listener = Listener::start(|_, _| Response::new(r#"{"access_token": "issued"}"#.into())).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let account = json!({"client_email": "a@example.com", "private_key": new_key(), "token_uri": listener.url});
    std::fs::write(&file, account.to_string()).unwrap();
    let data = "
        service.gcppubsub: {apiURL: $url, project: p, topic: t, keyFile: $file}
        template.t: {message: hi, gcppubsub: {attributes: {app: '{{.rollout.metadata.name}}'}}}";
    let config = load_for(Owner::Operator, data, &[("url", &listener.url), ("file", file.path().to_str().unwrap())]);
    for destination in ["gcppubsub", "gcppubsub:other"] {
        deliver(&config, "t", destination, &NoThreads).await.unwrap();
    }
    let [login, first, second] = &listener.take()[..] else { panic!("one login serves both") };
    assert_eq!(login["body"]["assertion"].as_str().unwrap().split('.').count(), 3);
    assert_eq!(
        (&first["request"], &first["headers"]["authorization"]),
        (&json!("POST /v1/projects/p/topics/t:publish"), &json!("Bearer issued"))
    );
    assert_eq!(first["body"], json!({"messages": [{"data": "aGk=", "attributes": {"app": "cart"}}]}));
    assert_eq!(second["request"], "POST /v1/projects/p/topics/other:publish");
}
