//! Narrows a user's Service to one revision, and lets go of it again.

use rollweir_api::{Service, names};
use serde_json::json;

use crate::plan::{Event, EventLevel, Kind, Verb, Write};
use crate::rollout::draft::Draft;
use crate::rollout::snapshot::named_services;
use crate::rollout::view::View;

/// Points a Service at a revision, and says whether it already was.
pub fn select(view: &View, service: &Service, hash: &str, draft: &mut Draft) -> bool {
    let from = service.selected_hash().unwrap_or_default();
    if from != hash || service.managed_by().is_none() {
        let message = format!("Switched selector for service '{}' from '{from}' to '{hash}'", service.metadata.name);
        let switched = Event::new(EventLevel::Detail, "SwitchService", message);
        draft.write(patch(service, Some(&view.metadata.name), Some(hash)), vec![switched]);
    }
    from == hash
}

/// The write that cleans up a Service whose Rollout is gone, or no longer names it.
pub fn release_service(service: &Service) -> Write {
    patch(service, None, None)
}

pub fn release_unnamed(view: &View, draft: &mut Draft) {
    for service in view.snapshot.services.iter().filter(|service| service.managed_by() == Some(&view.metadata.name)) {
        if named_services(view.spec).all(|(_, name)| name != service.metadata.name) {
            draft.write(release_service(service), Vec::new());
        }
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
