//! Shares a Rollout's subscriptions out between the central config and its namespace's own.

use std::collections::BTreeSet;
use std::sync::Arc;

use rollweir_api::ObjectMeta;

use crate::config::Config;
use crate::subscriptions::{self, Subscription, Wish, expand};
use crate::trigger::Condition;

/// Those whom one config tells of one Rollout.
pub struct Audience {
    pub config: Arc<Config>,
    pub subscriptions: BTreeSet<Subscription>,
}

impl Audience {
    /// Keeps the subscriptions whose trigger has such a condition, if there are any.
    pub fn narrowed(mut self, test: impl Fn(&str, &Condition) -> bool) -> Option<Self> {
        self.subscriptions.retain(|it| self.config.conditions(&it.trigger).iter().any(|rule| test(&it.trigger, rule)));
        (!self.subscriptions.is_empty()).then_some(self)
    }
}

/// An annotation that both configs could serve goes to the tenant's alone, so that nobody is told twice. A config's
/// own `subscriptions` always stand.
pub fn audiences(configs: &[Arc<Config>], metadata: &ObjectMeta, problems: &mut Vec<String>) -> Vec<Audience> {
    let wishes = subscriptions::annotated(metadata, problems);
    let annotated: Vec<_> = configs.iter().map(|config| (config, asked_of(config, &wishes, problems))).collect();
    let unnamed = wishes.iter().filter(|wish| wish.triggers.is_empty()).flat_map(|wish| &wish.destinations);
    for destination in unnamed.filter(|it| configs.iter().all(|config| defaults(config, &it.service).is_empty())) {
        problems.push(format!("the subscription of {destination} names no trigger, and there are no defaultTriggers"));
    }
    let audience = |(config, asked): &(&Arc<Config>, BTreeSet<Subscription>)| {
        let is_ceded = |it: &Subscription| {
            annotated.iter().any(|(other, asked_of_other)| match asked_of_other.contains(it) {
                true => claim(other, it) > claim(config, it),
                false => other.names_service(&it.destination.service) && !config.names_service(&it.destination.service),
            })
        };
        let standing = config.standing.iter().filter(|it| it.selector.matches(&metadata.labels)).map(|it| &it.wish);
        let mut subscriptions = expand(standing, |_| &config.default_triggers.general, problems);
        subscriptions.extend(asked.iter().filter(|it| !is_ceded(it)).cloned());
        Audience { config: Arc::clone(config), subscriptions }
    };
    annotated.iter().map(audience).collect()
}

fn asked_of(config: &Config, wishes: &[Wish], problems: &mut Vec<String>) -> BTreeSet<Subscription> {
    expand(wishes.iter(), |service| defaults(config, service), problems)
}

fn defaults<'a>(config: &'a Config, service: &str) -> &'a [String] {
    config.default_triggers.by_service.get(service).unwrap_or(&config.default_triggers.general)
}

/// Of two configs, that with the higher claim serves a subscription, or says why it cannot.
fn claim(config: &Config, subscription: &Subscription) -> (bool, bool, bool) {
    let has_trigger = !config.conditions(&subscription.trigger).is_empty();
    (has_trigger, config.names_service(&subscription.destination.service), config.is_tenants())
}
