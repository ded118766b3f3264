//! The commands that change the pod template, in the Rollout or in its `workloadRef`: `set image` and `undo`.

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, Subcommand};
use rollweir_api::{PodTemplate, ReplicaSet, Rollout, WorkloadKind, names};
use serde_json::{Value, json};

use crate::cli::Context;
use crate::cluster::{Cluster, Query, decode};
use crate::live::Objects;
use crate::subject::{Subjects, parse_name};

#[derive(Subcommand)]
pub enum Set {
    /// Change the images of containers and init containers
    Image {
        /// The Rollout, then CONTAINER=IMAGE for each container; `*=IMAGE` sets them all
        #[arg(required = true, value_name = "NAME CONTAINER=IMAGE")]
        words: Vec<String>,
    },
}

#[derive(Args)]
pub struct Undo {
    #[command(flatten)]
    subjects: Subjects,
    /// The revision to go back to; 0 is the one before the current
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    to_revision: u32,
}

/// The object that holds a Rollout's pod template.
struct Holder {
    kind: &'static str,
    name: String,
    /// Where the template is in the object, as a JSON pointer.
    pointer: &'static str,
    object: Value,
}

impl Holder {
    async fn find(cluster: &Cluster, rollout_name: &str) -> Result<(Rollout, Self)> {
        let object: Value = cluster.get("Rollout", rollout_name).await?;
        let rollout: Rollout = decode(&object)?;
        let Some(reference) = &rollout.spec.workload_ref else {
            let holder = Self { kind: "Rollout", name: rollout_name.to_owned(), pointer: "/spec/template", object };
            return Ok((rollout, holder));
        };
        let kind = reference.workload_kind().context("spec.workloadRef names a kind that holds no pod template")?;
        let pointer = if kind == WorkloadKind::PodTemplate { "/template" } else { "/spec/template" };
        let name = parse_name(&reference.name)?;
        let object = cluster.get(kind.name(), &name).await?;
        Ok((rollout, Self { kind: kind.name(), name, pointer, object }))
    }

    fn template(&self) -> &Value {
        self.object.pointer(self.pointer).unwrap_or(&Value::Null)
    }
}

impl Set {
    pub async fn run(self, context: &Context) -> Result<()> {
        let Self::Image { words } = self;
        let (assignments, subject): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| word.contains('='));
        ensure!(!assignments.is_empty() && !subject.is_empty(), "usage: set image NAME CONTAINER=IMAGE...");
        let cluster = context.connect().await?;
        let (_, holder) = Holder::find(&cluster, &Subjects::from(subject).one_rollout()?).await?;
        let patch = image_patch(holder.template(), holder.pointer, &assignments)?;
        context.printer.confirm(&cluster.patch(holder.kind, &holder.name, &patch).await?, "image updated")
    }
}

/// A JSON patch that tests each container's name, in case the list changes before it arrives.
fn image_patch(template: &Value, pointer: &str, assignments: &[String]) -> Result<Value> {
    let mut containers = Vec::new();
    for list in ["initContainers", "containers"] {
        for (index, container) in template["spec"][list].as_array().into_iter().flatten().enumerate() {
            containers.push((format!("{pointer}/spec/{list}/{index}"), container["name"].as_str().unwrap_or_default()));
        }
    }
    let mut operations = Vec::new();
    for (wanted, image) in assignments.iter().filter_map(|assignment| assignment.split_once('=')) {
        ensure!(!image.is_empty(), "the image for {wanted:?} is empty");
        let matching: Vec<_> = containers.iter().filter(|(_, name)| wanted == "*" || wanted == *name).collect();
        if matching.is_empty() {
            let names: Vec<_> = containers.iter().map(|(_, name)| *name).collect();
            bail!("no container is named {wanted:?}; the template has: {}", names.join(", "));
        }
        for (path, name) in matching {
            operations.push(json!({"op": "test", "path": format!("{path}/name"), "value": name}));
            operations.push(json!({"op": "add", "path": format!("{path}/image"), "value": image}));
        }
    }
    Ok(operations.into())
}

