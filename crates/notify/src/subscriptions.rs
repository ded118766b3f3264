//! Who has asked to be told of what: by a Rollout's annotations, or by a config's `subscriptions`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rollweir_api::{LabelSelector, ObjectMeta};

use crate::fields::{Fields, parse_yaml};
use crate::selector;

const PREFIX: &str = "notifications.argoproj.io/";
/// Of one Rollout, from its annotations and again from each config.
const MAX_SUBSCRIPTIONS: usize = 100;
const MAX_ANNOTATION_BYTES: usize = 16 << 10;
const MAX_STANDING: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Destination {
    pub service: String,
    /// Empty for a service that needs none.
    pub recipient: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subscription {
    pub trigger: String,
    pub destination: Destination,
}

/// Subscriptions before the default triggers are filled in.
#[derive(Debug)]
pub struct Wish {
    pub triggers: Vec<String>,
    pub destinations: Vec<Destination>,
}

/// An item of a config's `subscriptions`.
pub struct Standing {
    pub selector: LabelSelector,
    pub wish: Wish,
}

#[derive(Default)]
pub struct DefaultTriggers {
    pub general: Vec<String>,
    /// These serve annotations only.
    pub by_service: BTreeMap<String, Vec<String>>,
}

impl Destination {
    /// Reads `service` or `service:recipient`.
    pub fn parse(text: &str) -> Self {
        let (service, recipient) = text.split_once(':').unwrap_or((text, ""));
        Self::new(service, recipient)
    }

    fn new(service: &str, recipient: &str) -> Self {
        Self { service: service.trim().to_owned(), recipient: recipient.trim().to_owned() }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.recipient.is_empty() { "" } else { ":" };
        write!(formatter, "{}{colon}{}", self.service, self.recipient)
    }
}

pub fn has_subscriptions(metadata: &ObjectMeta) -> bool {
    metadata.annotations.keys().any(|key| key.starts_with(PREFIX))
}

/// An annotation that cannot be read adds to `problems`, and stops no other.
pub fn annotated(metadata: &ObjectMeta, problems: &mut Vec<String>) -> Vec<Wish> {
    let (mut wishes, mut room) = (Vec::new(), MAX_ANNOTATION_BYTES);
    for (key, value) in metadata.annotations.iter() {
        let Some(name) = key.strip_prefix(PREFIX) else { continue };
        let left = room.checked_sub(key.len() + value.len());
        room = left.unwrap_or(room);
        let too_long = || format!("a Rollout's subscriptions may have {} KiB", MAX_ANNOTATION_BYTES >> 10);
        match left.ok_or_else(too_long).and_then(|_| read_annotation(name, value)) {
            Ok(more) => wishes.extend(more),
            Err(problem) => problems.push(format!("annotation {key}: {problem}")),
        }
    }
    wishes
}

fn read_annotation(name: &str, value: &str) -> Result<Vec<Wish>, String> {
    if name.starts_with("subscriptions") {
        return Fields(&parse_yaml(value)?).items().map(read_listed).collect();
    }
    let name = name.strip_prefix("subscribe.").ok_or("it is neither subscribe.… nor subscriptions")?;
    let (triggers, service) = match name.split_once('.') {
        Some((trigger, rest)) => (vec![trigger.to_owned()], rest.split('.').next().unwrap_or(rest)),
        None => (Vec::new(), name),
    };
    let recipients = value.split(';').filter(|recipient| !recipient.trim().is_empty() || value.trim().is_empty());
    Ok(vec![Wish { triggers, destinations: recipients.map(|it| Destination::new(service, it)).collect() }])
}

fn read_listed(item: Fields) -> Result<Wish, String> {
    if let Some(stray) = item.require_map("each item")?.unknown(&["trigger", "destinations"]).pop() {
        return Err(format!("{stray}: an item has trigger and destinations"));
    }
    let mut destinations = Vec::new();
    for listed in item.get("destinations").items() {
        let service = listed.required("service")?;
        destinations.extend(listed.get("recipients").words().iter().map(|it| Destination::new(&service, it)));
    }
    if destinations.is_empty() {
        return Err(r#"an item has no recipients; for a service that needs none, write recipients: [""]"#.to_owned());
    }
    Ok(Wish { triggers: item.get("trigger").words(), destinations })
}

/// An item that cannot be read adds to `warnings`, and stops no other.
pub fn read_standing(list: Fields, warnings: &mut Vec<String>) -> Result<Vec<Standing>, String> {
    if list.items().count() > MAX_STANDING {
        return Err(format!("it has more than the limit of {MAX_STANDING} items"));
    }
    let mut all = Vec::new();
    for (index, item) in list.items().enumerate() {
        warnings.extend(item.unknown(&["recipients", "triggers", "selector"]));
        let destinations = item.get("recipients").words().iter().map(|it| Destination::parse(it)).collect();
        let wish = Wish { triggers: item.get("triggers").words(), destinations };
        match item.require_map("it").and_then(|item| selector::parse(&item.text("selector"))) {
            Ok(selector) => all.push(Standing { selector, wish }),
            Err(problem) => warnings.push(format!("item {} is left out: {problem}", index + 1)),
        }
    }
    Ok(all)
}

/// `defaults` gives a service's triggers where a wish names none.
pub fn expand<'a>(
    wishes: impl Iterator<Item = &'a Wish>,
    defaults: impl Fn(&str) -> &'a [String],
    problems: &mut Vec<String>,
) -> BTreeSet<Subscription> {
    let mut all = BTreeSet::new();
    let each = wishes.flat_map(|wish| wish.destinations.iter().map(move |destination| (wish, destination)));
    let pairs = each.flat_map(|(wish, destination)| {
        let triggers = if wish.triggers.is_empty() { defaults(&destination.service) } else { &wish.triggers };
        triggers.iter().map(move |trigger| Subscription { trigger: trigger.clone(), destination: destination.clone() })
    });
    for (count, subscription) in pairs.enumerate() {
        if count == MAX_SUBSCRIPTIONS {
            problems.push(format!("subscriptions past the limit of {MAX_SUBSCRIPTIONS} are left out"));
            break;
        }
        all.insert(subscription);
    }
    all
}
