//! Narrows a user's Service to one revision, and lets go of it again.

use rollweir_api::{Service, names};
use serde_json::json;

use crate::plan::{Event, EventLevel, Kind, Write};
use crate::rollout::classify::AbortReach;
use crate::rollout::moves::Agenda;
use crate::rollout::observe::Observation;

/// Points a Service at a revision, and says whether it already was.
pub fn select(view: &Observation, service: &Service, hash: &str, agenda: &mut Agenda) -> bool {
    let from = service.selected_hash().unwrap_or_default();
    if from != hash || service.managed_by().is_none() {
        let message = format!("Switched selector for service '{}' from '{from}' to '{hash}'", service.metadata.name);
        let switched = Event::new(EventLevel::Detail, "SwitchService", message);
        agenda.write(patch(service, Some(&view.metadata.name), Some(hash)), vec![switched]);
    }
    from == hash
}

/// The write that cleans up a Service whose Rollout is gone, or no longer names it.
pub fn release_service(service: &Service) -> Write {
    patch(service, None, None)
}

pub fn release_unnamed(view: &Observation, agenda: &mut Agenda) {
    for service in marked(view).filter(|service| !view.spec.names_service(&service.metadata.name)) {
        agenda.write(release_service(service), Vec::new());
    }
}

/// Takes off the new revision the Services that an abort cannot steer by an invalid spec.
pub fn return_to_stable(view: &Observation, reach: AbortReach, agenda: &mut Agenda) {
    let Some(stable) = view.revisions.stable.filter(|stable| stable.available > 0) else { return };
    let on_new = marked(view).filter(|service| service.selected_hash() == Some(&view.revisions.hash));
    let is_steered = |name: &str| reach == AbortReach::Everything && view.spec.names_service(name);
    for service in on_new.filter(|service| !is_steered(&service.metadata.name)) {
        select(view, service, stable.hash(), agenda);
    }
}

fn marked<'a>(view: &Observation<'a>) -> impl Iterator<Item = &'a Service> {
    let services = view.snapshot.services.iter().map(AsRef::as_ref);
    services.filter(|it: &&Service| it.managed_by() == Some(&view.metadata.name))
}

/// Two Rollouts that trade Services are both invalid until one lets go. Only one with no update under way does so,
/// as a released Service selects every revision.
pub fn release_for_exchange(view: &Observation, agenda: &mut Agenda) {
    let is_anothers = |name: &str| view.service(name).is_none() && view.snapshot.service(name).is_some();
    if view.stored.is_fully_promoted() && view.spec.named_services().any(|(_, name)| is_anothers(name)) {
        release_unnamed(view, agenda);
    }
}

fn patch(service: &Service, manager: Option<&str>, hash: Option<&str>) -> Write {
    let metadata = json!({"annotations": {names::MANAGED_BY_ANNOTATION: manager}});
    let patch = json!({"metadata": metadata, "spec": {"selector": {names::HASH_LABEL: hash}}});
    crate::write::patch(Kind::Service, &service.metadata, patch)
}
