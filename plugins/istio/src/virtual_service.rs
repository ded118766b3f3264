//! Brings one VirtualService to a Rollout's wanted state.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{Draft, Key, Problem, RuleNames, Seen, Wanted, json};
use serde_json::Value;

use crate::config::{Selection, Subsets};
use crate::destinations::{self, Splitter};
use crate::managed;
use crate::selection::{self, Chosen, HTTP, SECTIONS};

/// What etcd stores in all is 1.5 MiB by default.
const MAX_COPIED_BYTES: usize = 256 << 10;

pub fn edit(
    draft: &mut Draft,
    selection: &Selection,
    subsets: Option<&Subsets>,
    wanted: &Wanted,
) -> Result<Seen, Problem> {
    if let Some(name) = selection.routes.iter().find(|name| wanted.managed_routes.contains(name)) {
        let reason = format!("{name} is also in managedRoutes, whose routes the controller deletes");
        return Err(Problem::invalid(format!("{}.routes", selection.field), reason));
    }
    let mut spec = draft.object.spec.clone();
    let previous = managed::take(&mut spec, draft, &wanted.managed_routes);
    let chosen = selection::choose(&draft.key, &spec, selection, &draft.others.rules)?;
    let recorded = std::mem::take(&mut draft.own.backends);
    let splitter = Splitter { wanted, subsets, namespace: &draft.key.namespace, recorded: &recorded };

    let entries =
        previous.routes.iter().filter_map(|route| RuleNames::entry_of(&wanted.managed_routes, managed::name(route)));
    let mut seen = Seen { rules: entries.map(str::to_owned).collect(), ..Seen::default() };
    for one in &chosen {
        let route = &mut spec[one.section][one.position];
        if let Some(lack) = splitter.lack(route) {
            return Err(lacking(&draft.key, one, route, &lack));
        }
        // An additional backend has one port, and beside an HTTP route that is its HTTP port. Without one, Istio takes
        // the listener's.
        let with_port = one.section == HTTP || chosen[0].section != HTTP;
        let before = splitter.set_weights(route, with_port);
        seen.add_weights(before.stable, before.canary);
        draft.own.backends.extend(splitter.additional_in(route));
    }

    draft.own.rules.clear();
    let source = chosen.iter().find(|one| one.section == HTTP);
    if let Some((source, routes)) = source.zip(json::list_mut(&mut spec, HTTP)) {
        let taken_names = routes.iter().map(|route| managed::name(route).to_owned()).chain(draft.others.rules.clone());
        let (source, taken_names) = (&routes[source.position], taken_names.collect());
        let mut without_mirrors = None;
        if source["route"].to_string().len() * wanted.mirror_rules.len() > MAX_COPIED_BYTES {
            let reason =
                format!("{} cannot take the mirror routes: their destinations would make it too large", draft.key);
            draft.shortfall = Some(Problem::Blocked(reason));
            without_mirrors = Some(Wanted { mirror_rules: Vec::new(), ..wanted.clone() });
        }
        let splitter = Splitter { wanted: without_mirrors.as_ref().unwrap_or(wanted), ..splitter };
        let built = managed::build(source, &splitter, taken_names, &previous.routes);
        draft.own.rules.extend(built.iter().map(|route| managed::name(route).to_owned()));
        routes.splice(previous.position..previous.position, built);
    }
    if draft.is_recorded || !same_to_argo(&spec, &draft.object.spec) {
        draft.object.spec = spec;
    }
    Ok(seen)
}

/// The stable and canary destinations of each route that carries the split.
pub fn stakes(draft: &Draft, selection: &Selection, subsets: Option<&Subsets>, wanted: &Wanted) -> BTreeSet<String> {
    let mut spec = draft.object.spec.clone();
    managed::take(&mut spec, draft, &wanted.managed_routes);
    let splitter = Splitter { wanted, subsets, namespace: &draft.key.namespace, recorded: &draft.own.backends };
    // Other Rollouts' managed routes come and go, so they must not count towards a route's number.
    if let Some(routes) = json::list_mut(&mut spec, HTTP) {
        routes.retain(|route| !draft.others.rules.contains(managed::name(route)));
    }
    let mut stakes = BTreeSet::new();
    for one in selection::choose(&draft.key, &spec, selection, &draft.others.rules).unwrap_or_default() {
        let route = &spec[one.section][one.position];
        let name = describe(&one, route);
        stakes.extend(splitter.steered(route).map(|destination| format!("the destination {destination} in {name}")));
    }
    stakes
}

pub fn release(draft: &mut Draft) {
    let mut spec = draft.object.spec.clone();
    managed::take(&mut spec, draft, &[]);
    for section in SECTIONS {
        let lists = json::items_mut(&mut spec, section).iter_mut().filter_map(|route| json::list_mut(route, "route"));
        for entries in lists.filter(|entries| entries.len() > 2) {
            entries.retain(|entry| !draft.own.backends.contains(destinations::service(entry)));
        }
    }
    draft.object.spec = spec;
}

fn lacking(key: &Key, chosen: &Chosen, route: &Value, lack: &str) -> Problem {
    Problem::invalid(&chosen.field, format!("{} of {key} has no destination for {lack}", describe(chosen, route)))
}

fn describe(chosen: &Chosen, route: &Value) -> String {
    let name = route["name"].as_str().map_or_else(|| format!("number {}", chosen.position + 1), str::to_owned);
    format!("the {} route {name}", chosen.section)
}

/// Whether the specs differ only in how Argo words a managed route, so that a takeover need not write.
fn same_to_argo(ours: &Value, theirs: &Value) -> bool {
    let essences = |spec: &Value, section| Vec::from_iter(json::items(&spec[section]).iter().map(managed::essence));
    SECTIONS.into_iter().all(|section| essences(ours, section) == essences(theirs, section))
}
