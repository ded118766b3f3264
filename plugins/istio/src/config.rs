//! `trafficRouting.istio`, and the objects that it names.

use std::collections::BTreeSet;
use std::sync::Arc;

use rollweir_plugin_sdk::routes::{Kind, Pick, Problem, Target, Wanted, parse_config};
use serde::Deserialize;

const GROUP: &str = "networking.istio.io";
const VERSIONS: &[&str] = &["v1", "v1beta1", "v1alpha3"];

pub const VIRTUAL_SERVICE: Kind =
    Kind { name: "VirtualService", plural: "virtualservices", group: GROUP, versions: VERSIONS };
pub const DESTINATION_RULE: Kind =
    Kind { name: "DestinationRule", plural: "destinationrules", group: GROUP, versions: VERSIONS };

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Config {
    virtual_service: Option<Selection>,
    virtual_services: Vec<Selection>,
    destination_rule: Option<Subsets>,
}

/// The routes of one VirtualService that carry the split.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Selection {
    name: String,
    pub routes: Vec<String>,
    pub tls_routes: Vec<TlsRoute>,
    pub tcp_routes: Vec<TcpRoute>,
    /// Where it stands in the config.
    #[serde(skip)]
    pub field: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct TlsRoute {
    pub port: u32,
    pub sni_hosts: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TcpRoute {
    pub port: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subsets {
    name: String,
    #[serde(rename = "stableSubsetName")]
    pub stable: String,
    #[serde(rename = "canarySubsetName")]
    pub canary: String,
    #[serde(rename = "additionalSubsetNames", default)]
    pub additional: BTreeSet<String>,
}

/// What the config says about one object.
pub enum Settings {
    VirtualService(Selection, Option<Arc<Subsets>>),
    DestinationRule(Arc<Subsets>),
}

pub fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Settings>>, Problem> {
    let config: Config = parse_config(config_json)?;
    let subsets = config.destination_rule.map(Arc::new);
    if subsets.as_ref().is_some_and(|subsets| subsets.stable == subsets.canary) {
        return Err(Problem::invalid("destinationRule.canarySubsetName", "must differ from stableSubsetName"));
    }
    if subsets.as_ref().is_some_and(|it| [&it.name, &it.stable, &it.canary].iter().any(|name| name.is_empty())) {
        return Err(Problem::invalid(
            "destinationRule",
            "name, stableSubsetName and canarySubsetName must not be empty",
        ));
    }
    let own_namespace = &wanted.rollout.namespace;
    let mut targets = Vec::new();
    for selection in merge_repeats(selections(config.virtual_service, config.virtual_services)?, own_namespace) {
        let (name, namespace) = selection.address(own_namespace);
        let (pick, namespace) = (Pick::Name(name.into()), namespace.into());
        let settings = Settings::VirtualService(selection, subsets.clone());
        targets.push(Target { kind: &VIRTUAL_SERVICE, namespace, pick, settings, goes_last: false });
    }
    // Last, so that a subset never moves to other pods under a weight that could not be lowered.
    targets.extend(subsets.map(|subsets| Target {
        kind: &DESTINATION_RULE,
        namespace: own_namespace.clone(),
        pick: Pick::Name(subsets.name.clone()),
        settings: Settings::DestinationRule(subsets),
        goes_last: true,
    }));
    Ok(targets)
}

fn selections(single: Option<Selection>, listed: Vec<Selection>) -> Result<Vec<Selection>, Problem> {
    if single.is_some() != listed.is_empty() {
        return Err(Problem::invalid("virtualService", "set exactly one of virtualService and virtualServices"));
    }
    let single = single.map(|selection| ("virtualService".to_owned(), selection));
    let listed =
        listed.into_iter().enumerate().map(|(index, selection)| (format!("virtualServices[{index}]"), selection));
    let named = |(field, selection): (String, Selection)| match selection.name.as_str() {
        "" => Err(Problem::invalid(format!("{field}.name"), "must not be empty")),
        _ => Ok(Selection { field, ..selection }),
    };
    single.into_iter().chain(listed).map(named).collect()
}

/// A VirtualService that is listed twice is still written once.
fn merge_repeats(selections: Vec<Selection>, own_namespace: &str) -> Vec<Selection> {
    let mut merged: Vec<Selection> = Vec::new();
    for selection in selections {
        match merged.iter_mut().find(|other| other.address(own_namespace) == selection.address(own_namespace)) {
            Some(earlier) => {
                earlier.routes.extend(selection.routes);
                earlier.tls_routes.extend(selection.tls_routes);
                earlier.tcp_routes.extend(selection.tcp_routes);
            }
            None => merged.push(selection),
        }
    }
    merged
}

impl Selection {
    /// The name and namespace in `name` or `name.namespace[.cluster.local]`.
    fn address<'a>(&'a self, own_namespace: &'a str) -> (&'a str, &'a str) {
        let address = self.name.strip_suffix(".cluster.local").unwrap_or(&self.name);
        match address.rsplit_once('.') {
            Some((name, "")) => (name, own_namespace),
            Some(name_and_namespace) => name_and_namespace,
            None => (address, own_namespace),
        }
    }
}
