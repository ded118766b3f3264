//! A trigger's conditions, and what each says of a scene.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use rollweir_expr::Variables;
use serde::Serialize;

use crate::audience::Audience;
use crate::config::Config;
use crate::fields::Fields;
use crate::reasons::{STUCK_TRIGGER, has_event};
use crate::scene::Scene;
use crate::subscriptions::Subscription;

const MAX_CONDITIONS: usize = 10;
const MAX_TEMPLATES: usize = 10;
/// A longer value of `oncePer` is recorded by its hash, or the records would outgrow an annotation.
const MAX_ONCE_PER_BYTES: usize = 1024;
/// What a `when` reads if it is about how the release goes, and not about which Rollout this is.
const CHANGING_FIELDS: [&str; 3] = ["status", "paused", "analysisRuns"];

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub when: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub once_per: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub send: Vec<String>,
    /// Whether it sends when `when` turns true, with or without an event.
    #[serde(skip)]
    pub follows_state: bool,
}

/// What one condition says for one destination.
pub struct Verdict<'a> {
    pub subscription: &'a Subscription,
    pub condition: &'a Condition,
    pub(crate) holds: bool,
    /// Argo's name for it in the `notified` annotation, without the value of `oncePer`.
    pub(crate) key: String,
    pub(crate) once_per: Option<String>,
}

pub fn read(name: &str, list: Fields, warnings: &mut Vec<String>) -> Result<Vec<Condition>, String> {
    let variables = Scene::default().variables(&Config::default());
    let read_one = |item: Fields| {
        warnings.extend(item.require_map("each condition")?.unknown(&["when", "oncePer", "description", "send"]));
        let (when, once_per, send) = (item.text("when"), item.text("oncePer"), item.get("send").words());
        for (field, source) in [("when", &when), ("oncePer", &once_per)].into_iter().filter(|(_, it)| !it.is_empty()) {
            variables.check(source).map_err(|error| format!("{field}: {error}"))?;
        }
        if !(1..=MAX_TEMPLATES).contains(&send.len()) {
            return Err(format!("send must name 1 to {MAX_TEMPLATES} templates"));
        }
        let reads_progress = CHANGING_FIELDS.iter().any(|field| when.contains(field));
        let follows_state = name == STUCK_TRIGGER || reads_progress || (!when.is_empty() && !has_event(name));
        if !follows_state && !has_event(name) {
            warnings.push("a condition never sends, as it has no `when` and no event has this name".to_owned());
        }
        Ok(Condition { when, once_per, description: item.text("description"), send, follows_state })
    };
    if !(1..=MAX_CONDITIONS).contains(&list.items().count()) {
        return Err(format!("it must be a list of 1 to {MAX_CONDITIONS} conditions"));
    }
    list.items().map(read_one).collect()
}

impl Condition {
    /// An error counts as false.
    pub fn holds(&self, variables: &Variables) -> Result<bool, String> {
        if self.when.is_empty() { Ok(true) } else { variables.holds(&self.when).map_err(|error| error.to_string()) }
    }

    /// Whether it can turn true while the Rollout stays the same.
    pub fn reads_clock(&self) -> bool {
        self.follows_state && ["time.Now", "now("].iter().any(|call| self.when.contains(call))
    }

    fn once_per(&self, variables: &Variables) -> Option<String> {
        let value =
            variables.text(Some(&self.once_per).filter(|it| !it.is_empty())?).ok().filter(|it| !it.is_empty())?;
        Some(if value.len() > MAX_ONCE_PER_BYTES { hash(&value) } else { value })
    }
}

impl Audience {
    /// Of the conditions that have a say: all at an event, and otherwise those that follow the state.
    pub fn verdicts(&self, scene: &Scene) -> Vec<Verdict<'_>> {
        let (variables, mut verdicts) = (scene.variables(&self.config), Vec::new());
        let scope = if self.config.is_tenants() { format!("{}:", self.config.namespace) } else { String::new() };
        let subscriptions: Vec<_> = self.subscriptions.iter().collect();
        for group in subscriptions.chunk_by(|left, right| left.trigger == right.trigger) {
            let trigger = &group[0].trigger;
            let conditions = self.config.conditions(trigger).iter().enumerate();
            for (index, condition) in conditions.filter(|(_, it)| it.follows_state || scene.event.is_some()) {
                let holds = (trigger != STUCK_TRIGGER || scene.is_stuck) && condition.holds(&variables) == Ok(true);
                let once_per = holds.then(|| condition.once_per(&variables)).flatten();
                let name = format!("{scope}{trigger}:[{index}].{}", hash(&condition.when));
                verdicts.extend(group.iter().map(|subscription| {
                    let key =
                        format!("{name}:{}:{}", subscription.destination.service, subscription.destination.recipient);
                    Verdict { subscription, condition, holds, key, once_per: once_per.clone() }
                }));
            }
        }
        verdicts
    }
}

/// As Argo names a condition by its text.
pub fn hash(text: &str) -> String {
    URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes()))
}

/// Enough to tell one Rollout's few records apart.
pub fn short_hash(text: &str) -> String {
    hash(text)[..10].to_owned()
}
