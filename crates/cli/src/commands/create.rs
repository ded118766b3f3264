//! `create analysisrun`: runs a template by itself.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::{ArgGroup, Args, Subcommand};
use rollweir_api::analysis::{AnalysisRunSpec, Argument};
use rollweir_api::{AnalysisTemplateRef, ResourceKind, names};
use serde_json::{Value, json};

use super::get;
use crate::context::Context;
use crate::lint::Linter;
use crate::manifest::read_file;
use crate::subject::{Subject, parse_name};
use crate::templates::{self, Library, parse_argument, reference_to, run_spec};

#[derive(Subcommand)]
pub enum Create {
    /// Create an AnalysisRun from a template
    #[command(name = "analysisrun", alias = "ar")]
    AnalysisRun(NewRun),
}

#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub struct NewRun {
    /// The AnalysisTemplate in the cluster to use
    #[arg(long, value_name = "NAME", group = "source", value_parser = parse_name)]
    from: Option<String>,
    /// A file whose first template is used
    #[arg(long, value_name = "FILE", group = "source")]
    from_file: Option<PathBuf>,
    /// --from names a ClusterAnalysisTemplate
    #[arg(long)]
    global: bool,
    /// A value for one of the template's arguments; may be repeated
    #[arg(long = "argument", short = 'a', value_name = "NAME=VALUE", value_parser = parse_argument)]
    arguments: Vec<Argument>,
    /// The run's name [default: the template's, and a random suffix]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// The start of the run's name, to which a random suffix is added
    #[arg(long, value_name = "PREFIX", conflicts_with = "name")]
    generate_name: Option<String>,
    /// The --instance-id of the controller that is to run it
    #[arg(long, value_name = "ID")]
    instance_id: Option<String>,
    /// Follow the run once it is created
    #[arg(long, short)]
    watch: bool,
}

impl Create {
    pub async fn run(self, context: &Context) -> Result<()> {
        let Self::AnalysisRun(run) = self;
        let (reference, library) = run.source()?;
        let cluster = context.connect().await?;
        let templates = templates::fetch(&cluster, std::slice::from_ref(&reference), library).await?;
        let object = run.object(&reference.template_name, &run_spec(&reference, &templates, &run.arguments)?);
        let kind = ResourceKind::AnalysisRun;
        let created = cluster.create(kind.name(), &object).await?;
        context.printer.confirm(&created, "created")?;
        if run.watch {
            let name = created["metadata"]["name"].as_str().unwrap_or_default().to_owned();
            get::follow(&Subject { kind, name }, &cluster, &context.printer).await?;
        }
        Ok(())
    }
}

impl NewRun {
    fn source(&self) -> Result<(AnalysisTemplateRef, Library)> {
        let Some(file) = &self.from_file else {
            let template_name = self.from.clone().unwrap_or_default();
            return Ok((AnalysisTemplateRef { template_name, cluster_scope: Some(self.global) }, Library::default()));
        };
        let documents = read_file(file)?;
        let found = documents.iter().find_map(|document| Some((document, reference_to(document)?)));
        let (document, reference) = found.with_context(|| format!("{} holds no analysis template", file.display()))?;
        Linter::new(&documents).refuse_errors(document)?;
        Ok((reference, Library::of(&documents)))
    }

    fn object(&self, template_name: &str, spec: &AnalysisRunSpec) -> Value {
        let mut metadata = match (&self.name, &self.generate_name) {
            (Some(name), _) => json!({"name": name}),
            (None, prefix) => json!({"generateName": prefix.clone().unwrap_or_else(|| format!("{template_name}-"))}),
        };
        if let Some(id) = &self.instance_id {
            metadata["labels"] = json!({names::INSTANCE_LABEL: id});
        }
        json!({"apiVersion": names::API_VERSION, "kind": ResourceKind::AnalysisRun.name(), "metadata": metadata, "spec": spec})
    }
}
