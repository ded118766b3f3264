//! Reports what happened: always to the log and the event counter, and as Kubernetes Events while budget allows.

use jiff::Timestamp;
use kube::api::PostParams;
use rollweir_api::{ObjectMeta, names};
use rollweir_budget::Lane;
use rollweir_engine::plan::{Event, EventLevel};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::backlog::Backlog;
use super::writer::Writer;
use crate::cache::Resource;
use crate::key::Key;
use crate::metrics::{Driven, Metrics};

/// The source that Argo's events have, which dashboards and alerts select on.
const SOURCE: &str = "rollouts-controller";
const MAX_QUEUED: usize = 1024;
/// Normal events may fill only this much of the queue, which leaves room for warnings.
const MAX_QUEUED_NORMAL: usize = 128;
const MAX_MESSAGE_BYTES: usize = 1024;

/// The object that an event is about.
#[derive(Clone, Debug)]
pub struct Subject {
    kind: Driven,
    key: Key,
    uid: String,
    is_sparing: bool,
}

impl Subject {
    pub fn new(kind: Driven, metadata: &ObjectMeta) -> Self {
        Self { kind, key: Key::of(metadata), uid: metadata.uid.clone(), is_sparing: false }
    }

    /// Sheds its Normal events, also if the backlog is over.
    pub fn sparing(self, is_sparing: bool) -> Self {
        Self { is_sparing, ..self }
    }
}

struct Occurrence {
    subject: Subject,
    event: Event,
    at: Timestamp,
}

#[derive(Clone)]
pub struct Events {
    queue: mpsc::Sender<Occurrence>,
    backlog: Backlog,
    metrics: Metrics,
}

impl Events {
    pub fn start(writer: Writer, backlog: Backlog, metrics: Metrics) -> Self {
        let (queue, queued) = mpsc::channel(MAX_QUEUED);
        tokio::spawn(publish(queued, writer, metrics.clone()));
        Self { queue, backlog, metrics }
    }

    pub fn report(&self, subject: &Subject, events: &[Event]) {
        for event in events {
            let warning = event.level == EventLevel::Warning;
            self.metrics.event(subject.kind, &subject.key, warning, &event.reason);
            if warning {
                tracing::warn!(reason = event.reason, "{}", event.message);
            } else {
                tracing::info!(reason = event.reason, "{}", event.message);
            }
            if event.level != EventLevel::Detail && !self.enqueue(subject, event) {
                self.metrics.event_shed();
            }
        }
    }

    fn enqueue(&self, subject: &Subject, event: &Event) -> bool {
        let crowded =
            MAX_QUEUED - self.queue.capacity() >= MAX_QUEUED_NORMAL || subject.is_sparing || self.backlog.exists();
        let occurrence = || Occurrence { subject: subject.clone(), event: event.clone(), at: Timestamp::now() };
        (event.level == EventLevel::Warning || !crowded) && self.queue.try_send(occurrence()).is_ok()
    }
}

async fn publish(mut queued: mpsc::Receiver<Occurrence>, writer: Writer, metrics: Metrics) {
    while let Some(occurrence) = queued.recv().await {
        let requests = Resource::EVENT.requests(occurrence.subject.key.namespace());
        let Ok(request) = requests.create(&PostParams::default(), body(&occurrence).to_string().into_bytes()) else {
            continue;
        };
        let permit = writer.reserve(Lane::Housekeeping.into()).await;
        if let Err(error) = writer.exchange(permit, request).await {
            tracing::debug!("cannot record an event about {}: {error}", occurrence.subject.key);
            metrics.event_shed();
        }
    }
}

fn body(Occurrence { subject, event, at }: &Occurrence) -> Value {
    let (namespace, name) = (subject.key.namespace(), subject.key.name());
    let time = at.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"namespace": namespace, "generateName": format!("{name}-")},
        "involvedObject": {
            "apiVersion": names::API_VERSION,
            "kind": Resource::from(subject.kind).kind,
            "namespace": namespace,
            "name": name,
            "uid": subject.uid,
        },
        "type": if event.level == EventLevel::Warning { "Warning" } else { "Normal" },
        "reason": event.reason,
        "message": &event.message[..event.message.floor_char_boundary(MAX_MESSAGE_BYTES)],
        "source": {"component": SOURCE},
        "reportingComponent": SOURCE,
        "firstTimestamp": time,
        "lastTimestamp": time,
        "count": 1,
    })
}
