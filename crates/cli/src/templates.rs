//! Analysis templates, from files or from the cluster, with those that they name in turn.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, ensure};
use rollweir_api::analysis::{AnalysisRunSpec, AnalysisTemplate, Argument};
use rollweir_api::{AnalysisTemplateRef, ResourceKind};
use rollweir_engine::analysis::{TemplateError, Templates, validate_run};

use crate::manifest::Document;
use crate::subject::parse_name;
use rollweir_access::Cluster;
use rollweir_views::decode;

/// The templates that were looked for, by kind and name, and whether each was found.
#[derive(Default)]
pub struct Library(HashMap<(ResourceKind, String), Option<Arc<AnalysisTemplate>>>);

impl Library {
    pub fn of<'a>(documents: impl IntoIterator<Item = &'a Document>) -> Self {
        let entry = |document: &Document| Some((key(&reference_to(document)?), decode(&document.object).ok()));
        Self(documents.into_iter().filter_map(entry).collect())
    }

    fn get(&self, reference: &AnalysisTemplateRef) -> Option<Arc<AnalysisTemplate>> {
        self.0.get(&key(reference))?.clone()
    }

    pub fn gather(&self, references: &[AnalysisTemplateRef]) -> Templates {
        Templates::gather(references.iter().cloned(), |reference| self.get(reference))
    }

    /// A template that `references` lead to, and that has not been looked for.
    pub fn first_unknown(&self, references: &[AnalysisTemplateRef]) -> Option<AnalysisTemplateRef> {
        self.gather(references).references().find(|reference| !self.0.contains_key(&key(reference)))
    }
}

/// Reads from the cluster whatever `library` lacks.
pub async fn fetch(cluster: &Cluster, references: &[AnalysisTemplateRef], mut library: Library) -> Result<Templates> {
    while let Some(reference) = library.first_unknown(references) {
        let (kind, name) = key(&reference);
        let found = if parse_name(&name).is_ok() { cluster.find(kind.name(), &name).await? } else { None };
        library.0.insert((kind, name), found);
    }
    Ok(library.gather(references))
}

/// None if the document is not a template.
pub fn reference_to(document: &Document) -> Option<AnalysisTemplateRef> {
    let cluster_scope = match document.resource_kind()? {
        ResourceKind::AnalysisTemplate => false,
        ResourceKind::ClusterAnalysisTemplate => true,
        _ => return None,
    };
    Some(AnalysisTemplateRef { template_name: document.name().to_owned(), cluster_scope: Some(cluster_scope) })
}

pub fn key(reference: &AnalysisTemplateRef) -> (ResourceKind, String) {
    let kind = if reference.is_cluster_scope() {
        ResourceKind::ClusterAnalysisTemplate
    } else {
        ResourceKind::AnalysisTemplate
    };
    (kind, reference.template_name.clone())
}

/// What a run of this template would hold.
pub fn run_spec(
    reference: &AnalysisTemplateRef,
    templates: &Templates,
    arguments: &[Argument],
) -> Result<AnalysisRunSpec> {
    let spec = templates.flatten(std::slice::from_ref(reference), arguments).map_err(|error| match error {
        TemplateError::Unresolved(name) => anyhow!("the argument {name:?} has no value; give -a {name}=VALUE"),
        other => other.into(),
    })?;
    for Argument { name, .. } in arguments {
        ensure!(spec.args.iter().any(|declared| declared.name == *name), "the template has no argument {name:?}");
    }
    validate_run(&spec)?;
    Ok(spec)
}

pub fn parse_argument(text: &str) -> Result<Argument> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    Ok(Argument::with_value(name, value))
}
