//! The InvalidSpec rules that need more than the Rollout itself.

use rollweir_api::{ConditionType, Service, SpecError, names, validate};

use super::Snapshot;
use super::memory::{Failures, Routes};
use super::routing;
use super::snapshot::named_services;
use super::view::{View, template_of};
use crate::analysis::validate_references;
use crate::experiment::validate_experiment_steps;
use crate::plan::{Kind, WriteError};
use crate::traffic::Verdict;

pub fn check(snapshot: &Snapshot) -> Result<(), SpecError> {
    let rollout = &snapshot.rollout;
    if let Some(error) = validate(rollout, snapshot.workload.as_deref()).into_iter().next() {
        return Err(error);
    }
    validate_surroundings(snapshot)?;
    if let Some((path, name)) = named_services(&rollout.spec).find(|(_, name)| find(snapshot, name).is_none()) {
        return Err(service_error(path, name, &format!("service {name:?} not found")));
    }
    validate_references(rollout, &snapshot.templates)
}

/// Whether the fault that [`check`] has found can lie in another object than the Rollout.
pub fn rests_on_others(snapshot: &Snapshot) -> bool {
    let rollout = &snapshot.rollout;
    let is_sound_alone = rollout.spec.workload_ref.is_some() || validate(rollout, None).is_empty();
    is_sound_alone && rollout.spec.unreadable.is_empty() && check_own_parts(snapshot).is_ok()
}

fn check_own_parts(snapshot: &Snapshot) -> Result<(), SpecError> {
    snapshot.settings.for_rollout(&snapshot.rollout)?;
    validate_experiment_steps(&snapshot.rollout)
}

/// Checks the Rollout's annotations and Experiments, and those of its Services that the snapshot holds.
pub fn validate_surroundings(snapshot: &Snapshot) -> Result<(), SpecError> {
    check_own_parts(snapshot)?;
    let mut errors = named_services(&snapshot.rollout.spec)
        .filter_map(|(path, name)| Some(service_error(path, name, &service_problem(snapshot, find(snapshot, name)?)?)));
    errors.next().map_or(Ok(()), Err)
}

fn find<'a>(snapshot: &'a Snapshot, name: &str) -> Option<&'a Service> {
    snapshot.services.iter().find(|service| service.metadata.name == name).map(AsRef::as_ref)
}

fn service_error(path: &str, name: &str, problem: &str) -> SpecError {
    SpecError::new(format!("spec.strategy.{path}"), format!("Invalid value: {name:?}: {problem}"))
}

fn service_problem(snapshot: &Snapshot, service: &Service) -> Option<String> {
    let name = &service.metadata.name;
    if let Some(manager) = service.managed_by().filter(|manager| *manager != snapshot.rollout.metadata.name) {
        return Some(format!("Service {name:?} is managed by another Rollout, {manager:?}"));
    }
    let labels = template_of(snapshot).labels();
    let mut selector = service.spec.selector.iter();
    let (key, value) = selector.find(|(key, value)| *key != names::HASH_LABEL && labels.get(key) != Some(value))?;
    Some(format!("Service {name:?} selects {key}={value}, which is not among the pod template's labels"))
}

/// The InvalidSpec message of a router that refuses its config. A stored one stands until that router answers.
pub fn routing_objection(view: &View, routes: &Routes) -> Option<String> {
    routing::routers(view).find_map(|router| {
        match routes.link(router.name).and_then(|link| link.finding(router.config.as_str())) {
            Some(Verdict::Invalid { field, reason }) => {
                let dot = if field.is_empty() { "" } else { "." };
                let error = SpecError::new(format!("{}{dot}{field}", router.field_path()), reason);
                Some(error.condition_message(&view.metadata.name))
            }
            Some(_) => None,
            None => {
                let stored = view.stored.condition(&ConditionType::InvalidSpec)?;
                stored.message.contains(&router.field_path()).then(|| stored.message.clone())
            }
        }
    })
}

/// The InvalidSpec message of a pod template that the API server refused.
pub fn template_objection(view: &View, failures: &Failures) -> Option<String> {
    let WriteError::Invalid(refusal) = failures.to_create(Kind::ReplicaSet, &view.revisions.name)? else { return None };
    let causes = refusal.split_once(" is invalid: ").map_or(refusal.as_str(), |(_, causes)| causes);
    let error = match causes.split_once(": ") {
        Some((path, detail)) if path.starts_with("spec.") => SpecError::new(path, detail),
        _ => SpecError::new("spec.template", causes),
    };
    Some(error.condition_message(&view.metadata.name))
}
