//! Ambassador and Emissary: beside each Mapping, a weighted copy for as long as the canary has traffic.

use rollweir_plugin_sdk::RouterFlags;
use rollweir_plugin_sdk::routes::{
    Draft, Kind, Ownership, Problem, RouteEditor, Seen, Target, Wanted, json, parse_config,
};
use rollweir_plugin_sdk::v1::Capability;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::common;

pub const MAPPING: Kind =
    Kind { name: "Mapping", plural: "mappings", group: "getambassador.io", versions: &["v2", "v3alpha1"] };
/// A Mapping's weight is a percentage.
const TOTAL: u32 = 100;

pub struct Ambassador;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    mappings: Vec<String>,
}

pub struct Base {
    name: String,
    /// Where the config names it.
    field: String,
}

impl RouteEditor for Ambassador {
    const NAME: &'static str = common::NAME;
    const VERSION: &'static str = common::VERSION;
    const FIELD_MANAGER: &'static str = common::FIELD_MANAGER;
    const CAPABILITIES: &'static [Capability] = &[];
    const KINDS: &'static [&'static Kind] = &[&MAPPING];
    const CREATES_OBJECTS: bool = true;

    type Settings = Base;

    fn versions(kind: &Kind, flags: &RouterFlags) -> Result<Vec<&'static str>, String> {
        common::pinned(kind, flags, "ambassador-api-version")
    }

    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Base>>, Problem> {
        let Config { mappings } = parse_config(config_json)?;
        if wanted.total_weight() != TOTAL {
            return Err(Problem::invalid("", "a Mapping's weight is a percentage, so maxTrafficWeight must be 100"));
        }
        let target = |(field, name): (String, String)| {
            common::target(&MAPPING, &common::canary_name(&name), wanted, Base { name, field })
        };
        Ok(common::listed("mappings", &mappings)?.into_iter().map(target).collect())
    }

    /// Argo gives its copy no owner.
    fn ownership(base: &Base) -> Option<Ownership> {
        Some(Ownership { source: Some(base.name.clone()), adopts: true })
    }

    fn edit(draft: &mut Draft, base: &Base, wanted: &Wanted) -> Result<Seen, Problem> {
        let leads_to_canary = json::text(&draft.object.spec["service"]).contains(&wanted.canary.service);
        if draft.exists && draft.object.metadata.controller().is_none() && !leads_to_canary {
            return Err(Problem::Blocked(format!("{} exists, and does not belong to this Rollout", draft.key)));
        }
        // One with no weight shares what is left with its base.
        let weight =
            json::whole_number(&draft.object.spec["weight"]).unwrap_or(if draft.exists { TOTAL / 2 } else { 0 });
        let mut seen = Seen::default();
        seen.add_weights(TOTAL.saturating_sub(weight), weight);

        match copy_of_base(draft, base, wanted) {
            Ok(spec) => draft.object.spec = spec,
            // The weight is still written, so that an abort lands.
            Err(problem) if draft.exists => draft.shortfall = Some(problem),
            Err(problem) => return Err(problem),
        }
        draft.object.spec["weight"] = json!(wanted.canary.weight);
        draft.exists = wanted.canary.weight > 0;
        Ok(seen)
    }

    fn release(_: &mut Draft) {}
}

fn copy_of_base(draft: &Draft, base: &Base, wanted: &Wanted) -> Result<Value, Problem> {
    let (key, found) = common::source(draft, &base.name);
    let invalid = |what: &str| Problem::invalid(&base.field, format!("{key} {what}"));
    let mut spec = found.ok_or_else(|| invalid("does not exist"))?.spec.clone();
    if json::whole_number(&spec["weight"]).is_some_and(|weight| weight > 0) {
        return Err(invalid("must not have a weight"));
    }
    let (service, stable) = (json::text(&spec["service"]), &wanted.stable.service);
    let (scheme, address) = service.split_at(service.find("://").map_or(0, |at| at + "://".len()));
    if !address.contains(stable) {
        return Err(invalid(&format!("does not lead to the Service {stable}")));
    }
    spec["service"] = json!(format!("{scheme}{}", address.replacen(stable, &wanted.canary.service, 1)));
    Ok(spec)
}
