//! What we keep on the Rollout outside its status.

use rollweir_api::names;

use super::Patch;
use crate::plan::Kind;
use crate::rollout::memory::ALIASES_ANNOTATION;
use crate::rollout::moves::Agenda;
use crate::rollout::observe::{
    DEFAULTED_ANNOTATION, Observation, UNDRAINED_ANNOTATION, has_never_been_drained, lacks_replicas,
};

pub fn reconcile(view: &Observation, agenda: &mut Agenda) {
    let mut patch = Patch::default();
    if view.revisions.new.is_some() {
        patch.annotate(view.metadata, names::REVISION_ANNOTATION, Some(&view.revisions.number.to_string()));
    }
    let workload_generation = view.snapshot.workload.as_ref().map(|workload| workload.metadata.generation.to_string());
    patch.annotate(view.metadata, names::WORKLOAD_GENERATION_ANNOTATION, workload_generation.as_deref());
    patch.annotate(view.metadata, ALIASES_ANNOTATION, view.notes.aliases.annotation().as_deref());
    // Set in the same write as the second revision's number, so it costs no request and cannot be missed.
    let is_undrained = view.revisions.number > 1 && has_never_been_drained(view.snapshot, view.revisions.number);
    let undrained = view.spec.workload_ref.as_ref().filter(|_| is_undrained).map(|it| it.name.as_str());
    patch.annotate(view.metadata, UNDRAINED_ANNOTATION, undrained);
    let sets_default = view.spec.replicas.is_none() && !view.leaves_traffic_to_workload();
    let is_defaulted = lacks_replicas(view.snapshot) && (sets_default || view.spec.replicas.is_some());
    patch.annotate(view.metadata, DEFAULTED_ANNOTATION, is_defaulted.then_some("true"));
    if sets_default {
        // The scale subresource needs the field.
        patch.set(&["spec", "replicas"], view.replicas());
    }
    if !patch.is_empty() {
        agenda.write(crate::write::patch(Kind::Rollout, view.metadata, patch.0), Vec::new());
    }
}
