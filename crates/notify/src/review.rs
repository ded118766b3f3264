//! Says for a Rollout who would be told of what, and why not. Nothing is sent.

use serde::Serialize;

use crate::audience::Audience;
use crate::config::Config;
use crate::reasons::{STUCK_TRIGGER, has_event};
use crate::scene::Scene;
use crate::subscriptions::Subscription;
use crate::trigger::Condition;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prospect {
    pub trigger: String,
    pub destination: String,
    /// The namespace of the config that serves it.
    pub config: String,
    pub can_send: bool,
    /// When it is sent, or why it never is.
    pub detail: String,
    /// What goes wrong with the Rollout as it is now, and may not when the time comes.
    pub warnings: Vec<String>,
}

pub fn review(audience: &Audience, scene: &Scene) -> Vec<Prospect> {
    let config = &audience.config;
    let (variables, data) = (scene.variables(config), scene.data(config));
    let prospect = |subscription: &Subscription| {
        let Subscription { trigger, destination } = subscription;
        let (obstacle, mut details, mut warnings) = (obstacle(config, subscription).err(), Vec::new(), Vec::new());
        for condition in config.conditions(trigger).iter().filter(|_| obstacle.is_none()) {
            let holds = condition.holds(&variables);
            details.extend(occasion(trigger, condition, holds == Ok(true)));
            warnings.extend(holds.err().map(|error| config.fit_to_show(&format!("`when` counts as false: {error}"))));
            warnings.extend(config.compose(&condition.send, destination, &data, scene.now).err());
        }
        let silence = details.is_empty().then(|| "it has no `when`, and no event has its name".to_owned());
        let obstacle = obstacle.or(silence);
        Prospect {
            trigger: trigger.clone(),
            destination: destination.to_string(),
            config: config.namespace.clone(),
            can_send: obstacle.is_none(),
            detail: obstacle.unwrap_or_else(|| details.join("; ")),
            warnings,
        }
    };
    audience.subscriptions.iter().map(prospect).collect()
}

fn obstacle(config: &Config, Subscription { trigger, destination }: &Subscription) -> Result<(), String> {
    let conditions = config.triggers.get(trigger).ok_or_else(|| config.why_absent("trigger", trigger))?;
    config.receiver(&destination.service)?.service.accepts(&destination.recipient)?;
    conditions.iter().flat_map(|condition| &condition.send).try_for_each(|name| config.template(name).map(drop))
}

fn occasion(trigger: &str, condition: &Condition, holds: bool) -> Option<String> {
    let when = format!("{} (now {holds})", condition.when.split_whitespace().collect::<Vec<_>>().join(" "));
    let occasion = match (condition.when.is_empty(), condition.follows_state) {
        (true, true) => "when it is stuck".to_owned(),
        (true, false) => has_event(trigger).then(|| "at each such event".to_owned())?,
        (false, true) if trigger == STUCK_TRIGGER => format!("when it is stuck, if {when}"),
        (false, true) => format!("when {when}"),
        (false, false) => format!("at each such event, if {when}"),
    };
    Some(if condition.once_per.is_empty() {
        occasion
    } else {
        format!("{occasion}, once per {}", condition.once_per.trim())
    })
}
