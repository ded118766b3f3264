//! Brings one route to a Rollout's wanted state.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{
    Acknowledgement, Draft, Kind, Object, Problem, RouteEditor, RuleNames, Seen, Target, Wanted, json,
};
use rollweir_plugin_sdk::v1::Capability;
use serde_json::{Value, json};

use crate::backends::{self, Services};
use crate::config::{self, Settings};
use crate::kinds::{GATEWAY_CLASS, GRPC_ROUTE, HTTP_ROUTE, TCP_ROUTE, TLS_ROUTE};
use crate::limits::{Load, MAX_BACKENDS};
use crate::matching::Inexpressible;
use crate::rules::{Managed, Rules};
use crate::{features, header, label, mirror, status};

/// Mirror rules take comparing each of their matches with each pair of the route's. This many take a fraction of a second.
const MAX_COMPARISONS: usize = 50_000;

pub struct GatewayApi;

impl RouteEditor for GatewayApi {
    const NAME: &'static str = env!("CARGO_PKG_NAME");
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const CAPABILITIES: &'static [Capability] =
        &[Capability::HeaderRules, Capability::MirrorRules, Capability::AdditionalBackends];
    /// As Argo's plugin, so that Argo CD's `managedFieldsManagers` go on matching.
    const FIELD_MANAGER: &'static str = "gatewayAPI";
    const KINDS: &'static [&'static Kind] = &[&HTTP_ROUTE, &GRPC_ROUTE, &TCP_ROUTE, &TLS_ROUTE];
    const CONSULTED_KINDS: &'static [&'static Kind] = &[&GATEWAY_CLASS];

    type Settings = Settings;

    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Settings>>, Problem> {
        config::targets(config_json, wanted)
    }

    fn edit(draft: &mut Draft, settings: &Settings, wanted: &Wanted) -> Result<Seen, Problem> {
        let mut rules = Rules::read(draft, Some(wanted));
        let services = Services::find(&rules, &draft.key, wanted)?;
        let mut seen = services.read_weights(&rules);
        let mut retired = std::mem::take(&mut draft.own.backends);
        retired.extend(wanted.retired_services.iter().cloned());
        let is_crowded = settings.takes_additional_backends && !services.have_room(&rules, &retired);
        if is_crowded {
            let cause = format!("Gateway API allows {MAX_BACKENDS} backends in a rule");
            draft.shortfall =
                Some(Problem::Blocked(format!("{} cannot take the experiment's Services: {cause}", draft.key)));
        }
        draft.own.backends =
            services.set_weights(&mut rules, retired, settings.takes_additional_backends && !is_crowded);

        let managed = managed_rules(draft, &mut rules, &services, settings, wanted);
        let entries = rules.own_names().filter_map(|name| RuleNames::entry_of(&wanted.managed_routes, name));
        seen.rules = entries.map(str::to_owned).collect();
        draft.own.rules = managed.iter().flat_map(Managed::records).collect();
        let rules = rules.with_managed(managed);

        let labels_before = draft.object.metadata.labels.clone();
        label::remove_own(draft);
        if let Some(label) = &settings.label {
            label.set(draft, wanted.canary.weight > 0);
        }
        let is_takeover = !draft.is_recorded && draft.object.metadata.labels == labels_before;
        if !(is_takeover && same_to_argo(&rules, json::items(&draft.object.spec["rules"]))) {
            draft.object.spec["rules"] = Value::Array(rules);
        }
        Ok(seen)
    }

    fn release(draft: &mut Draft) {
        label::remove_own(draft);
        let mut rules = Rules::read(draft, None);
        rules.users_mut().for_each(|rule| backends::remove(rule, &draft.own.backends));
        if let Some(list) = json::list_mut(&mut draft.object.spec, "rules") {
            *list = rules.with_managed(Vec::new());
        }
    }

    fn consults(wanted: &Wanted) -> bool {
        !wanted.mirror_rules.is_empty()
    }

    fn acknowledgement(route: &Object, _: &Wanted) -> Acknowledgement {
        status::acknowledgement(route)
    }

    fn misgiving(route: &Object, wanted: &Wanted) -> Option<String> {
        status::misgiving(route, wanted)
    }

    fn stakes(draft: &Draft, _: &Settings, wanted: &Wanted) -> BTreeSet<String> {
        let rules = Rules::read(draft, Some(wanted));
        Services::find(&rules, &draft.key, wanted).map(|services| services.stakes(&rules)).unwrap_or_default()
    }

    fn partial_mirrors(route: &Object) -> usize {
        let filters = json::items(&route.spec["rules"]).iter().flat_map(|rule| json::items(&rule["filters"]));
        filters.filter(|filter| !filter["requestMirror"]["percent"].is_null()).count()
    }
}

fn managed_rules(
    draft: &mut Draft,
    rules: &mut Rules,
    services: &Services,
    settings: &Settings,
    wanted: &Wanted,
) -> Vec<Managed> {
    let mut names = RuleNames::new(&wanted.managed_routes, rules.foreign_names().chain(draft.others.rules.clone()));
    let mut load = Load::of(rules.foreign());
    let mut refusal = None;
    let mut take = |load: &mut Load, what: &str, name: &str, built: Result<Vec<Managed>, Inexpressible>| {
        let fitted = built.and_then(|built| load.add(built.iter().map(|one| &one.rule)).map(|()| built));
        fitted.unwrap_or_else(|cause| {
            refusal = Some(Problem::Blocked(format!("{} cannot take the {what} route {name}: {cause}", draft.key)));
            Vec::new()
        })
    };
    let mut headers = Vec::new();
    for rule in wanted.header_rules.iter().filter(|_| settings.takes_header_rules) {
        let room = load.check_room(services.splitting(rules).count());
        let built = room.map(|()| header::rules_for(rule, draft.key.kind, rules, services, &mut names));
        headers.extend(take(&mut load, "header", &rule.name, built));
    }
    rules.adopt_unnamed(&headers);
    let mut mirrors = Vec::new();
    let requests: usize = wanted.mirror_rules.iter().map(|rule| rule.matches.len()).sum();
    let is_intricate = load.matches.saturating_pow(2).saturating_mul(requests) > MAX_COMPARISONS;
    for rule in wanted.mirror_rules.iter().filter(|_| *draft.key.kind == HTTP_ROUTE) {
        let built = features::check_mirroring(&draft.object, &draft.consulted, rule)
            .and_then(|()| load.check_room(1))
            .and(if is_intricate { Err(Inexpressible::TooIntricate) } else { Ok(()) })
            .and_then(|()| mirror::rules_for(rule, rules, &headers, services, &mut names));
        mirrors.extend(take(&mut load, "mirror", &rule.name, built));
    }
    draft.shortfall = refusal.or(draft.shortfall.take());
    headers.extend(mirrors);
    headers
}

/// Whether the rules differ only in what Argo's plugin leaves out of a header rule, so that a takeover need not write.
fn same_to_argo(ours: &[Value], theirs: &[Value]) -> bool {
    let essence = |rule: &Value| {
        let backends = backends::of(rule).iter();
        let backends = backends.map(|backend| json!([backend["name"], backend["port"], backends::weight(backend)]));
        let unescaped_matches = rule["matches"].to_string().replace('\\', "");
        json!([rule["name"], unescaped_matches, rule["filters"], Vec::from_iter(backends)])
    };
    ours.iter().map(essence).eq(theirs.iter().map(essence))
}
