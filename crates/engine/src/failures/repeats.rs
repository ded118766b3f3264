//! Writes that succeed and are needed again at once, because a webhook or another controller changes them back.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::plan::{Kind, Lane, Verb, Write};
use crate::time::{after, back_off};

/// An outside edit is repaired at once, and so is a second one.
const FREE_TRIES: u32 = 3;
/// For an abort, and for a Service, which carries traffic.
const URGENT_LIMIT: Duration = Duration::from_secs(30);
const USUAL_LIMIT: Duration = Duration::from_secs(300);
/// A write that has not been needed for this long after it was allowed again has stuck.
const FORGET_AFTER: Duration = Duration::from_secs(120);

/// The last write that succeeded, by a hash of its verb and object.
#[derive(Clone, Debug, Default)]
pub struct Repeats(BTreeMap<u64, Repeat>);

#[derive(Clone, Debug)]
struct Repeat {
    contents: u64,
    count: u32,
    at: Timestamp,
}

impl Repeats {
    pub fn record(&mut self, write: &Write, now: Timestamp) {
        let contents = contents(write);
        let earlier = self.0.get(&target(write)).filter(|earlier| earlier.contents == contents);
        let count = earlier.map_or(0, |earlier| earlier.count).saturating_add(1);
        self.0.insert(target(write), Repeat { contents, count, at: now });
    }

    pub fn forget_old(&mut self, now: Timestamp) {
        self.0.retain(|_, repeat| now < after(repeat.at, repeat.wait(USUAL_LIMIT) + FORGET_AFTER));
    }

    /// Whether this verb has lately succeeded on this object.
    pub fn has_succeeded(&self, write: &Write) -> bool {
        self.0.contains_key(&target(write))
    }

    /// When a write that does not stick may be tried again; none for any other.
    pub fn retry_at(&self, lane: Lane, write: &Write) -> Option<Timestamp> {
        let repeat = self.0.get(&target(write))?;
        let limit = if lane == Lane::Recovery || write.kind == Kind::Service { URGENT_LIMIT } else { USUAL_LIMIT };
        (repeat.count >= FREE_TRIES && repeat.contents == contents(write)).then(|| after(repeat.at, repeat.wait(limit)))
    }
}

impl Repeat {
    fn wait(&self, limit: Duration) -> Duration {
        back_off(self.count, limit)
    }
}

fn target(write: &Write) -> u64 {
    let mut hasher = DefaultHasher::new();
    (write.kind, &write.name, discriminant(&write.verb)).hash(&mut hasher);
    hasher.finish()
}

/// Equal for writes that differ only in their version and their times.
fn contents(write: &Write) -> u64 {
    let mut hasher = DefaultHasher::new();
    match &write.verb {
        Verb::Create(body) | Verb::Patch(body) | Verb::PatchStatus(body) => hash_timeless(body, &mut hasher),
        Verb::Delete { uid } | Verb::Evict { uid } => uid.hash(&mut hasher),
    }
    hasher.finish()
}

fn hash_timeless(value: &Value, hasher: &mut DefaultHasher) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields.iter().filter(|(key, _)| *key != "resourceVersion") {
                key.hash(hasher);
                hash_timeless(field, hasher);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| hash_timeless(item, hasher)),
        Value::String(text) if text.ends_with('Z') && text.parse::<Timestamp>().is_ok() => {}
        _ => value.hash(hasher),
    }
}

/// Why a write is needed again and again, with the first few fields that it sets.
pub fn complaint(write: &Write) -> String {
    const MOST_NAMED: usize = 3;
    let mut fields = Vec::new();
    if let Verb::Patch(patch) | Verb::PatchStatus(patch) = &write.verb {
        leaves(patch, String::new(), &mut fields);
    }
    fields.retain(|field| !matches!(field.as_str(), ".metadata.uid" | ".metadata.resourceVersion"));
    let named: Vec<_> = fields.iter().take(MOST_NAMED).map(|field| field.trim_start_matches('.')).collect();
    let what = if named.is_empty() { "it".to_owned() } else { named.join(", ") };
    format!("the write does not stick: an admission webhook or another controller changes {what} back")
}

fn leaves(value: &Value, path: String, found: &mut Vec<String>) {
    match value.as_object() {
        Some(fields) => fields.iter().for_each(|(key, field)| leaves(field, format!("{path}.{key}"), found)),
        None => found.push(path),
    }
}
