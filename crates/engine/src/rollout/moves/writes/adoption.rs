//! Adopts the ReplicaSets that match the selector and have no controller.

use rollweir_api::OwnerReference;
use serde_json::json;

use crate::plan::{Kind, Verb};
use crate::rollout::memory::Fact;
use crate::rollout::moves::agenda::Agenda;
use crate::rollout::observe::Observation;

pub fn reconcile(view: &Observation, agenda: &mut Agenda) {
    let sets = view.revisions.all.iter().map(|revision| &revision.set.metadata);
    for orphan in sets.filter(|metadata| metadata.controller().is_none()) {
        // `kubectl delete --cascade=orphan` makes orphans too, and our view of the Rollout may trail it. Adopting those
        // would have their pods deleted, so a patch that changes nothing first shows that the view is current.
        let first_seen = agenda.waits.since(Fact::Orphaned { uid: &orphan.uid });
        if view.notes.rollout_current_at.is_none_or(|time| time < first_seen) {
            let check = json!({"metadata": {"resourceVersion": view.metadata.resource_version}});
            agenda.write(view.write(Kind::Rollout, &view.metadata.name, Verb::Patch(check)), Vec::new());
            continue;
        }
        let mut owners = orphan.owner_references.clone();
        owners.push(OwnerReference::controlled_by("Rollout", view.metadata));
        // The version keeps two Rollouts from both adopting it.
        let patch = json!({"metadata": {"resourceVersion": orphan.resource_version, "ownerReferences": owners}});
        agenda.write(view.write(Kind::ReplicaSet, &orphan.name, Verb::Patch(patch)), Vec::new());
    }
}
