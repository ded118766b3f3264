//! `setMirrorRoute`: for each rule that splits traffic, a narrower copy that also mirrors to the canary.
//!
//! A gateway picks the most specific rule, so a narrower copy could draw requests away from other rules. A mirror must
//! not change who answers: such requests are left out, or handed back by a copy of the rule that had them.

use std::cmp::Reverse;

use rollweir_plugin_sdk::routes::{RuleNames, json};
use rollweir_plugin_sdk::v1::MirrorRule;
use serde_json::{Value, json};

use crate::backends::{self, Services};
use crate::kinds::HTTP_ROUTE;
use crate::matching::{self, Inexpressible, Path};
use crate::rules::{Managed, Rules};

/// A rule that may now be answering requests that the mirror matches.
struct Rival<'a> {
    position: usize,
    rule: &'a Value,
    /// It splits traffic, and so gets a mirroring copy of its own.
    is_mirrored: bool,
    /// The requests that must be handed back to it.
    owed: Vec<Value>,
}

pub fn rules_for(
    wanted: &MirrorRule,
    rules: &Rules,
    header_rules: &[Managed],
    services: &Services,
    names: &mut RuleNames,
) -> Result<Vec<Managed>, Inexpressible> {
    let requests = wanted.matches.iter().map(matching::request).collect::<Result<Vec<_>, _>>()?;
    let is_mirrored = |position| services.splitting(rules).any(|(splitting, ..)| splitting == position);
    let others = rules.users().chain(header_rules.iter().map(|header| (usize::MAX, &header.rule)));
    let rivals =
        others.map(|(position, rule)| Rival { position, rule, is_mirrored: is_mirrored(position), owed: vec![] });
    let mut rivals: Vec<Rival> = rivals.collect();

    let mut managed = Vec::new();
    for (position, source, canary) in services.splitting(rules) {
        let matches = mirrored_matches(position, source, &requests, &mut rivals)?;
        if !matches.is_empty() {
            let mut rule = copy_with(source, matches)?;
            rule["filters"] = json::items(&source["filters"]).iter().cloned().chain([filter(wanted, canary)]).collect();
            managed.push(Managed { name: names.next(&wanted.name), rule, precedes: Some(position) });
        }
    }
    for rival in rivals.into_iter().filter(|rival| !rival.owed.is_empty()) {
        // A copy would lag behind its owner's changes of weight.
        if backends::of(rival.rule).len() > 1 {
            return Err(Inexpressible::ForeignSplit);
        }
        managed.push(Managed {
            name: names.next(&wanted.name),
            rule: copy_with(rival.rule, rival.owed)?,
            precedes: None,
        });
    }
    Ok(managed)
}

/// The part of a rule's requests that is to be mirrored.
fn mirrored_matches(
    position: usize,
    source: &Value,
    requests: &[Value],
    rivals: &mut [Rival],
) -> Result<Vec<Value>, Inexpressible> {
    let mut matches = Vec::new();
    for own in matching::of(source, &HTTP_ROUTE) {
        for request in requests {
            let Some(narrowed) = matching::narrow(&own, request)? else { continue };
            if !matches.contains(&narrowed) && settle_with_rivals(position, &own, &narrowed, rivals)? {
                matches.push(narrowed);
            }
        }
    }
    Ok(matches)
}

/// Notes what `narrowed` would take from rivals that beat `own`. Returns false if one of them has all its requests.
fn settle_with_rivals(
    position: usize,
    own: &Value,
    narrowed: &Value,
    rivals: &mut [Rival],
) -> Result<bool, Inexpressible> {
    let mut debts = Vec::new();
    for (index, rival) in rivals.iter().enumerate().filter(|(_, rival)| rival.position != position) {
        for theirs in matching::of(rival.rule, &HTTP_ROUTE) {
            let precedence = || matching::precedence(&theirs);
            let beats_own = (precedence(), Reverse(rival.position)) > (matching::precedence(own), Reverse(position));
            if !beats_own || precedence() > matching::precedence(narrowed) {
                continue;
            }
            match matching::narrow(narrowed, &theirs)? {
                Some(both) if both == *narrowed => return Ok(false),
                Some(both) if !rival.is_mirrored => debts.push((index, both)),
                Some(_) | None => {}
            }
        }
    }
    for (index, requests) in debts {
        if !rivals[index].owed.contains(&requests) {
            rivals[index].owed.push(requests);
        }
    }
    Ok(true)
}

fn copy_with(source: &Value, matches: Vec<Value>) -> Result<Value, Inexpressible> {
    let keeps_path = matches!(&matches[..], [only] if Path::of(only) == Path::of(&source["matches"][0]));
    if replaces_prefix(source) && !keeps_path {
        return Err(Inexpressible::ReplacedPrefix);
    }
    let mut rule = source.clone();
    json::remove(&mut rule, "name");
    rule["matches"] = Value::Array(matches);
    Ok(rule)
}

fn replaces_prefix(rule: &Value) -> bool {
    let mut filters = backends::of(rule).iter().chain([rule]).flat_map(|holder| json::items(&holder["filters"]));
    filters.any(|filter| {
        ["urlRewrite", "requestRedirect"].iter().any(|key| filter[key]["path"]["type"] == "ReplacePrefixMatch")
    })
}

fn filter(wanted: &MirrorRule, canary: &Value) -> Value {
    let mut mirror = json!({"backendRef": backends::object_reference(canary)});
    // CRDs from before `percent` can still mirror everything.
    if wanted.percentage < 100 {
        mirror["percent"] = json!(wanted.percentage);
    }
    json!({"type": "RequestMirror", "requestMirror": mirror})
}
