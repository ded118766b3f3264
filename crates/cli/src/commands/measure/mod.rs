//! `measure`: takes each metric of a template once, as the controller would, and creates nothing.

mod report;
mod secrets;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use clap::Args;
use jiff::Timestamp;
use rollweir_api::AnalysisPhase;
use rollweir_api::analysis::Argument;
use rollweir_engine::analysis::{Prepared, Probe, Request, first_probes};
use rollweir_expr::Meter;
use rollweir_providers::{Providers, Room};
use rollweir_queries::{Metric, Occasion, Reading, Step};

use self::report::Report;
use self::secrets::SecretSource;
use crate::context::Context;
use crate::manifest::read_file;
use crate::templates::{self, Library, parse_argument, reference_to, run_spec};

/// Kayenta's judgement is asked after every 15 s, so this is about half an hour.
const MAX_REQUESTS: usize = 120;

#[derive(Args)]
pub struct Measure {
    /// A file whose first template is measured. Templates and Secrets in any of the files stand in for the cluster's
    #[arg(long = "filename", short = 'f', value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A value for one of the template's arguments; may be repeated
    #[arg(long = "argument", short = 'a', value_name = "NAME=VALUE", value_parser = parse_argument)]
    arguments: Vec<Argument>,
    /// Take only this metric; may be repeated
    #[arg(long = "metric", value_name = "NAME")]
    metrics: Vec<String>,
    /// Where the controller runs, and so where a provider's own Secret is [default: that of its Lease]
    #[arg(long, value_name = "NAME")]
    controller_namespace: Option<String>,
}

impl Measure {
    pub async fn run(self, context: &Context) -> Result<ExitCode> {
        let documents = Vec::from_iter(
            self.files.iter().map(|it| read_file(it)).collect::<Result<Vec<_>, _>>()?.into_iter().flatten(),
        );
        let reference = documents.iter().find_map(reference_to).context("the files hold no analysis template")?;
        let (library, references) = (Library::of(&documents), std::slice::from_ref(&reference));
        let templates = match library.first_unknown(references) {
            Some(_) => templates::fetch(&context.connect().await?, references, library).await?,
            None => library.gather(references),
        };
        let mut probes = first_probes(&run_spec(&reference, &templates, &self.arguments)?, Timestamp::now())?;
        for name in &self.metrics {
            ensure!(probes.iter().any(|probe| probe.metric == *name), "the template has no metric {name:?}");
        }
        probes.retain(|probe| self.metrics.is_empty() || self.metrics.contains(&probe.metric));

        let secrets =
            SecretSource { documents: &documents, context, controller_namespace: self.controller_namespace.as_deref() };
        let (providers, mut reports) = (Providers::from_env(), Vec::new());
        for probe in &probes {
            let taken = take(probe, &providers, &secrets).await;
            reports.push(taken.unwrap_or_else(|error| Report::failed(&probe.metric, format!("{error:#}"))));
        }
        context.printer.show(&reports, || Vec::from_iter(reports.iter().map(Report::describe)).join("\n"))?;
        let has_passed =
            reports.iter().all(|report| report.phase.is_none_or(|phase| phase == AnalysisPhase::Successful));
        Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

async fn take(probe: &Probe, providers: &Providers, secrets: &SecretSource<'_>) -> Result<Report> {
    if probe.is_job() {
        return Ok(Report::passed_over(&probe.metric));
    }
    let mut prepared = probe.prepare(secrets.arguments(probe).await?, Timestamp::now()).map_err(|it| anyhow!(it))?;
    let Request::Http(metric, occasion) = &prepared.request else {
        bail!("its provider is a plugin, which only the controller can ask")
    };
    let (metric, mut occasion) =
        (metric.clone(), Occasion { environment: providers.environment.clone(), ..occasion.clone() });
    let read = async {
        if let Some(name) = metric.query.secret(&occasion.environment) {
            occasion.secret = secrets.data(&name).await?;
        }
        read(&metric, occasion, providers, &mut prepared).await
    };
    let reading = read.await;
    Ok(Report::of(&probe.metric, &metric, &prepared, reading))
}

async fn read(
    metric: &Metric,
    mut occasion: Occasion,
    providers: &Providers,
    prepared: &mut Prepared,
) -> Result<Reading> {
    let mut call = metric.query.call(&occasion)?;
    for _ in 0..MAX_REQUESTS {
        let fetched = providers.fetch(&call, &Room::default()).await;
        prepared.hide(fetched.credentials);
        call = match metric.query.read(&call, &fetched.received?.reply, &occasion, Meter::FULL)? {
            Step::Done(reading) => return Ok(reading),
            Step::Ask(next) => *next,
            Step::Wait { metadata, after } => {
                tokio::time::sleep(after.unsigned_abs()).await;
                occasion.resumed = Some(metadata);
                metric.query.call(&occasion)?
            }
        };
    }
    bail!("the provider has given no result after {MAX_REQUESTS} requests")
}
