//! A receiver of notifications, and the config that sends to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::{OrFail, Value, World, eventually, from_yaml, json};

pub const NOTIFICATION_CONFIG: &str = "argo-rollouts-notification-configmap";

/// Keeps each request's body by its path, and answers as Slack does.
pub struct Inbox {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
    server: JoinHandle<()>,
}

#[derive(Default)]
struct Shared {
    bodies: BTreeMap<String, Vec<String>>,
    down: BTreeSet<String>,
    refusals: usize,
}

/// The `data` of the chart's ConfigMap.
pub fn stock_notifications() -> Value {
    from_yaml(include_str!("../../deploy/helm/rollweir/files/notifications.yaml"))[0]["data"].clone()
}

impl Inbox {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
        let (url, shared) = (format!("http://{}", listener.local_addr().or_fail()), Arc::default());
        let router = Router::new().fallback(answer).with_state(Arc::clone(&shared));
        Self { url, shared, server: tokio::spawn(async { axum::serve(listener, router).await.or_fail() }) }
    }

    /// The stock config, in which the webhook `all` hears of every trigger of every Rollout.
    pub fn stock_config(&self) -> Value {
        let mut data = stock_notifications();
        let keys = data.as_object().into_iter().flat_map(|data| data.keys());
        let triggers: Vec<_> = keys.filter_map(|key| key.strip_prefix("trigger.")).collect();
        data["subscriptions"] = json!([{"recipients": ["all"], "triggers": triggers}]).to_string().into();
        data["service.webhook.all"] = self.webhook("all").into();
        data
    }

    /// The settings of a webhook that sends to `/name`.
    pub fn webhook(&self, name: &str) -> String {
        format!("url: {}/{name}", self.url)
    }

    /// While it is down, `/name` answers 503.
    pub fn set_down(&self, name: &str, is_down: bool) {
        let down = &mut self.shared.lock().down;
        if is_down {
            down.insert(name.to_owned())
        } else {
            down.remove(name)
        };
    }

    pub fn refusals(&self) -> usize {
        self.shared.lock().refusals
    }

    pub fn messages(&self, name: &str) -> Vec<String> {
        self.shared.lock().bodies.get(name).cloned().unwrap_or_default()
    }

    /// Waits for a message with these words, and returns all up to now.
    pub async fn until(&self, name: &str, words: &str) -> Vec<String> {
        let has_come = || async { Some(self.messages(name)).filter(|all| all.iter().any(|it| it.contains(words))) };
        eventually(&format!("{name} to be told {words:?}"), has_come).await
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.server.abort();
        if std::thread::panicking() {
            eprintln!("the inbox holds {:#?}", self.shared.lock().bodies);
        }
    }
}

async fn answer(State(shared): State<Arc<Mutex<Shared>>>, uri: Uri, body: String) -> (StatusCode, String) {
    let (name, mut shared) = (&uri.path()[1..], shared.lock());
    if shared.down.contains(name) {
        shared.refusals += 1;
        return (StatusCode::SERVICE_UNAVAILABLE, String::new());
    }
    let bodies = shared.bodies.entry(name.to_owned()).or_default();
    bodies.push(body);
    (StatusCode::OK, json!({"ok": true, "channel": "C1", "ts": bodies.len().to_string()}).to_string())
}

impl World {
    pub async fn configure_notifications(&self, data: Value) {
        self.create(json!({"kind": "ConfigMap", "metadata": {"name": NOTIFICATION_CONFIG}, "data": data})).await;
    }

    pub async fn set_notification_secret(&self, values: Value) {
        let metadata = json!({"name": "argo-rollouts-notification-secret"});
        self.create(json!({"kind": "Secret", "metadata": metadata, "stringData": values})).await;
    }
}
