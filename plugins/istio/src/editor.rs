//! Hands each object to the module that knows its kind.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{Draft, Key, Kind, Problem, RouteEditor, Seen, Target, Wanted, subset_stake};
use rollweir_plugin_sdk::v1::Capability;

use crate::config::{self, DESTINATION_RULE, Settings, VIRTUAL_SERVICE};
use crate::{subsets, virtual_service};

pub struct Istio;

impl RouteEditor for Istio {
    const NAME: &'static str = env!("CARGO_PKG_NAME");
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const CAPABILITIES: &'static [Capability] =
        &[Capability::HeaderRules, Capability::MirrorRules, Capability::AdditionalBackends];
    /// As Argo, so that Argo CD's `managedFieldsManagers` go on matching.
    const FIELD_MANAGER: &'static str = "rollouts-controller";
    const KINDS: &'static [&'static Kind] = &[&VIRTUAL_SERVICE, &DESTINATION_RULE];

    type Settings = Settings;

    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Settings>>, Problem> {
        config::targets(config_json, wanted)
    }

    fn edit(draft: &mut Draft, settings: &Settings, wanted: &Wanted) -> Result<Seen, Problem> {
        match settings {
            Settings::VirtualService(selection, subsets) => {
                virtual_service::edit(draft, selection, subsets.as_deref(), wanted)
            }
            Settings::DestinationRule(names) => subsets::edit(draft, names, wanted),
        }
    }

    fn stakes(draft: &Draft, settings: &Settings, wanted: &Wanted) -> BTreeSet<String> {
        match settings {
            Settings::VirtualService(selection, subsets) => {
                virtual_service::stakes(draft, selection, subsets.as_deref(), wanted)
            }
            Settings::DestinationRule(names) => [subset_stake(&names.stable), subset_stake(&names.canary)].into(),
        }
    }

    fn release(draft: &mut Draft) {
        if *draft.key.kind == VIRTUAL_SERVICE {
            virtual_service::release(draft);
        } else {
            subsets::release(draft);
        }
    }

    /// As in Argo, a missing VirtualService is an invalid spec and a missing DestinationRule is not.
    fn missing(key: &Key, settings: &Settings) -> Problem {
        let reason = format!("{key} does not exist");
        match settings {
            Settings::VirtualService(selection, _) => Problem::invalid(format!("{}.name", selection.field), reason),
            Settings::DestinationRule(_) => Problem::Blocked(reason),
        }
    }
}
