//! What a dry run's writes would make of their objects.

use serde_json::{Value, json};

use super::object::{LAST_APPLIED_ANNOTATION, Object};
use super::review::{Edit, Review};
use super::store::Store;
use crate::v1::Preview;

/// An answer must stay well within gRPC's 4 MiB. Changes beyond this have only their summary.
const MAX_BYTES: usize = 1 << 20;

pub(super) fn of(reviews: &[Review], store: &Store) -> Vec<Preview> {
    let previews = reviews.iter().filter_map(|review| {
        let before = store.unpack(&review.key).unwrap_or_default();
        let after = match &review.write()?.edit {
            Edit::Patch(patch) => before.patched(patch)?,
            Edit::Create(manifest) => serde_json::from_value(manifest.clone()).ok()?,
            Edit::Delete { .. } => Object::default(),
        };
        Some(Preview { object: Some(review.key.to_ref()), before_json: shown(before), after_json: shown(after) })
    });
    let mut bytes = 0;
    let fits = |preview: &Preview| {
        bytes += preview.before_json.len() + preview.after_json.len();
        bytes <= MAX_BYTES
    };
    previews.take_while(fits).collect()
}

fn shown(Object { mut metadata, spec, .. }: Object) -> String {
    metadata.annotations.remove(LAST_APPLIED_ANNOTATION);
    let shown: Value =
        json!({"metadata": {"labels": metadata.labels, "annotations": metadata.annotations}, "spec": spec});
    shown.to_string()
}
