//! The services that messages go to. Each is one file with a [`Kind`] and a [`Service`].

mod alertmanager;
mod awssqs;
mod email;
mod gcppubsub;
mod github;
mod googlechat;
mod grafana;
mod jwt;
mod mattermost;
mod nats;
mod newrelic;
mod opsgenie;
mod pagerduty;
mod pagerdutyv2;
mod pushover;
mod rocketchat;
mod settings;
mod slack;
mod teams;
mod teams_workflows;
mod telegram;
mod webex;
mod webhook;

use std::num::NonZeroU32;
use std::time::Duration;

use async_trait::async_trait;
use governor::Quota;
use reqwest::Url;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use self::settings::{ByRecipient, Settings};
use crate::attempt::{Attempt, Failure, exchange, send};
use crate::config::Owner;
use crate::fields::Fields;
use crate::letter::Letter;

pub const KINDS: &[Kind] = &[
    slack::KIND,
    webhook::KIND,
    teams_workflows::KIND,
    teams::KIND,
    email::KIND,
    pagerdutyv2::KIND,
    pagerduty::KIND,
    opsgenie::KIND,
    googlechat::KIND,
    telegram::KIND,
    mattermost::KIND,
    alertmanager::KIND,
    grafana::KIND,
    github::KIND,
    awssqs::KIND,
    webex::KIND,
    newrelic::KIND,
    rocketchat::KIND,
    pushover::KIND,
    nats::KIND,
    gcppubsub::KIND,
];

const COMMON_SETTINGS: [&str; 3] = ["insecureSkipVerify", "insecure_skip_verify", "rateLimit"];
/// Messages a second to one recipient: what chat services allow, and what a machine can take.
const CHAT_RATE: f64 = 1.0;
const MACHINE_RATE: f64 = 50.0;
const BURST: NonZeroU32 = NonZeroU32::new(10).unwrap();
/// To all recipients of one service.
const MAX_ATTEMPTS_AT_ONCE: usize = 16;

type Sent = Result<(), Failure>;
type Built = Result<Box<dyn Service>, String>;

#[async_trait]
pub trait Service: Send + Sync {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent;

    /// Whether it has a way to reach this recipient.
    fn accepts(&self, _recipient: &str) -> Result<(), String> {
        Ok(())
    }
}

/// A type of service.
pub struct Kind {
    pub name: &'static str,
    settings: &'static [&'static str],
    build: fn(Settings) -> Built,
    rate: f64,
    /// The fields of its block in a template, and those of them that hold JSON as text.
    pub block: &'static [&'static str],
    pub json_fields: &'static [&'static str],
    pub needs_block: bool,
    /// Whether a later template's block adds to an earlier one's, and does not replace it.
    pub merges_blocks: bool,
    /// Whether a template has a block for each service of this type.
    pub has_block_per_name: bool,
}

impl Kind {
    const fn new(name: &'static str, settings: &'static [&'static str], build: fn(Settings) -> Built) -> Self {
        Self {
            name,
            settings,
            build,
            rate: CHAT_RATE,
            block: &[],
            json_fields: &[],
            needs_block: false,
            merges_blocks: false,
            has_block_per_name: false,
        }
    }
}

/// A `service.<type>` entry.
pub struct Receiver {
    pub kind: &'static Kind,
    pub service: Box<dyn Service>,
    pub is_insecure: bool,
    pub quota: Quota,
    pub slots: Semaphore,
}

impl Receiver {
    pub fn new(kind: &str, fields: Fields, owner: &Owner, warnings: &mut Vec<String>) -> Result<Self, String> {
        let names = || KINDS.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
        let kind = KINDS.iter().find(|it| it.name == kind).ok_or_else(|| format!("the type is none of {}", names()))?;
        warnings.extend(fields.require_map("it")?.unknown(&[kind.settings, &COMMON_SETTINGS].concat()));
        let rate = fields.number("rateLimit")?.unwrap_or(kind.rate).clamp(0.001, 10_000.0);
        Ok(Self {
            kind,
            service: (kind.build)(Settings { fields, owner })?,
            is_insecure: fields.flag("insecureSkipVerify") || fields.flag("insecure_skip_verify"),
            quota: Quota::with_period(Duration::from_secs_f64(rate.recip()))
                .ok_or("rateLimit is too high")?
                .allow_burst(BURST),
            slots: Semaphore::new(MAX_ATTEMPTS_AT_ONCE),
        })
    }
}

/// Each segment is escaped, so none can lead elsewhere.
fn below(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// Leaves out an object's fields that are null or empty.
fn without_blanks(mut object: Value) -> Value {
    let is_blank = |value: &Value| value.is_null() || *value == "" || *value == json!([]) || *value == json!({});
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !is_blank(value)));
    object
}

/// These fields of a block, as text, if they are not empty.
fn picked(block: Fields, names: &[&str]) -> Value {
    without_blanks(names.iter().map(|name| (*name, block.text(name))).collect())
}

fn needs_recipient(recipient: &str) -> Result<(), String> {
    if recipient.is_empty() { Err("this service needs a recipient".to_owned()) } else { Ok(()) }
}
