//! Installs the CRDs: the built-in ones, or those of a folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use futures::future::try_join_all;
use serde_json::Value;

use super::open_crds;
use super::tools::{KUBECTL, run_to_end};
use crate::error::During;
use crate::manifest::Manifest;
use crate::{Cluster, Error, Result, items, name_of, poll};

pub async fn install(manifest: &Manifest, folder: Option<&Path>) -> Result<()> {
    let cluster = manifest.admin()?;
    if let Some(folder) = folder {
        create_from(manifest, folder).await?;
    }
    // A folder replaces whole API groups, and need not hold them all.
    let given = cluster.list("CustomResourceDefinition").await?;
    let mut built_in = [open_crds::all(), rollweir_api::crds()].concat();
    built_in.retain(|crd| !given.iter().any(|other| other["spec"]["group"] == crd["spec"]["group"]));
    try_join_all(built_in.iter().map(|crd| cluster.create(crd))).await?;
    let pending = given.iter().chain(&built_in).filter(|crd| !is_established(crd));
    try_join_all(pending.map(|crd| until_established(&cluster, name_of(crd)))).await.map(drop)
}

async fn create_from(manifest: &Manifest, folder: &Path) -> Result<()> {
    let files = crd_files(folder).during(format!("read {}", folder.display()))?;
    if files.is_empty() {
        return Err(Error::NoCrds(folder.display().to_string()));
    }
    let mut kubectl = Command::new(KUBECTL.locate().await?);
    kubectl.args(["create", "--validate=false", "--kubeconfig"]).arg(manifest.kubeconfig());
    kubectl.arg("--cache-dir").arg(manifest.folder.join("kubectl-cache")).env("NO_PROXY", "*");
    for file in files {
        kubectl.arg("--filename").arg(file);
    }
    run_to_end(&mut kubectl, &manifest.folder.join("kubectl.log")).await
}

/// The files under `folder` that hold CRDs. Of Gateway API's two channels, the experimental one has all kinds.
fn crd_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            if !(path.ends_with("standard") && folder.join("experimental").is_dir()) {
                files.extend(crd_files(&path)?);
            }
        } else if path.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|e| extension == *e))
            && fs::read_to_string(&path)?.contains("CustomResourceDefinition")
        {
            files.push(path);
        }
    }
    Ok(files)
}

async fn until_established(cluster: &Cluster, name: &str) -> Result<()> {
    let address = format!("CustomResourceDefinition/{name}");
    poll(&address, || async { is_established(&cluster.get(&address).await.ok()?).then_some(()) }).await
}

fn is_established(crd: &Value) -> bool {
    let mut conditions = items(&crd["status"]["conditions"]).iter();
    conditions.any(|condition| condition["type"] == "Established" && condition["status"] == "True")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_channels_only_the_experimental_one_is_taken() {
        let root = tempfile::tempdir().unwrap();
        for channel in ["standard", "experimental"] {
            fs::create_dir(root.path().join(channel)).unwrap();
            fs::write(root.path().join(channel).join("routes.yaml"), "kind: CustomResourceDefinition").unwrap();
            fs::write(root.path().join(channel).join("kustomization.yaml"), "resources: []").unwrap();
        }
        assert_eq!(crd_files(root.path()).unwrap(), [root.path().join("experimental/routes.yaml")]);
    }
}
