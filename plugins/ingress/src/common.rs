//! What the routers share: names, lists in their configs, versions and weighted backends.

use rollweir_plugin_sdk::RouterFlags;
use rollweir_plugin_sdk::routes::{Draft, Key, Kind, Object, Pick, Problem, Target, Wanted, json};
use serde_json::{Value, json};

pub const NAME: &str = env!("CARGO_PKG_NAME");
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// As Argo, so that Argo CD's `managedFieldsManagers` go on matching.
pub const FIELD_MANAGER: &str = "rollouts-controller";

const LONGEST_NAME: usize = 253;
const MAX_OBJECTS: usize = 256;

pub fn target<Settings>(kind: &'static Kind, name: &str, wanted: &Wanted, settings: Settings) -> Target<Settings> {
    Target {
        kind,
        namespace: wanted.rollout.namespace.clone(),
        pick: Pick::Name(name.into()),
        settings,
        goes_last: false,
    }
}

pub fn canary_name(base: &str) -> String {
    let suffix = "-canary";
    format!("{}{suffix}", &base[..base.floor_char_boundary(LONGEST_NAME - suffix.len())])
}

/// The name becomes part of a request's path.
pub fn check_name(field: &str, name: &str) -> Result<(), Problem> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '.');
    match name {
        "" => Err(Problem::invalid(field, "must be given")),
        _ if name.len() <= LONGEST_NAME && name.chars().all(is_allowed) && !name.starts_with('.') => Ok(()),
        _ => Err(Problem::invalid(field, format!("{name:?} is not the name of an object"))),
    }
}

/// Each name in a list, after its path in the config.
pub fn listed(field: &str, names: &[String]) -> Result<Vec<(String, String)>, Problem> {
    if !(1..=MAX_OBJECTS).contains(&names.len()) {
        return Err(Problem::invalid(field, format!("must list 1 to {MAX_OBJECTS} names")));
    }
    let with_path = |(index, name): (usize, &String)| {
        let path = format!("{field}[{index}]");
        check_name(&path, name).map(|()| (path, name.clone()))
    };
    names.iter().enumerate().map(with_path).collect()
}

/// The same for a config that has one field for a single name, and that field's plural for several.
pub fn one_or_several(field: &str, one: &str, several: &[String]) -> Result<Vec<(String, String)>, Problem> {
    match (one.is_empty(), several.is_empty()) {
        (false, true) => check_name(field, one).map(|()| vec![(field.into(), one.into())]),
        (true, false) => listed(&format!("{field}es"), several),
        _ => Err(Problem::invalid(field, format!("give either {field} or {field}es"))),
    }
}

/// The kind's versions, narrowed to what a flag says. Argo takes `version` and `group/version` alike.
pub fn pinned(kind: &Kind, flags: &RouterFlags, flag: &str) -> Result<Vec<&'static str>, String> {
    let Some(given) = flags.get(flag) else { return Ok(kind.versions.to_vec()) };
    let version = given.strip_prefix(kind.group).and_then(|rest| rest.strip_prefix('/')).unwrap_or(given);
    let known = kind.versions.iter().find(|known| **known == version);
    known
        .map(|known| vec![*known])
        .ok_or_else(|| format!("--{flag} is {given}, and not one of {}", kind.versions.join(", ")))
}

/// The object that an owned one is made from.
pub fn source<'a>(draft: &'a Draft, name: &str) -> (Key, Option<&'a Object>) {
    (Key::new(draft.key.kind, &draft.key.namespace, name), draft.source.as_ref())
}

/// Gives the first backend of each Service its weight, and returns what stable and canary had. The error names a
/// Service that is not there.
pub fn set_weights<'a>(
    backends: &mut [Value],
    name_key: &str,
    default_weight: u32,
    wanted: &'a Wanted,
) -> Result<(u32, u32), &'a str> {
    let position = |service: &'a str| backends.iter().position(|backend| backend[name_key] == service).ok_or(service);
    let (stable, canary) = (position(&wanted.stable.service)?, position(&wanted.canary.service)?);
    let mut replace = |index: usize, weight: u32| {
        let before = std::mem::replace(&mut backends[index]["weight"], json!(weight));
        json::whole_number(&before).unwrap_or(default_weight)
    };
    Ok((replace(stable, wanted.stable.weight), replace(canary, wanted.canary.weight)))
}

/// A regular expression that matches this text.
pub fn escaped(text: &str) -> String {
    text.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
