//! Whose backend a gateway's `ResolvedRefs` message is about. The messages have no format, and some name none.

use std::collections::HashSet;

use rollweir_plugin_sdk::routes::{Object, Wanted, json};
use serde_json::Value;

use crate::backends;

/// Words of the messages themselves. A Service of such a name counts only when it is quoted or has its namespace.
const VOCABULARY: &str = "backend backends backendref backendrefs endpoint endpoints filter gateway grant group http \
                          invalid kind name namespace port reference resource route rule service services spec";

/// Whether the message names another backend of the route, and none of the Rollout's.
pub fn falls_on_others(message: &str, route: &Object, wanted: &Wanted) -> bool {
    let mentions = Mentions::read(message);
    let is_named = |backend: &&Value| {
        mentions
            .include(json::text(&backend["name"]), backend["namespace"].as_str().unwrap_or(&route.metadata.namespace))
    };
    let is_ours = |backend: &Value| {
        let mut ours = [&wanted.stable, &wanted.canary].into_iter().chain(&wanted.additional);
        ours.any(|one| backend["name"] == one.service)
    };
    let named = json::items(&route.spec["rules"]).iter().flat_map(|rule| {
        let mirrors = json::items(&rule["filters"]).iter().map(|filter| &filter["requestMirror"]["backendRef"]);
        backends::of(rule).iter().chain(mirrors.filter(|backend| backend.is_object()))
    });
    let named = Vec::from_iter(named.filter(is_named));
    !named.is_empty() && !named.into_iter().any(is_ours)
}

#[derive(Default)]
struct Mentions<'a> {
    /// Names with their namespaces.
    qualified: HashSet<(&'a str, &'a str)>,
    quoted: HashSet<&'a str>,
    words: HashSet<&'a str>,
}

impl<'a> Mentions<'a> {
    fn read(message: &'a str) -> Self {
        let mut mentions = Self::default();
        let is_quote = |c: char| matches!(c, '"' | '\'' | '`' | '(' | ')');
        for piece in message.split(|c: char| !(c.is_ascii_alphanumeric() || is_quote(c) || "-./".contains(c))) {
            mentions.quoted.extend(piece.split(is_quote).skip(1).step_by(2));
            for word in piece.split(is_quote).map(|word| word.trim_end_matches('.')) {
                match (&Vec::from_iter(word.split('/'))[..], &Vec::from_iter(word.split('.'))[..]) {
                    // Istio writes name/namespace.
                    ([first, second], _) => mentions.qualified.extend([(*first, *second), (*second, *first)]),
                    ([.., namespace, name], _) | (_, [name, namespace, ..]) => {
                        mentions.qualified.extend([(*name, *namespace)])
                    }
                    _ => mentions.words.extend([word]),
                }
            }
        }
        mentions
    }

    fn include(&self, name: &str, namespace: &str) -> bool {
        let is_distinct = name != namespace && !VOCABULARY.split(' ').any(|word| word == name);
        self.qualified.contains(&(name, namespace))
            || self.quoted.contains(name)
            || (is_distinct && self.words.contains(name))
    }
}
