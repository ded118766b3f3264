//! How much a route can hold. The API server refuses a whole patch, weights included, that goes beyond it.

use rollweir_plugin_sdk::routes::json;
use serde_json::Value;

use crate::matching::Inexpressible;

pub const MAX_BACKENDS: usize = 16;
pub const MAX_WEIGHT: u32 = 1_000_000;
const MAX_RULES: usize = 16;
const MAX_FILTERS: usize = 16;
const MAX_HEADERS: usize = 16;
const MAX_MATCHES_IN_A_RULE: usize = 64;
const MAX_MATCHES: usize = 128;

/// The rules that a route is to have so far.
#[derive(Clone, Copy, Default)]
pub struct Load {
    rules: usize,
    pub matches: usize,
}

impl Load {
    pub fn of<'a>(rules: impl Iterator<Item = &'a Value>) -> Self {
        rules.fold(Self::default(), |load, rule| Self { rules: load.rules + 1, matches: load.matches + matches(rule) })
    }

    /// To ask before rules are built, which on a full route would be wasted work.
    pub fn check_room(self, more_rules: usize) -> Result<(), Inexpressible> {
        at_most(self.rules + more_rules, MAX_RULES, "rules in the route")?;
        at_most(self.matches + more_rules, MAX_MATCHES, "matches in the route")
    }

    /// Adds all of them or none.
    pub fn add<'a>(&mut self, rules: impl Iterator<Item = &'a Value> + Clone) -> Result<(), Inexpressible> {
        for rule in rules.clone() {
            at_most(matches(rule), MAX_MATCHES_IN_A_RULE, "matches in a rule")?;
            at_most(json::items(&rule["filters"]).len(), MAX_FILTERS, "filters in a rule")?;
            let headers = json::items(&rule["matches"]).iter().map(|request| json::items(&request["headers"]).len());
            at_most(headers.max().unwrap_or(0), MAX_HEADERS, "headers in a match")?;
        }
        let added = Self::of(rules);
        let sum = Self { rules: self.rules + added.rules, matches: self.matches + added.matches };
        sum.check_room(0)?;
        *self = sum;
        Ok(())
    }
}

/// A rule without any is given one by the API server.
fn matches(rule: &Value) -> usize {
    json::items(&rule["matches"]).len().max(1)
}

fn at_most(count: usize, most: usize, what: &'static str) -> Result<(), Inexpressible> {
    if count > most { Err(Inexpressible::TooMany { count, most, what }) } else { Ok(()) }
}
