//! Brings an Ingress's actions to the wanted state.

use std::collections::BTreeSet;
use std::sync::Arc;

use rollweir_plugin_sdk::routes::{
    Draft, Key, Kind, Metadata, Problem, RolloutName, RouteEditor, Seen, Target, Wanted, json,
};
use rollweir_plugin_sdk::v1::{Capability, HeaderRule};
use serde_json::Value;

use super::action::Action;
use super::config::Config;
use super::header;
use super::mark::{Managed, action_name};
use crate::common;
use crate::ingress::{self, INGRESS};

pub struct Alb;

pub struct Settings {
    config: Arc<Config>,
    /// Where the config names this Ingress.
    field: String,
}

impl RouteEditor for Alb {
    const NAME: &'static str = common::NAME;
    const VERSION: &'static str = common::VERSION;
    const FIELD_MANAGER: &'static str = common::FIELD_MANAGER;
    const CAPABILITIES: &'static [Capability] = &[Capability::HeaderRules, Capability::AdditionalBackends];
    const KINDS: &'static [&'static Kind] = &[&INGRESS];

    type Settings = Settings;

    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Settings>>, Problem> {
        let config = Arc::new(Config::parse(config_json, &wanted.stable.service)?);
        config.check(wanted)?;
        let target = |(field, name): &(String, String)| {
            common::target(&INGRESS, name, wanted, Settings { config: config.clone(), field: field.clone() })
        };
        Ok(config.ingresses.iter().map(target).collect())
    }

    fn marked_by(metadata: &Metadata) -> BTreeSet<RolloutName> {
        Managed::read(metadata).rollouts(&metadata.namespace)
    }

    fn stakes(_: &Draft, settings: &Settings, wanted: &Wanted) -> BTreeSet<String> {
        let names = wanted.header_rules.iter().map(|rule| &rule.name).chain([&settings.config.root]);
        names.map(|name| format!("the action {name}")).collect()
    }

    fn missing(key: &Key, settings: &Settings) -> Problem {
        Problem::invalid(&settings.field, format!("{key} does not exist"))
    }

    fn edit(draft: &mut Draft, Settings { config, field }: &Settings, wanted: &Wanted) -> Result<Seen, Problem> {
        if !json::items(&draft.object.spec["rules"]).iter().any(|rule| ingress::leads_to(rule, &config.root)) {
            let reason = format!("{} has no rule that leads to the Service {}", draft.key, config.root);
            let problem = Problem::invalid(field, reason);
            // What we wrote before is still kept up, so that an abort lands.
            if Managed::read(&draft.object.metadata).keys_of(&draft.rollout.name).is_empty() || wanted.canary.weight > 0
            {
                return Err(problem);
            }
            draft.shortfall = Some(problem);
        }
        let seen = seen(draft, config, wanted);
        let rules = header_rules(wanted);
        let split = [&wanted.canary].into_iter().chain(&wanted.additional).chain([&wanted.stable]);
        let split = Action::forward(config, split.map(|backend| (backend.service.as_str(), backend.weight)));
        let mut annotations = vec![(config.action_key(&config.root), split.text())];
        for rule in &rules {
            let to_canary = Action::forward(config, [(wanted.canary.service.as_str(), 100)]);
            annotations.push((config.action_key(&rule.name), to_canary.text()));
            annotations.push((config.conditions_key(&rule.name), header::conditions(rule)?));
        }
        let names: Vec<&str> = rules.iter().map(|rule| rule.name.as_str()).collect();
        replace(draft, annotations, &names);
        Ok(seen)
    }

    fn release(draft: &mut Draft) {
        replace(draft, Vec::new(), &[]);
    }
}

/// In the order of `managedRoutes`.
fn header_rules(wanted: &Wanted) -> Vec<&HeaderRule> {
    let mut rules = Vec::from_iter(&wanted.header_rules);
    rules.sort_by_key(|rule| wanted.managed_routes.iter().position(|name| *name == rule.name));
    rules
}

fn seen(draft: &Draft, config: &Config, wanted: &Wanted) -> Seen {
    let metadata = &draft.object.metadata;
    let mut seen = Seen { rules: Managed::read(metadata).header_routes_of(&draft.rollout.name), ..Seen::default() };
    match metadata.annotations.get(&config.action_key(&config.root)).and_then(|text| Action::parse(text)) {
        Some(action) => {
            seen.add_weights(action.weight_of(&wanted.stable.service), action.weight_of(&wanted.canary.service))
        }
        None => seen.add_weights(wanted.total_weight(), 0),
    }
    seen
}

/// Makes these annotations and header routes all that the Rollout has on the Ingress.
fn replace(draft: &mut Draft, wanted: Vec<(String, String)>, header_routes: &[&str]) {
    let (rollout, metadata) = (&draft.rollout.name, &mut draft.object.metadata);
    let managed = Managed::read(metadata);
    // The second record covers for the first, should a sync of the Ingress wipe that.
    let mut our_routes = &managed.header_routes_of(rollout) | &draft.own.rules;
    let recorded = managed.keys_of(rollout).iter().chain(&draft.own.annotations);
    for key in recorded.filter(|key| wanted.iter().all(|(kept, _)| kept != *key)) {
        match action_name(key).filter(|name| !our_routes.contains(*name)) {
            // The user's own paths lead to this action, so it has to stay.
            Some(name) => {
                let reset = metadata.annotations.get(key).and_then(|text| Action::parse(text));
                metadata.annotations.extend(reset.map(|action| (key.clone(), action.without_canary(name).text())));
            }
            None => drop(metadata.annotations.remove(key)),
        }
    }
    draft.own.rules = header_routes.iter().map(|name| (*name).to_owned()).collect();
    draft.own.annotations = wanted.iter().skip(1).map(|(key, _)| key.clone()).collect();
    our_routes.extend(draft.own.rules.clone());
    header::set_paths(&mut draft.object.spec, header_routes, &our_routes, &managed.all_header_routes());

    let keys = wanted.iter().map(|(key, _)| key.clone()).collect();
    for (key, text) in wanted {
        // Go escapes some characters that we do not.
        let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
        if metadata.annotations.get(&key).is_none_or(|stored| parsed(stored) != parsed(&text)) {
            metadata.annotations.insert(key, text);
        }
    }
    managed.write(rollout, keys, metadata);
}
