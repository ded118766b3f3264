//! Ephemeral metadata: the labels and annotations that a pod has while it is canary, stable, preview or active.

use rollweir_api::{Pod, PodMetadata, PodTemplate, StringMap, names};
use serde_json::json;

use super::Patch;
use crate::plan::{Effect, Kind, Lane};
use crate::rollout::moves::Agenda;
use crate::rollout::observe::{Observation, Revision};
use crate::rollout::waits::Cause;

/// Labels or annotations: the field's name, and where to read it.
struct Field {
    name: &'static str,
    of_set: fn(&PodMetadata) -> &StringMap,
    of_template: fn(&PodTemplate) -> &StringMap,
    of_pod: fn(&rollweir_api::ObjectMeta) -> &StringMap,
}

const FIELDS: [Field; 2] = [
    Field { name: "labels", of_set: |it| &it.labels, of_template: PodTemplate::labels, of_pod: |it| &it.labels },
    Field {
        name: "annotations",
        of_set: |it| &it.annotations,
        of_template: PodTemplate::annotations,
        of_pod: |it| &it.annotations,
    },
];

/// What a revision should have; `None` stands for a new one that does not exist yet.
fn wanted<'a>(view: &Observation<'a>, revision: Option<Revision>) -> Option<&'a PodMetadata> {
    let [of_stable, of_new] = view.spec.ephemeral_metadata();
    let wanted =
        if revision == view.revisions.stable { of_stable } else { of_new.filter(|_| revision == view.revisions.new) };
    wanted.filter(|wanted| **wanted != PodMetadata::default())
}

pub(super) fn add_to_new(view: &Observation, body: &mut Patch) {
    let Some(wanted) = wanted(view, None) else { return };
    for field in FIELDS {
        for (key, value) in (field.of_set)(wanted).iter() {
            body.set(&["spec", "template", "metadata", field.name, key], value);
        }
    }
    body.set(&["metadata", "annotations", names::EPHEMERAL_METADATA_ANNOTATION], json!(wanted).to_string());
}

/// The value that each key we may ever have set should have on this revision's template and pods.
struct Values<'a> {
    view: &'a Observation<'a>,
    revision: Revision<'a>,
    recorded: PodMetadata,
}

impl<'a> Values<'a> {
    fn of(view: &'a Observation<'a>, revision: Revision<'a>) -> Self {
        Self { view, revision, recorded: revision.set.ephemeral_metadata() }
    }

    fn iter(&self, field: &Field) -> impl Iterator<Item = (&str, Option<&str>)> {
        let (of_set, of_template) = (field.of_set, field.of_template);
        let sets = self.view.spec.ephemeral_metadata().into_iter().flatten().chain([&self.recorded]);
        sets.flat_map(move |set| of_set(set).keys()).filter(|key| *key != names::HASH_LABEL).map(move |key| {
            // A key that we overrode goes back to what the Rollout's template says.
            let was_set = of_set(&self.recorded).contains_key(key);
            let template = if was_set { self.view.snapshot.template() } else { &self.revision.set.spec.template };
            let wanted = wanted(self.view, Some(self.revision)).and_then(|wanted| of_set(wanted).get(key));
            (key, wanted.or(of_template(template).get(key)))
        })
    }

    fn is_configured(&self, field: &Field, key: &str) -> bool {
        self.view.spec.ephemeral_metadata().iter().flatten().any(|it| (field.of_set)(it).contains_key(key))
    }

    /// Whether a pod still has a key that only the ReplicaSet's record would tell us to remove.
    fn is_record_needed(&self) -> bool {
        FIELDS.iter().any(|field| {
            self.iter(field).filter(|(key, _)| !self.is_configured(field, key)).any(|(key, value)| {
                self.revision.live_pods().any(|pod| (field.of_pod)(&pod.metadata).get(key) != value)
            })
        })
    }

    /// The changes to one pod that its ReplicaSet backs. Any other would be undone by each new pod, or would take
    /// this one out of the ReplicaSet, which would make another.
    fn patch_for(&self, pod: &Pod) -> Patch {
        let (spec, mut patch) = (&self.revision.set.spec, Patch::default());
        for field in &FIELDS {
            for (key, value) in self.iter(field) {
                let is_backed = (field.of_template)(&spec.template).get(key) == value;
                let is_selected = field.name == "labels" && spec.selector.names(key);
                if is_backed || !(self.is_configured(field, key) || is_selected) {
                    patch.ensure(&["metadata", field.name], (field.of_pod)(&pod.metadata), key, value);
                }
            }
        }
        patch
    }
}

pub(super) fn patch_template(view: &Observation, revision: Revision, patch: &mut Patch) {
    let (values, wanted) = (Values::of(view, revision), wanted(view, Some(revision)));
    if values.is_record_needed() {
        return;
    }
    for field in &FIELDS {
        let current = (field.of_template)(&revision.set.spec.template);
        for (key, value) in values.iter(field) {
            patch.ensure(&["spec", "template", "metadata", field.name], current, key, value);
        }
    }
    let is_recorded = wanted.unwrap_or(&PodMetadata::default()) == &values.recorded;
    if !is_recorded && (!patch.is_empty() || values.recorded != PodMetadata::default()) {
        let record = wanted.map(|wanted| json!(wanted).to_string());
        patch.annotate(&revision.set.metadata, names::EPHEMERAL_METADATA_ANNOTATION, record.as_deref());
    }
}

/// A batch runs to its end, so a longer one would go on with labels that a rollback has made wrong.
const MAX_BATCH: usize = 500;

/// Patches the live pods that differ, a batch at a time in the background.
pub fn relabel(view: &Observation, agenda: &mut Agenda) {
    if let Some(batch) = &view.notes.batch {
        // A failure stands until its retry has ended.
        let complaint = batch.iter().find_map(|write| view.notes.failures.obstacle(Lane::Bulk, write)?.complaint);
        return complaint.into_iter().for_each(|complaint| agenda.waits.on(Cause::Write, complaint));
    }
    // The templates go first, or new pods would keep arriving with the old metadata.
    if view.snapshot.pods.is_empty() || agenda.changes_replica_set() {
        return;
    }
    let mut writes = Vec::new();
    for revision in view.revisions.all.iter().filter(|revision| revision.size() > 0) {
        let values = Values::of(view, *revision);
        for pod in revision.live_pods() {
            let verb = values.patch_for(pod).for_object(&pod.metadata);
            writes.extend(verb.map(|verb| view.write(Kind::Pod, &pod.metadata.name, verb)));
        }
    }
    writes.retain(|write| !agenda.waits.for_write(Lane::Bulk, write));
    writes.truncate(MAX_BATCH);
    if !writes.is_empty() {
        agenda.act(Lane::Bulk, Effect::Batch(writes), Vec::new());
    }
}
