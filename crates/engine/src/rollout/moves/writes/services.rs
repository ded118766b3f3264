//! Narrows a user's Service to one revision, and lets go of it again.

use rollweir_api::{Service, names};
use serde_json::json;

use crate::plan::{Event, EventLevel, Kind, Verb, Write};
use crate::rollout::moves::agenda::Agenda;
use crate::rollout::observe::Observation;
use crate::rollout::snapshot::{is_named, named_services};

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
    for service in marked(view).filter(|service| !is_named(view.spec, &service.metadata.name)) {
        agenda.write(release_service(service), Vec::new());
    }
}

/// Takes the chosen Services off the new revision, for an abort that an invalid spec cannot steer.
pub fn return_to_stable(view: &Observation, is_chosen: impl Fn(&str) -> bool, agenda: &mut Agenda) {
    let Some(stable) = view.revisions.stable.filter(|stable| stable.available > 0) else { return };
    let on_new = marked(view).filter(|service| service.selected_hash() == Some(&view.revisions.hash));
    for service in on_new.filter(|service| is_chosen(&service.metadata.name)) {
        select(view, service, stable.hash(), agenda);
    }
}

fn marked<'a>(view: &Observation<'a>) -> impl Iterator<Item = &'a Service> {
    view.snapshot
        .services
        .iter()
        .map(AsRef::as_ref)
        .filter(|it: &&Service| it.managed_by() == Some(&view.metadata.name))
}

/// Two Rollouts that trade Services are both invalid until one lets go. Only one with no update under way does so,
/// as a released Service selects every revision.
pub fn release_for_exchange(view: &Observation, agenda: &mut Agenda) {
    let is_anothers = |name: &str| view.service(name).is_none() && view.snapshot.service(name).is_some();
    if view.stored.is_fully_promoted() && named_services(view.spec).any(|(_, name)| is_anothers(name)) {
        release_unnamed(view, agenda);
    }
}

fn patch(service: &Service, manager: Option<&str>, hash: Option<&str>) -> Write {
    let metadata = &service.metadata;
    let patch = json!({
        "metadata": {"resourceVersion": metadata.resource_version, "annotations": {names::MANAGED_BY_ANNOTATION: manager}},
        "spec": {"selector": {names::HASH_LABEL: hash}},
    });
    Write {
        kind: Kind::Service,
        namespace: metadata.namespace.clone(),
        name: metadata.name.clone(),
        verb: Verb::Patch(patch),
    }
}
