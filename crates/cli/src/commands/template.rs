//! `set image`: changes the pod template, in the Rollout or in its `workloadRef`.

use anyhow::{Context as _, Result, bail, ensure};
use clap::Subcommand;
use rollweir_api::{Rollout, WorkloadKind};
use serde_json::{Value, json};

use crate::cluster::{Cluster, decode};
use crate::context::Context;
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

/// The object that holds a Rollout's pod template.
pub struct Holder {
    pub kind: &'static str,
    pub name: String,
    /// Where the template is in the object, as a JSON pointer.
    pub pointer: &'static str,
    pub object: Value,
}

impl Holder {
    pub async fn find(cluster: &Cluster, rollout_name: &str) -> Result<(Rollout, Self)> {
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

    pub fn template(&self) -> &Value {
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
}
