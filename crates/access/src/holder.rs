//! Finds a Rollout's pod template, which may be in its `workloadRef`.

use anyhow::{Context as _, Result};
use rollweir_api::{Rollout, WorkloadKind};
use rollweir_views::decode;
use serde_json::Value;

use crate::cluster::{Cluster, parse_name};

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
