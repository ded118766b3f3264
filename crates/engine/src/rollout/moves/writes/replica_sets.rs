//! Adopts, creates, sizes and annotates ReplicaSets, with one request for all that one of them needs.

use rollweir_api::{ObjectMeta, OwnerReference, ReplicaSet, StringMap, names};
use serde_json::json;

use super::{Patch, anti_affinity, pod_metadata};
use crate::plan::{Event, EventLevel, Kind, Lane, Verb};
use crate::rollout::memory::ALIASES_ANNOTATION;
use crate::rollout::moves::Agenda;
use crate::rollout::moves::retirement::{Size, Sizes};
use crate::rollout::observe::{DEFAULTED_ANNOTATION, Observation, Revision, UNDRAINED_ANNOTATION};
use crate::rollout::waits::Fact;
use crate::write::owned_by;

/// The Rollout's annotations that its ReplicaSet does not inherit.
const NOT_INHERITED: [&str; 12] = [
    names::REVISION_ANNOTATION,
    names::REVISION_HISTORY_ANNOTATION,
    names::DESIRED_REPLICAS_ANNOTATION,
    names::EPHEMERAL_METADATA_ANNOTATION,
    names::SCALE_DOWN_DEADLINE_ANNOTATION,
    names::NOTIFIED_ANNOTATION,
    names::THREADS_ANNOTATION,
    names::PRIORITY_ANNOTATION,
    names::LET_THROUGH_ANNOTATION,
    ALIASES_ANNOTATION,
    DEFAULTED_ANNOTATION,
    UNDRAINED_ANNOTATION,
];

/// How many of its earlier revision numbers a ReplicaSet remembers.
const MAX_HISTORY: usize = 100;

/// Takes the ReplicaSets that match the selector and have no controller.
pub fn adopt(view: &Observation, agenda: &mut Agenda) {
    let sets = view.revisions.all.iter().map(|revision| &revision.set.metadata);
    for orphan in sets.filter(|metadata| metadata.controller().is_none()) {
        // `kubectl delete --cascade=orphan` makes orphans too, and our view of the Rollout may trail it. Adopting those
        // would have their pods deleted, so a patch that changes nothing first shows that the view is current.
        let first_seen = agenda.waits.since(Fact::Orphaned { uid: &orphan.uid });
        if view.notes.rollout_current_at.is_none_or(|time| time < first_seen) {
            agenda.write(crate::write::patch(Kind::Rollout, view.metadata, json!({})), Vec::new());
            continue;
        }
        let mut owners = orphan.owner_references.clone();
        owners.push(OwnerReference::controlled_by("Rollout", view.metadata));
        // The version keeps two Rollouts from both adopting it.
        let patch = json!({"metadata": {"resourceVersion": orphan.resource_version, "ownerReferences": owners}});
        agenda.write(view.write(Kind::ReplicaSet, &orphan.name, Verb::Patch(patch)), Vec::new());
    }
}

pub fn reconcile(view: &Observation, sizes: &Sizes, agenda: &mut Agenda) {
    let revisions = &view.revisions;
    // The new one comes first: its revision number must be stored before another's can depend on it.
    let others = revisions.all.iter().copied().filter(|it| Some(*it) != revisions.new);
    for revision in revisions.new.into_iter().chain(others).filter(|it| it.set.metadata.controller().is_some()) {
        let mut patch = Patch::default();
        pod_metadata::patch_template(view, revision, &mut patch);
        if Some(revision) == revisions.new {
            keep_up_with_rollout(view, revision, &mut patch);
        }
        write(view, revision, sizes.get(revision.name()), patch, agenda);
    }
}

/// Changes sizes and nothing else.
pub fn resize(view: &Observation, sizes: &Sizes, agenda: &mut Agenda) {
    for revision in view.revisions.all.iter().filter(|revision| revision.set.metadata.controller().is_some()) {
        write(view, *revision, sizes.get(revision.name()), Patch::default(), agenda);
    }
}

pub fn create(view: &Observation, replicas: i32, agenda: &mut Agenda) {
    let (revisions, name) = (&view.revisions, &view.revisions.name);
    let mut labels = view.snapshot.template().labels().clone();
    labels.insert(names::HASH_LABEL, &revisions.hash);
    let mut annotations = inherited_annotations(view);
    annotations.insert(names::REVISION_ANNOTATION, revisions.number.to_string());
    annotations.insert(names::DESIRED_REPLICAS_ANNOTATION, view.replicas().to_string());
    let metadata = ObjectMeta { labels, annotations, ..owned_by("Rollout", view.metadata, name) };
    let selector = view.snapshot.selector().cloned().unwrap_or_default().with_label(names::HASH_LABEL, &revisions.hash);
    let mut body = Patch(json!({
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": metadata,
        "spec": {
            "replicas": replicas,
            "minReadySeconds": view.spec.min_ready_seconds,
            "selector": selector,
            "template": view.snapshot.template().to_value(),
        },
    }));
    body.set(&["spec", "template", "metadata", "labels", names::HASH_LABEL], revisions.hash.as_str());
    pod_metadata::add_to_new(view, &mut body);
    anti_affinity::add_to_new(view, &mut body);
    let message = format!("Created ReplicaSet {name} (revision {})", revisions.number);
    let created = Event::new(EventLevel::Detail, "NewReplicaSetCreated", message);
    let dropped = view.snapshot.stored_template.iter().map(|stored| {
        let message = format!("The API server does not know, and drops: {}", stored.dropped_fields.join(", "));
        Event::new(EventLevel::Warning, "UnknownPodFields", message)
    });
    agenda.write(view.write(Kind::ReplicaSet, name, Verb::Create(body.0)), dropped.chain([created]).collect());
}

