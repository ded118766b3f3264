//! SMI: a TrafficSplit that the Rollout owns.

use rollweir_plugin_sdk::RouterFlags;
use rollweir_plugin_sdk::routes::{
    Draft, Kind, Ownership, Problem, RouteEditor, Seen, Target, Wanted, json, parse_config,
};
use rollweir_plugin_sdk::v1::{Backend, Capability};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::common;

pub const TRAFFIC_SPLIT: Kind = Kind {
    name: "TrafficSplit",
    plural: "trafficsplits",
    group: "split.smi-spec.io",
    versions: &["v1alpha1", "v1alpha2", "v1alpha3", "v1alpha4"],
};

pub struct Smi;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    traffic_split_name: String,
    root_service: String,
}

impl RouteEditor for Smi {
    const NAME: &'static str = common::NAME;
    const VERSION: &'static str = common::VERSION;
    const FIELD_MANAGER: &'static str = common::FIELD_MANAGER;
    const CAPABILITIES: &'static [Capability] = &[Capability::AdditionalBackends];
    const KINDS: &'static [&'static Kind] = &[&TRAFFIC_SPLIT];
    const CREATES_OBJECTS: bool = true;

    /// The root Service.
    type Settings = String;

    fn versions(kind: &Kind, flags: &RouterFlags) -> Result<Vec<&'static str>, String> {
        common::pinned(kind, flags, "traffic-split-api-version")
    }

    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<String>>, Problem> {
        let Config { traffic_split_name: name, root_service: root } = parse_config(config_json)?;
        let name = if name.is_empty() { &wanted.rollout.name } else { &name };
        common::check_name("trafficSplitName", name)?;
        let root = if root.is_empty() { wanted.stable.service.clone() } else { root };
        Ok(vec![common::target(&TRAFFIC_SPLIT, name, wanted, root)])
    }

    fn ownership(_: &String) -> Option<Ownership> {
        Some(Ownership::default())
    }

    fn edit(draft: &mut Draft, root: &String, wanted: &Wanted) -> Result<Seen, Problem> {
        let stored = json::items(&draft.object.spec["backends"]);
        let stored = |backend: &Backend| stored.iter().find(|entry| entry["service"] == backend.service);
        let had = |backend: &Backend| stored(backend).map_or(0, weight);
        let mut seen = Seen::default();
        seen.add_weights(if draft.exists { had(&wanted.stable) } else { wanted.total_weight() }, had(&wanted.canary));

        let entry = |backend: &Backend| match stored(backend) {
            Some(entry) if weight(entry) == backend.weight => entry.clone(),
            // In this version a weight is a quantity, which is written as text.
            _ if draft.version == "v1alpha1" => {
                json!({"service": backend.service, "weight": backend.weight.to_string()})
            }
            _ => json!({"service": backend.service, "weight": backend.weight}),
        };
        let backends =
            [&wanted.canary].into_iter().chain(&wanted.additional).chain([&wanted.stable]).map(entry).collect();
        draft.object.spec["backends"] = Value::Array(backends);
        draft.object.spec["service"] = json!(root);
        draft.exists = true;
        Ok(seen)
    }

    fn release(_: &mut Draft) {}
}

/// One that cannot be read counts as the highest, so that it is rewritten and nothing relies on its being low.
fn weight(entry: &Value) -> u32 {
    match &entry["weight"] {
        Value::Null => 0,
        Value::String(text) => text.parse().unwrap_or(u32::MAX),
        number => json::whole_number(number).unwrap_or(u32::MAX),
    }
}
