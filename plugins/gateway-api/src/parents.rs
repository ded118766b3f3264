//! Which entries of `status.parents` speak for the route as it now is.
//!
//! No controller may remove another's entry, and some keep their own. So an entry can outlive a changed `sectionName`
//! or a replaced gateway.

use rollweir_plugin_sdk::routes::{Object, json};
use serde_json::Value;

use crate::kinds::GROUP;

/// Gateway API allows no more.
const MAX_PARENTS: usize = 32;

/// For each of the route's `parentRefs`, the newest reports that match it exactly, or failing that loosely.
pub fn reports(route: &Object) -> Vec<&Value> {
    let all = json::items(&route.status["parents"]);
    let parents = json::items(&route.spec["parentRefs"]).iter().take(MAX_PARENTS);
    let current = parents.flat_map(|parent| {
        let parent = Reference::read(parent, route);
        let matching = |test: &dyn Fn(Reference) -> bool| {
            Vec::from_iter(all.iter().filter(|report| test(Reference::read(&report["parentRef"], route))))
        };
        let mut found = matching(&|reported| reported == parent);
        if found.is_empty() {
            found = matching(&|reported| reported.overlaps(&parent));
        }
        let newest = found.iter().map(|report| newest_generation(report)).max();
        found.into_iter().filter(move |report| Some(newest_generation(report)) == newest)
    });
    current.collect()
}

/// Such as `Gateway edge`.
pub fn name(report: &Value) -> String {
    let parent = &report["parentRef"];
    format!("{} {}", parent["kind"].as_str().unwrap_or("Gateway"), json::text(&parent["name"]))
}

pub fn generation(condition: &Value) -> Option<i64> {
    condition["observedGeneration"].as_i64().filter(|generation| *generation > 0)
}

fn newest_generation(report: &Value) -> Option<i64> {
    json::items(&report["conditions"]).iter().filter_map(generation).max()
}

#[derive(PartialEq)]
struct Reference<'a> {
    /// Group, kind, namespace and name, with their defaults.
    object: [&'a str; 4],
    section: Option<&'a str>,
    port: Option<u64>,
}

impl<'a> Reference<'a> {
    fn read(reference: &'a Value, route: &'a Object) -> Self {
        let field = |name: &str, default| reference[name].as_str().unwrap_or(default);
        // Linkerd calls the group of a Service `core`.
        let group = Some(field("group", GROUP)).filter(|group| *group != "core").unwrap_or_default();
        Self {
            object: [group, field("kind", "Gateway"), field("namespace", &route.metadata.namespace), field("name", "")],
            section: reference["sectionName"].as_str(),
            port: reference["port"].as_u64(),
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.object == other.object
            && self.section.zip(other.section).is_none_or(|(ours, theirs)| ours == theirs)
            && self.port.zip(other.port).is_none_or(|(ours, theirs)| ours == theirs)
    }
}
