//! NGINX: beside each stable Ingress, a canary Ingress whose annotations hold the weight.

mod annotations;
mod header;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rollweir_plugin_sdk::routes::{
    Draft, Kind, Metadata, Ownership, Problem, RolloutName, RouteEditor, Seen, Target, Wanted, json, parse_config,
};
use rollweir_plugin_sdk::v1::Capability;
use serde::Deserialize;
use serde_json::{Value, json};

use self::annotations::Annotations;
use crate::common;
use crate::ingress::{self, INGRESS};

const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

pub struct Nginx;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    stable_ingress: String,
    stable_ingresses: Vec<String>,
    annotation_prefix: String,
    additional_ingress_annotations: BTreeMap<String, String>,
    canary_ingress_annotations: BTreeMap<String, String>,
}

pub struct Settings {
    stable_ingress: String,
    /// Where the config names it.
    field: String,
    annotations: Arc<Annotations>,
}

impl RouteEditor for Nginx {
    const NAME: &'static str = common::NAME;
    const VERSION: &'static str = common::VERSION;
    const FIELD_MANAGER: &'static str = common::FIELD_MANAGER;
    const CAPABILITIES: &'static [Capability] = &[Capability::HeaderRules];
    const KINDS: &'static [&'static Kind] = &[&INGRESS];
    const CREATES_OBJECTS: bool = true;

    type Settings = Settings;

    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Settings>>, Problem> {
        let config: Config = parse_config(config_json)?;
        let annotations = Arc::new(Annotations::new(&config, wanted)?);
        let target = |(field, stable_ingress): (String, String)| {
            let name = common::canary_name(&format!("{}-{stable_ingress}", wanted.rollout.name));
            common::target(
                &INGRESS,
                &name,
                wanted,
                Settings { stable_ingress, field, annotations: annotations.clone() },
            )
        };
        let named = common::one_or_several("stableIngress", &config.stable_ingress, &config.stable_ingresses)?;
        Ok(named.into_iter().map(target).collect())
    }

    fn ownership(settings: &Settings) -> Option<Ownership> {
        Some(Ownership { source: Some(settings.stable_ingress.clone()), adopts: false })
    }

    /// Any other mark on an Ingress is ALB's.
    fn marked_by(metadata: &Metadata) -> BTreeSet<RolloutName> {
        metadata.rollout().into_iter().collect()
    }

    fn edit(draft: &mut Draft, settings: &Settings, wanted: &Wanted) -> Result<Seen, Problem> {
        let seen = settings.annotations.seen(draft, wanted);
        settings.annotations.remove_outdated(draft);
        match follow_stable(draft, settings, wanted) {
            Ok(()) => draft.exists = true,
            // The weight is still written, so that an abort lands.
            Err(problem) if draft.exists => draft.shortfall = Some(problem),
            Err(problem) => return Err(problem),
        }
        settings.annotations.write(draft, wanted);
        Ok(seen)
    }

    fn release(_: &mut Draft) {}
}

/// Copies the stable Ingress's class, TLS, and each rule that leads to the stable Service.
fn follow_stable(draft: &mut Draft, settings: &Settings, wanted: &Wanted) -> Result<(), Problem> {
    let (key, stable) = common::source(draft, &settings.stable_ingress);
    let invalid = |what: &str| Problem::invalid(&settings.field, format!("{key} {what}"));
    let stable = stable.ok_or_else(|| invalid("does not exist"))?.clone();
    let mut rules = json::items(&stable.spec["rules"]).to_vec();
    rules.retain(|rule| ingress::leads_to(rule, &wanted.stable.service));
    if rules.is_empty() {
        return Err(invalid(&format!("has no rule that leads to the Service {}", wanted.stable.service)));
    }
    let paths = rules.iter_mut().filter_map(ingress::paths_mut).flatten();
    for path in paths.filter(|path| ingress::service(path) == wanted.stable.service) {
        path["backend"]["service"]["name"] = json!(wanted.canary.service);
    }

    let canary = &mut draft.object;
    canary.spec["rules"] = Value::Array(rules);
    for field in ["ingressClassName", "tls"] {
        match stable.spec.get(field) {
            Some(value) => canary.spec[field] = value.clone(),
            None => drop(json::remove(&mut canary.spec, field)),
        }
    }
    canary.metadata.annotations.remove(CLASS_ANNOTATION);
    let class = stable.metadata.annotations.get(CLASS_ANNOTATION);
    canary.metadata.annotations.extend(class.map(|class| (CLASS_ANNOTATION.to_owned(), class.clone())));
    Ok(())
}
