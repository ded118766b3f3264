//! What keeps a Rollout from going on, including the InvalidSpec rules that need more than the Rollout itself.

use rollweir_api::{ConditionType, Router, Service, SpecError, names, validate};

use super::revisions::{Revisions, has_never_served};
use crate::analysis::validate_references;
use crate::experiment::validate_experiment_steps;
use crate::failures::Failures;
use crate::plan::{Kind, WriteError};
use crate::rollout::memory::{Notes, Routes};
use crate::rollout::settings::{autoscales_by_stable, priority};
use crate::rollout::snapshot::Snapshot;
use crate::rollout::waits::shortened;
use crate::traffic::Verdict;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hold {
    Deleting,
    /// Pods, templates or the workload cannot be listed, for this reason.
    Unreadable(String),
    /// With the message of the `InvalidSpec` condition.
    Invalid(Objector, String),
    StableMissing,
    /// A new template waits a moment for the routers to judge their config.
    AwaitsRouters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objector {
    /// The Rollout is wrong in itself.
    Spec,
    /// It does not fit its Services, templates or workload.
    Surroundings,
    Router,
    /// The API server refuses the pod template.
    ApiServer,
}

/// What the snapshot alone shows.
pub fn own_hold(snapshot: &Snapshot) -> Option<Hold> {
    let rollout = &snapshot.rollout;
    if rollout.metadata.is_deleting() {
        return Some(Hold::Deleting);
    }
    snapshot.unreadable.clone().map(Hold::Unreadable).or_else(|| {
        let message = check(snapshot).err()?.condition_message(&rollout.metadata.name);
        let is_sound_alone = (rollout.spec.workload_ref.is_some() || validate(rollout, None).is_empty())
            && rollout.spec.unreadable.is_empty()
            && check_own_parts(snapshot).is_ok();
        Some(Hold::Invalid(if is_sound_alone { Objector::Surroundings } else { Objector::Spec }, message))
    })
}

/// The spec looks right, but the routers and the API server have their say too.
pub fn others_hold(snapshot: &Snapshot, revisions: &Revisions, routes: &Routes, failures: &Failures) -> Option<Hold> {
    let by_router = snapshot.rollout.spec.routers().find_map(|router| routing_objection(snapshot, router, routes));
    by_router.map(|message| Hold::Invalid(Objector::Router, message)).or_else(|| {
        let error = template_objection(failures.to_create(Kind::ReplicaSet, &revisions.name)?)?;
        Some(Hold::Invalid(Objector::ApiServer, error.condition_message(&snapshot.rollout.metadata.name)))
    })
}

/// Whether the stable ReplicaSet was deleted during an update, and the user has yet to choose a way on. The update
/// would otherwise look like a first deploy, which passes no gate (rule J).
pub fn is_stable_missing(snapshot: &Snapshot, revisions: &Revisions) -> bool {
    let stored = &snapshot.rollout.status;
    !stored.stable_rs.is_empty()
        && !stored.is_fully_promoted()
        && !stored.promote_full
        && revisions.hash != stored.stable_rs
        && revisions.with_hash(&stored.stable_rs).is_none()
        && !has_never_served(snapshot)
}

/// Keeps the stable ReplicaSet in mind for as long as an update is under way.
pub fn remember_stable(snapshot: &Snapshot, notes: &mut Notes) {
    let stored = &snapshot.rollout.status;
    let is_stable = |hash: &str| hash == stored.stable_rs && !stored.is_fully_promoted();
    let current = snapshot.replica_sets.iter().find(|set| is_stable(set.hash())).cloned();
    notes.last_stable = current.or(notes.last_stable.take().filter(|set| is_stable(set.hash())));
}

/// Whether the hold is news, and lies in objects that may have been applied together with the Rollout.
pub fn suspects_lag(snapshot: &Snapshot, hold: Option<&Hold>) -> bool {
    let Some(Hold::Invalid(Objector::Surroundings | Objector::Router, message)) = hold else { return false };
    snapshot.rollout.status.condition(&ConditionType::InvalidSpec).is_none_or(|it| it.message != shortened(message))
}

fn check(snapshot: &Snapshot) -> Result<(), SpecError> {
    let rollout = &snapshot.rollout;
    if let Some(error) = validate(rollout, snapshot.workload.as_deref()).into_iter().next() {
        return Err(error);
    }
    validate_surroundings(snapshot)?;
    if let Some((path, name)) = rollout.spec.named_services().find(|(_, name)| snapshot.service(name).is_none()) {
        return Err(service_error(path, name, &format!("service {name:?} not found")));
    }
    validate_references(rollout, &snapshot.templates, &snapshot.plugins)
}

fn check_own_parts(snapshot: &Snapshot) -> Result<(), SpecError> {
    snapshot.settings.for_rollout(&snapshot.rollout)?;
    autoscales_by_stable(&snapshot.rollout)?;
    priority(&snapshot.rollout.metadata)?;
    for (index, step) in snapshot.rollout.spec.steps().iter().enumerate() {
        if let Some(plugin) = step.plugin.as_ref().filter(|plugin| snapshot.plugins.lacks(&plugin.name)) {
            let problem = format!("the step plugin {} is not configured", plugin.name);
            return Err(SpecError::new(format!("spec.strategy.canary.steps[{index}].plugin"), problem));
        }
    }
    validate_experiment_steps(&snapshot.rollout)
}

/// Checks the Rollout's annotations and Experiments, and those of its Services that the snapshot holds.
pub fn validate_surroundings(snapshot: &Snapshot) -> Result<(), SpecError> {
    check_own_parts(snapshot)?;
    let mut errors = snapshot.rollout.spec.named_services().filter_map(|(path, name)| {
        Some(service_error(path, name, &service_problem(snapshot, snapshot.service(name)?)?))
    });
    errors.next().map_or(Ok(()), Err)
}

fn service_error(path: &str, name: &str, problem: &str) -> SpecError {
    SpecError::new(format!("spec.strategy.{path}"), format!("Invalid value: {name:?}: {problem}"))
}

fn service_problem(snapshot: &Snapshot, service: &Service) -> Option<String> {
    let name = &service.metadata.name;
    if let Some(manager) = service.managed_by().filter(|manager| *manager != snapshot.rollout.metadata.name) {
        return Some(format!("Service {name:?} is managed by another Rollout, {manager:?}"));
    }
    let labels = snapshot.template().labels();
    let mut selector = service.spec.selector.iter();
    let (key, value) = selector.find(|(key, value)| *key != names::HASH_LABEL && labels.get(key) != Some(value))?;
    Some(format!("Service {name:?} selects {key}={value}, which is not among the pod template's labels"))
}

/// A stored objection stands until that router answers.
fn routing_objection(snapshot: &Snapshot, router: Router, routes: &Routes) -> Option<String> {
    match routes.finding(router) {
        Some(Verdict::Invalid { field, reason }) => {
            let dot = if field.is_empty() { "" } else { "." };
            let error = SpecError::new(format!("{}{dot}{field}", router.field_path()), reason);
            Some(error.condition_message(&snapshot.rollout.metadata.name))
        }
        Some(_) => None,
        None => {
            let stored = snapshot.rollout.status.condition(&ConditionType::InvalidSpec)?;
            stored.message.contains(&router.field_path()).then(|| stored.message.to_string())
        }
    }
}

fn template_objection(error: &WriteError) -> Option<SpecError> {
    let WriteError::Invalid(refusal) = error else { return None };
    let causes = refusal.split_once(" is invalid: ").map_or(refusal.as_str(), |(_, causes)| causes);
    Some(match causes.split_once(": ") {
        Some((path, detail)) if path.starts_with("spec.") => SpecError::new(path, detail),
        _ => SpecError::new("spec.template", causes),
    })
}
