//! One ConfigMap and its Secret. A bad entry is left out, and costs no other its place.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;

use crate::fields::{Fields, parse_yaml};
use crate::letter::MessageTemplate;
use crate::services::Receiver;
use crate::subscriptions::{DefaultTriggers, Standing, read_standing};
use crate::trigger::{self, Condition};

pub const CONFIG_MAP_NAME: &str = "argo-rollouts-notification-configmap";
pub const SECRET_NAME: &str = "argo-rollouts-notification-secret";
pub const MASK: &str = "*****";
/// Masking anything shorter would garble a message, and hide nothing.
const SHORTEST_SECRET: usize = 4;
/// Of a service's settings, once the Secret's values are in them.
const MAX_FILLED_BYTES: usize = 256 << 10;
const MAX_ENTRIES: usize = 500;
const MAX_WARNINGS: usize = 100;
const MAX_PROBLEM_BYTES: usize = 400;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Owner {
    #[default]
    Operator,
    /// With the hosts that it may call, unless it may call any. `*.example.com` covers all below that domain.
    Tenant { hosts: Option<Vec<String>> },
}

#[derive(Default)]
pub struct Config {
    pub namespace: String,
    pub problems: Vec<Problem>,
    pub triggers: BTreeMap<String, Vec<Condition>>,
    /// Whether anything in it may read `analysisRuns`, which costs a watch.
    pub reads_runs: bool,
    pub(crate) owner: Owner,
    pub(crate) receivers: BTreeMap<String, Receiver>,
    pub(crate) templates: BTreeMap<String, MessageTemplate>,
    pub(crate) standing: Vec<Standing>,
    pub(crate) default_triggers: DefaultTriggers,
    pub(crate) context: Value,
    pub(crate) secrets: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    /// The key in the ConfigMap.
    pub entry: String,
    pub text: String,
    /// If not, the entry works without the part that is named.
    pub disables: bool,
}

impl Config {
    pub fn load(
        namespace: &str,
        owner: Owner,
        data: &BTreeMap<String, String>,
        secrets: BTreeMap<String, String>,
    ) -> Self {
        let reads_runs = data.values().any(|text| text.contains("analysisRuns"));
        let mut config = Self { namespace: namespace.to_owned(), owner, secrets, reads_runs, ..Self::default() };
        for (entry, text) in data.iter().take(MAX_ENTRIES) {
            let mut warnings = Vec::new();
            let error = config.add(entry, text, &mut warnings).err();
            warnings.into_iter().for_each(|text| config.note(entry, &text, false));
            error.into_iter().for_each(|text| config.note(entry, &text, true));
        }
        if let Some(first) = data.keys().nth(MAX_ENTRIES) {
            config.note(first, &format!("it and all after it are past the limit of {MAX_ENTRIES} entries"), true);
        }
        let sent = config
            .triggers
            .iter()
            .flat_map(|(name, rules)| rules.iter().flat_map(|it| &it.send).map(move |it| (name, it)));
        let absent: Vec<_> =
            sent.filter_map(|(name, it)| Some((format!("trigger.{name}"), config.template(it).err()?))).collect();
        absent.into_iter().for_each(|(entry, text)| config.note(&entry, &text, false));
        config
    }

    fn add(&mut self, entry: &str, text: &str, warnings: &mut Vec<String>) -> Result<(), String> {
        let mut yaml = parse_yaml(text)?;
        match entry.split_once('.').unwrap_or((entry, "")) {
            ("service", rest) => {
                let (kind, name) = rest.split_once('.').unwrap_or((rest, rest));
                if name.contains('.') {
                    return Err("the key must be service.<type> or service.<type>.<name>".to_owned());
                }
                if self.receivers.contains_key(name) {
                    return Err(format!("another service has the name {name}"));
                }
                fill_in(&mut yaml, &self.secrets, &mut { MAX_FILLED_BYTES }, warnings)?;
                self.receivers.insert(name.to_owned(), Receiver::new(kind, Fields(&yaml), &self.owner, warnings)?);
            }
            ("template", name) => drop(self.templates.insert(name.to_owned(), MessageTemplate::new(yaml, warnings)?)),
            ("trigger", name) => {
                drop(self.triggers.insert(name.to_owned(), trigger::read(name, Fields(&yaml), warnings)?))
            }
            ("subscriptions", "") => self.standing = read_standing(Fields(&yaml), warnings)?,
            ("defaultTriggers", "") => self.default_triggers.general = Fields(&yaml).words(),
            ("defaultTriggers", name) => {
                drop(self.default_triggers.by_service.insert(name.into(), Fields(&yaml).words()))
            }
            ("context", "") => self.context = Fields(&yaml).require_map("it")?.0.clone(),
            _ => warnings.push("this key has no effect".to_owned()),
        }
        Ok(())
    }

