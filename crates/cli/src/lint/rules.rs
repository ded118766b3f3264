//! The controller's own rules. An object that a manifest names but the files lack is taken to be in the cluster.

use std::collections::HashMap;
use std::sync::Arc;

use rollweir_api::analysis::{AnalysisRun, AnalysisTemplate};
use rollweir_api::experiment::Experiment;
use rollweir_api::{ResourceKind, Rollout, SpecError, Workload, validate};
use rollweir_engine::analysis::{SpecProblem, Templates, validate_references, validate_run, validate_template};
use rollweir_engine::experiment::validate_experiment;
use rollweir_engine::rollout::{Snapshot, references, validate_surroundings};
use serde::de::DeserializeOwned;

use super::{Problem, Severity};
use crate::cluster::decode;
use crate::manifest::Document;

const BUNDLED_ROUTERS: [&str; 2] = ["istio", "argoproj-labs/gatewayAPI"];

/// All the documents, by kind and name.
pub(super) struct Neighbours<'a>(HashMap<[String; 2], Vec<&'a Document>>);

impl<'a> Neighbours<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for document in documents {
            index.entry([document.kind(), document.name()].map(str::to_owned)).or_default().push(document);
        }
        Self(index)
    }

    /// In the same namespace, or where either leaves its namespace to `kubectl -n`; from the same file if there is one.
    fn find<T: DeserializeOwned>(&self, kind: &str, name: &str, beside: &Document) -> Option<T> {
        let namespace = |document: &Document| document.object["metadata"]["namespace"].as_str().map(str::to_owned);
        let is_near = |it: &&&Document| namespace(it).zip(namespace(beside)).is_none_or(|(left, right)| left == right);
        let candidates = self.0.get(&[kind, name].map(str::to_owned))?.iter().filter(is_near);
        decode(&candidates.max_by_key(|document| document.file == beside.file)?.object).ok()
    }
}

pub(super) fn check(kind: ResourceKind, document: &Document, neighbours: &Neighbours<'_>) -> Vec<Problem> {
    let verdict = match kind {
        ResourceKind::Rollout => {
            return read(document).map_or_else(|it| errors([it]), |it| rollout(it, document, neighbours));
        }
        ResourceKind::Experiment => read(document).and_then(|it: Experiment| validate_experiment(&it.spec)),
        ResourceKind::AnalysisRun => {
            read(document).and_then(|it: AnalysisRun| validate_run(&it.spec).map_err(in_metrics))
        }
        _ => read(document).and_then(|it: AnalysisTemplate| validate_template(&it.spec).map_err(in_metrics)),
    };
    errors(verdict.err())
}

fn read<T: DeserializeOwned>(document: &Document) -> Result<T, SpecError> {
    T::deserialize(&document.object).map_err(|error| SpecError::new("", error.to_string()))
}

fn errors(errors: impl IntoIterator<Item = SpecError>) -> Vec<Problem> {
    errors.into_iter().map(|error| (Severity::Error, error)).collect()
}

/// A message names its metric, as in `Analysis spec invalid: metrics[1]: count must be positive`.
fn in_metrics(problem: SpecProblem) -> SpecError {
    let message = problem.to_string();
    match message.split_once("metrics[").and_then(|(_, rest)| rest.split_once("]: ")) {
        Some((index, detail)) => SpecError::new(format!("spec.metrics[{index}]"), detail),
        None => SpecError::new("spec.metrics", message),
    }
}

fn rollout(rollout: Arc<Rollout>, document: &Document, neighbours: &Neighbours<'_>) -> Vec<Problem> {
    let named = references(&rollout);
    let workload: Option<Arc<Workload>> =
        named.workload.as_ref().and_then(|(kind, name)| neighbours.find(kind.name(), name, document));
    let is_elsewhere = named.workload.is_some() && workload.is_none();
    let mut found = validate(&rollout, workload.as_deref());
    found.retain(|error| !(is_elsewhere && error.path == "spec.workloadRef"));
    found.extend(virtual_service_error(&rollout));
    if found.is_empty() {
        found.extend(check_templates(&rollout, document, neighbours).err());
        // A Service's selector can be judged only against a template.
        let services = named.services.iter().filter(|_| !is_elsewhere);
        let services = services.filter_map(|name| neighbours.find("Service", name, document)).collect();
        found.extend(
            validate_surroundings(&Snapshot { rollout: rollout.clone(), workload, services, ..Snapshot::default() })
                .err(),
        );
    }
    errors(found).into_iter().chain(routers_without_a_plugin(&rollout)).collect()
}

fn check_templates(rollout: &Rollout, document: &Document, neighbours: &Neighbours<'_>) -> Result<(), SpecError> {
    let lookup = |reference: &_| {
        let (kind, name) = crate::templates::key(reference);
        neighbours.find(kind.name(), &name, document)
    };
    let templates = Templates::for_rollout(rollout, lookup);
    let has_all = templates.references().all(|reference| lookup(&reference).is_some());
    if has_all { validate_references(rollout, &templates) } else { Ok(()) }
}

/// The one rule of the Istio plugin that needs no route to look at.
fn virtual_service_error(rollout: &Rollout) -> Option<SpecError> {
    let istio = rollout.spec.traffic_routing()?.routers().find(|router| router.name == "istio")?;
    let config = istio.config.to_value();
    let has_several = config["virtualServices"].as_array().is_some_and(|list| !list.is_empty());
    let detail = "must have exactly one of virtualService and virtualServices";
    (config["virtualService"].is_object() == has_several).then(|| SpecError::new(istio.field_path(), detail))
}

fn routers_without_a_plugin(rollout: &Rollout) -> impl Iterator<Item = Problem> {
    let routers = rollout.spec.traffic_routing().into_iter().flat_map(|routing| routing.routers());
    routers.filter(|router| !BUNDLED_ROUTERS.contains(&router.name)).map(|router| {
        let detail = format!("no bundled plugin serves this router; the controller needs one named {}", router.name);
        (Severity::Warning, SpecError::new(router.field_path(), detail))
    })
}
