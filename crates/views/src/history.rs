//! The revisions that a Rollout can go back to.

use anyhow::{Context as _, Result};
use jiff::Timestamp;
use rollweir_api::{PodTemplate, ReplicaSet, Rollout, names};
use serde::Serialize;

use crate::health::{images_of, roles};

const CHANGE_CAUSE_ANNOTATION: &str = "kubernetes.io/change-cause";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub revision: Option<i64>,
    /// The numbers that this template had when it ran before.
    pub earlier_revisions: Vec<i64>,
    pub replica_set: String,
    pub roles: Vec<&'static str>,
    pub available: i32,
    pub images: Vec<String>,
    pub created: Option<Timestamp>,
    pub change_cause: Option<String>,
}

impl Entry {
    pub fn of(replica_set: &ReplicaSet, rollout: &Rollout) -> Self {
        let metadata = &replica_set.metadata;
        Self {
            revision: metadata.revision(),
            earlier_revisions: earlier_revisions(replica_set),
            replica_set: metadata.name.clone(),
            roles: roles(rollout, replica_set.hash()),
            available: replica_set.status.available_replicas,
            images: images_of(&replica_set.spec.template),
            created: metadata.creation_timestamp,
            change_cause: metadata.annotations.get(CHANGE_CAUSE_ANNOTATION).map(str::to_owned),
        }
    }
}

fn earlier_revisions(replica_set: &ReplicaSet) -> Vec<i64> {
    let listed = replica_set.metadata.annotations.get(names::REVISION_HISTORY_ANNOTATION).unwrap_or_default();
    listed.split(',').filter_map(|revision| revision.parse().ok()).collect()
}

/// Whether this revision is that of the template.
pub fn runs(replica_set: &ReplicaSet, template: &PodTemplate, rollout: &Rollout) -> bool {
    template.has_hash(replica_set.hash(), rollout.status.collision_count) || replica_set.runs(template)
}

/// By default, the latest revision that is not the current template, which may have no ReplicaSet: it may be invalid.
pub fn choose_revision(
    oldest_first: Vec<ReplicaSet>,
    wanted: i64,
    is_current: impl Fn(&ReplicaSet) -> bool,
) -> Result<ReplicaSet> {
    let kept: Vec<String> = oldest_first.iter().filter_map(|it| Some(it.metadata.revision()?.to_string())).collect();
    let mut candidates = oldest_first.into_iter();
    if wanted == 0 {
        return candidates.rfind(|it| !is_current(it)).context("there is no earlier revision to go back to");
    }
    let found = candidates.find(|it| it.metadata.revision() == Some(wanted) || earlier_revisions(it).contains(&wanted));
    found.with_context(|| format!("revision {wanted} is not in the history, which has: {}", kept.join(", ")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::decode;

    #[test]
    fn undo_picks_the_revision_before_the_current_template_or_the_one_asked_for() {
        let replica_set = |(name, revision, earlier)| {
            let annotations =
                json!({names::REVISION_ANNOTATION: revision, names::REVISION_HISTORY_ANNOTATION: earlier});
            decode(&json!({"metadata": {"name": name, "annotations": annotations}})).unwrap()
        };
        let choose = |wanted, current: &str| {
            let owned = [("a", "2", ""), ("b", "9", "1"), ("c", "10", "")].map(replica_set).into();
            choose_revision(owned, wanted, |it| it.metadata.name == current).map(|it| it.metadata.name).ok()
        };
        assert_eq!(choose(0, "c").unwrap(), "b");
        assert_eq!(choose(0, "a template without a ReplicaSet").unwrap(), "c");
        assert_eq!(choose(1, "c").unwrap(), "b");
        assert_eq!(choose(3, "c"), None);
    }
}