    fn note(&mut self, entry: &str, text: &str, disables: bool) {
        if disables || self.problems.len() < MAX_WARNINGS {
            self.problems.push(Problem { entry: entry.to_owned(), text: self.fit_to_show(text), disables });
        }
    }

    /// Without the Secret's values, on one line and short.
    pub fn fit_to_show(&self, text: &str) -> String {
        let mut values: Vec<&str> =
            self.secrets.values().map(|it| it.trim()).filter(|it| it.len() >= SHORTEST_SECRET).collect();
        values.sort_by_key(|value| (std::cmp::Reverse(value.len()), *value));
        values.dedup();
        let masked = values.into_iter().fold(text.to_owned(), |text, value| text.replace(value, MASK));
        masked[..masked.floor_char_boundary(MAX_PROBLEM_BYTES)].replace(char::is_control, " ")
    }

    pub fn is_tenants(&self) -> bool {
        self.owner != Owner::Operator
    }

    /// Whether it may tell of a Rollout that has no annotation.
    pub fn has_standing_subscriptions(&self) -> bool {
        !self.standing.is_empty()
    }

    pub fn conditions(&self, trigger: &str) -> &[Condition] {
        self.triggers.get(trigger).map_or(&[], Vec::as_slice)
    }

    /// Each template's name and YAML.
    pub fn templates(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.templates.iter().map(|(name, template)| (name.as_str(), &template.source))
    }

    /// Whether it has the service, even if disabled.
    pub(crate) fn names_service(&self, name: &str) -> bool {
        self.receivers.contains_key(name) || self.disabled("service", name).is_some()
    }

    pub(crate) fn receiver(&self, name: &str) -> Result<&Receiver, String> {
        self.receivers.get(name).ok_or_else(|| self.why_absent("service", name))
    }

    pub(crate) fn template(&self, name: &str) -> Result<&MessageTemplate, String> {
        self.templates.get(name).ok_or_else(|| self.why_absent("template", name))
    }

    /// `sort` is `service`, `template` or `trigger`.
    pub fn why_absent(&self, sort: &str, name: &str) -> String {
        match self.disabled(sort, name) {
            Some(Problem { entry, text, .. }) => format!("{entry} is disabled: {text}"),
            None => format!("the config in {} has no {sort} {name}", self.namespace),
        }
    }

    fn disabled(&self, sort: &str, name: &str) -> Option<&Problem> {
        let (start, end) = (format!("{sort}."), format!(".{name}"));
        self.problems.iter().find(|it| it.disables && it.entry.starts_with(&start) && it.entry.ends_with(&end))
    }
}

/// Puts the Secret's value in place of each `$key`. The YAML is parsed already, so a value stays text.
fn fill_in(
    value: &mut Value,
    secrets: &BTreeMap<String, String>,
    room: &mut usize,
    warnings: &mut Vec<String>,
) -> Result<(), String> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$([A-Za-z0-9_-]+)").expect("the pattern is valid"));
    match value {
        Value::String(text) => {
            for found in KEY.captures_iter(text) {
                let size = secrets.get(&found[1]).map_or(0, String::len);
                *room = room
                    .checked_sub(size)
                    .ok_or(format!("with the Secret's values it is over {} KiB", MAX_FILLED_BYTES >> 10))?;
                // Within other text it may be a part of a password, and is not to be shown.
                if !secrets.contains_key(&found[1]) {
                    let is_word = text.split([' ', '/', '=']).any(|word| word == &found[0]);
                    let key = if is_word { &found[0] } else { "a $key" };
                    warnings.push(format!("{key} is not in the Secret, and stays as it is typed"));
                }
            }
            let filled =
                KEY.replace_all(text, |found: &Captures| secrets.get(&found[1]).map_or(&found[0], |it| it).to_owned());
            *text = filled.into_owned();
            Ok(())
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill_in(item, secrets, room, warnings)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| fill_in(field, secrets, room, warnings)),
        _ => Ok(()),
    }
}