/// Makes a deleted ReplicaSet again, as it was.
pub fn restore(set: &ReplicaSet, agenda: &mut Agenda) {
    let ObjectMeta { name, namespace, labels, annotations, owner_references, .. } = set.metadata.clone();
    let message = format!("Created the stable ReplicaSet {name} again, as it was deleted during an update");
    let metadata = ObjectMeta { name, namespace, labels, annotations, owner_references, ..ObjectMeta::default() };
    let restored = Event::new(EventLevel::Warning, "StableRestored", message);
    agenda.write_in(Lane::Recovery, crate::write::create(Kind::ReplicaSet, metadata, &set.spec), vec![restored]);
}

fn inherited_annotations(view: &Observation) -> StringMap {
    let mut annotations = view.metadata.annotations.clone();
    annotations.retain(|key, _| !NOT_INHERITED.contains(&key));
    if let Some(workload) = &view.snapshot.workload {
        annotations.insert(names::WORKLOAD_GENERATION_ANNOTATION, workload.metadata.generation.to_string());
    }
    annotations
}

fn keep_up_with_rollout(view: &Observation, new: Revision, patch: &mut Patch) {
    let metadata = &new.set.metadata;
    for (key, value) in inherited_annotations(view).iter() {
        patch.annotate(metadata, key, Some(value));
    }
    if new.set.spec.min_ready_seconds != view.spec.min_ready_seconds {
        patch.set(&["spec", "minReadySeconds"], view.spec.min_ready_seconds);
    }
    if new.number() != view.revisions.number {
        patch.annotate(metadata, names::REVISION_ANNOTATION, Some(&view.revisions.number.to_string()));
        let earlier = metadata.annotations.get(names::REVISION_ANNOTATION);
        let history: Vec<_> = new.history().into_iter().flat_map(|history| history.split(',')).chain(earlier).collect();
        let history = history[history.len().saturating_sub(MAX_HISTORY)..].join(",");
        patch.annotate(metadata, names::REVISION_HISTORY_ANNOTATION, (!history.is_empty()).then_some(&history));
        anti_affinity::retarget(view, new, patch);
    }
}

/// Sends the size together with the other changes, unless the server has just refused them.
fn write(view: &Observation, revision: Revision, size: Option<Size>, others: Patch, agenda: &mut Agenda) {
    let size = size.filter(|size| size.replicas > 0 || revision.size() > 0);
    let with_size = |mut patch: Patch| {
        let events = size.and_then(|size| set_size(view, revision, size, &mut patch)).into_iter().collect();
        Some((view.write(Kind::ReplicaSet, revision.name(), patch.for_object(&revision.set.metadata)?), events))
    };
    let Some(whole) = with_size(others) else { return };
    let has_failed = view.notes.failures.has_failed(&whole.0);
    let (write, events) = if has_failed { with_size(Patch::default()).unwrap_or(whole) } else { whole };
    let is_resize =
        size.is_some() && !view.revisions.is_old(revision) && revision.was_sized_for_other_than(view.replicas());
    agenda.write_in(if is_resize { Lane::Recovery } else { agenda.lane }, write, events);
}

fn set_size(view: &Observation, revision: Revision, size: Size, patch: &mut Patch) -> Option<Event> {
    let (metadata, from) = (&revision.set.metadata, revision.size());
    // Until its status has caught up with a scale-down, growing would make removed pods count as available.
    let to = if revision.is_shrinking() { size.replicas.min(from) } else { size.replicas };
    if to != from || (to == size.replicas && !view.revisions.is_old(revision)) {
        patch.annotate(metadata, names::DESIRED_REPLICAS_ANNOTATION, Some(&view.replicas().to_string()));
    }
    if size.deadline != revision.set.scale_down_deadline() {
        let deadline = size.deadline.map(|deadline| deadline.to_string());
        patch.annotate(metadata, names::SCALE_DOWN_DEADLINE_ANNOTATION, deadline.as_deref());
    }
    (to != from).then(|| {
        patch.set(&["spec", "replicas"], to);
        let (way, name, number) = (if to > from { "up" } else { "down" }, revision.name(), revision.number());
        let message = format!("Scaled {way} ReplicaSet {name} (revision {number}) from {from} to {to}");
        Event::new(EventLevel::Detail, "ScalingReplicaSet", message)
    })
}
