//! The annotations of a canary Ingress: the user's, the header route's and the weight's.

use std::collections::BTreeMap;

use rollweir_plugin_sdk::routes::{Draft, Problem, Seen, Wanted};

use super::{Config, header};

const DEFAULT_PREFIX: &str = "nginx.ingress.kubernetes.io";
const DEFAULT_TOTAL: u32 = 100;

pub struct Annotations {
    prefix: String,
    /// All but the weight's. They are on record, so that they can be removed when they are no longer wanted.
    extra: BTreeMap<String, String>,
}

impl Annotations {
    pub(super) fn new(config: &Config, wanted: &Wanted) -> Result<Self, Problem> {
        let prefix = if config.annotation_prefix.is_empty() { DEFAULT_PREFIX } else { &config.annotation_prefix };
        let prefixed = |key: &str| if key.starts_with(prefix) { key.to_owned() } else { format!("{prefix}/{key}") };
        let additional =
            config.additional_ingress_annotations.iter().map(|(key, value)| (prefixed(key), value.clone()));
        let mut extra: BTreeMap<_, _> = additional.chain(config.canary_ingress_annotations.clone()).collect();

        let for_header = header::annotations(&wanted.header_rules)?;
        let own_header = prefixed(header::NAME_KEY);
        if !for_header.is_empty() && extra.keys().any(|key| key.starts_with(&own_header)) {
            let reason = "NGINX matches one header, so setHeaderRoute cannot be used beside your own canary-by-header";
            return Err(Problem::invalid("", reason));
        }
        extra.extend(for_header.into_iter().map(|(key, value)| (prefixed(key), value)));
        Ok(Self { prefix: prefix.to_owned(), extra })
    }

    fn key(&self, name: &str) -> String {
        format!("{}/{name}", self.prefix)
    }

    pub fn seen(&self, draft: &Draft, wanted: &Wanted) -> Seen {
        let annotations = &draft.object.metadata.annotations;
        let weight = annotations.get(&self.key("canary-weight")).and_then(|text| text.parse().ok()).unwrap_or(0);
        let mut seen = Seen::default();
        seen.add_weights(wanted.total_weight().saturating_sub(weight), weight);
        if annotations.contains_key(&self.key(header::NAME_KEY)) {
            seen.rules.clone_from(&draft.own.rules);
        }
        seen
    }

    pub fn remove_outdated(&self, draft: &mut Draft) {
        let recorded = std::mem::take(&mut draft.own.annotations);
        let is_of_another_prefix = |key: &str| {
            let name = key.strip_prefix(DEFAULT_PREFIX).filter(|_| self.prefix != DEFAULT_PREFIX);
            matches!(name, Some("/canary" | "/canary-weight" | "/canary-weight-total"))
        };
        draft.object.metadata.annotations.retain(|key, _| !recorded.contains(key) && !is_of_another_prefix(key));
    }

    pub fn write(&self, draft: &mut Draft, wanted: &Wanted) {
        let (annotations, total) = (&mut draft.object.metadata.annotations, wanted.total_weight());
        // Argo writes a total of 100 only if the Rollout spells it out, which we cannot tell. Either form may stay.
        let total_key = self.key("canary-weight-total");
        annotations.retain(|key, value| *key != total_key || *value == DEFAULT_TOTAL.to_string());
        annotations.extend(self.extra.clone());
        let mut weight = BTreeMap::from([
            (self.key("canary"), "true".to_owned()),
            (self.key("canary-weight"), wanted.canary.weight.to_string()),
        ]);
        weight.extend((total != DEFAULT_TOTAL).then(|| (total_key, total.to_string())));

        // Under another prefix the weight's keys need a record too, as the prefix may change.
        let unusual = weight.keys().filter(|_| self.prefix != DEFAULT_PREFIX);
        draft.own.annotations = self.extra.keys().chain(unusual).cloned().collect();
        draft.own.rules = wanted.header_rules.iter().map(|rule| rule.name.clone()).collect();
        annotations.extend(weight);
    }
}
