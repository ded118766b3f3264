//! Traefik: the weights of a weighted TraefikService.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::RouterFlags;
use rollweir_plugin_sdk::routes::{Draft, Kind, Problem, RouteEditor, Seen, Target, Wanted, json, parse_config};
use rollweir_plugin_sdk::v1::Capability;
use serde::Deserialize;

use crate::common;

/// Traefik 2 has the second group.
pub const TRAEFIK_SERVICE: Kind = Kind {
    name: "TraefikService",
    plural: "traefikservices",
    group: "traefik.io",
    versions: &["v1alpha1", "traefik.containo.us/v1alpha1"],
};
const DEFAULT_WEIGHT: u32 = 1;

pub struct Traefik;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    weighted_traefik_service_name: String,
}

impl RouteEditor for Traefik {
    const NAME: &'static str = common::NAME;
    const VERSION: &'static str = common::VERSION;
    const FIELD_MANAGER: &'static str = common::FIELD_MANAGER;
    const CAPABILITIES: &'static [Capability] = &[];
    const KINDS: &'static [&'static Kind] = &[&TRAEFIK_SERVICE];

    type Settings = ();

    /// As in Argo, the group comes from its own flag, whatever stands before the version.
    fn versions(kind: &Kind, flags: &RouterFlags) -> Result<Vec<&'static str>, String> {
        if let Some(version) = flags.get("traefik-api-version").filter(|it| it.rsplit('/').next() != Some("v1alpha1")) {
            return Err(format!("--traefik-api-version is {version}, and not v1alpha1"));
        }
        match flags.get("traefik-api-group").map(String::as_str) {
            None => Ok(kind.versions.to_vec()),
            Some("traefik.io") => Ok(vec![kind.versions[0]]),
            Some("traefik.containo.us") => Ok(vec![kind.versions[1]]),
            Some(other) => Err(format!("--traefik-api-group is {other}, and not traefik.io or traefik.containo.us")),
        }
    }

    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<()>>, Problem> {
        let Config { weighted_traefik_service_name: name } = parse_config(config_json)?;
        common::check_name("weightedTraefikServiceName", &name)?;
        Ok(vec![common::target(&TRAEFIK_SERVICE, &name, wanted, ())])
    }

    fn stakes(_: &Draft, (): &(), wanted: &Wanted) -> BTreeSet<String> {
        [&wanted.stable, &wanted.canary].map(|backend| format!("the service {}", backend.service)).into()
    }

    fn edit(draft: &mut Draft, (): &(), wanted: &Wanted) -> Result<Seen, Problem> {
        let services = draft.object.spec.get_mut("weighted").map_or(&mut [][..], |it| json::items_mut(it, "services"));
        let (stable, canary) = common::set_weights(services, "name", DEFAULT_WEIGHT, wanted)
            .map_err(|absent| Problem::Blocked(format!("{} has no {absent} in spec.weighted.services", draft.key)))?;
        let mut seen = Seen::default();
        seen.add_weights(stable, canary);
        Ok(seen)
    }

    fn release(_: &mut Draft) {}
}