impl Undo {
    pub async fn run(self, context: &Context) -> Result<()> {
        let name = self.subjects.one_rollout()?;
        let cluster = context.connect().await?;
        let (rollout, holder) = Holder::find(&cluster, &name).await?;
        let objects = Objects::read(&cluster, &[Query::labelled("ReplicaSet", names::HASH_LABEL)]).await?;
        let owned =
            objects.decoded::<ReplicaSet>("ReplicaSet").filter(|it| it.metadata.is_controlled_by(&rollout.metadata));
        let current = PodTemplate::from(holder.template());
        let is_current =
            |it: &ReplicaSet| current.has_hash(it.hash(), rollout.status.collision_count) || it.runs(&current);
        let chosen = choose_revision(owned.collect(), self.to_revision.into(), is_current)?;
        let revision = chosen.metadata.revision().unwrap_or_default();
        if is_current(&chosen) {
            return context.printer.confirm(&holder.object, &format!("is already at revision {revision}"));
        }
        let patch = json!([{"op": "add", "path": holder.pointer, "value": chosen.source_template()}]);
        let patched = cluster.patch(holder.kind, &holder.name, &patch).await?;
        context.printer.confirm(&patched, &format!("rolled back to revision {revision}"))
    }
}

/// By default, the latest revision that is not the current template, which may have no ReplicaSet: it may be invalid.
fn choose_revision(
    mut owned: Vec<ReplicaSet>,
    wanted: i64,
    is_current: impl Fn(&ReplicaSet) -> bool,
) -> Result<ReplicaSet> {
    owned.sort_by_key(|it| it.metadata.revision());
    let kept: Vec<String> = owned.iter().filter_map(|it| Some(it.metadata.revision()?.to_string())).collect();
    if wanted == 0 {
        return owned.into_iter().rfind(|it| !is_current(it)).context("there is no earlier revision to go back to");
    }
    let has_been_wanted = |it: &ReplicaSet| {
        let earlier = it.metadata.annotations.get(names::REVISION_HISTORY_ANNOTATION).unwrap_or_default();
        it.metadata.revision() == Some(wanted) || earlier.split(',').any(|revision| revision.parse() == Ok(wanted))
    };
    let found = owned.into_iter().find(has_been_wanted);
    found.with_context(|| format!("revision {wanted} is not in the history, which has: {}", kept.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_sets_every_image_and_an_unknown_name_lists_the_known() {
        let template = json!({"spec": {"initContainers": [{"name": "setup"}], "containers": [{"name": "web"}]}});
        let patch = image_patch(&template, "/template", &["*=web:2".to_owned()]).unwrap();
        assert_eq!(patch[1], json!({"op": "add", "path": "/template/spec/initContainers/0/image", "value": "web:2"}));
        assert_eq!(patch[3]["path"], "/template/spec/containers/0/image");
        let error = image_patch(&template, "/template", &["wbe=web:2".to_owned()]).unwrap_err();
        assert!(error.to_string().ends_with("setup, web"), "{error}");
    }

    #[test]
    fn undo_picks_the_revision_before_the_current_template_or_the_one_asked_for() {
        let replica_set = |(name, revision, earlier)| {
            let annotations =
                json!({names::REVISION_ANNOTATION: revision, names::REVISION_HISTORY_ANNOTATION: earlier});
            decode(&json!({"metadata": {"name": name, "annotations": annotations}})).unwrap()
        };
        let choose = |wanted, current: &str| {
            let owned = [("c", "10", ""), ("b", "9", "1"), ("a", "2", "")].map(replica_set).into();
            choose_revision(owned, wanted, |it| it.metadata.name == current).map(|it| it.metadata.name).ok()
        };
        assert_eq!(choose(0, "c").unwrap(), "b");
        assert_eq!(choose(0, "a template without a ReplicaSet").unwrap(), "c");
        assert_eq!(choose(1, "c").unwrap(), "b");
        assert_eq!(choose(3, "c"), None);
    }
}
