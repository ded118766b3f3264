//! The commands that are one fixed patch: `abort`, `retry`, `pause`, `restart` and `terminate`.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use jiff::Timestamp;
use rollweir_api::ResourceKind::{self, AnalysisRun, Experiment, Rollout};
use rollweir_duration::parse_setting;
use serde_json::{Value, json};

use crate::context::Context;
use crate::selection::Selection;
use crate::subject::{Subject, Subjects};
use rollweir_access::Cluster;
use rollweir_views::patches::{self, is_under_way};

#[derive(Args)]
pub struct Restart {
    #[command(flatten)]
    subjects: Subjects,
    /// Restart after this long, such as 30s or 1h
    #[arg(long = "in", short = 'i', value_name = "TIME", default_value = "0", value_parser = parse_setting)]
    delay: Duration,
}

impl Restart {
    pub async fn run(self, context: &Context) -> Result<()> {
        let at = Timestamp::from_second(Timestamp::now().checked_add(self.delay)?.as_second())?;
        let outcome = if self.delay.is_zero() { "restarted".to_owned() } else { format!("restarts at {at}") };
        patch_each(&self.subjects, &[Rollout], |_| patches::restart(at), &outcome, context).await
    }
}

pub async fn abort(selection: &Selection, context: &Context) -> Result<()> {
    let patch = patches::abort(true);
    match selection.named() {
        Some(subjects) => patch_each(&subjects, &[Rollout], |_| patch.clone(), "aborted", context).await,
        None => selection.for_each("abort", is_under_way, patch_listed(&patch, "aborted"), context).await,
    }
}

pub async fn retry(selection: &Selection, context: &Context) -> Result<()> {
    let patch = |kind| if kind == Rollout { patches::abort(false) } else { json!({"status": null}) };
    match selection.named() {
        Some(subjects) => patch_each(&subjects, &[Rollout, Experiment], patch, "retried", context).await,
        None => {
            selection.for_each("retry", |it| it.status.abort, patch_listed(&patch(Rollout), "retried"), context).await
        }
    }
}

fn patch_listed(
    patch: &Value,
    outcome: &'static str,
) -> impl AsyncFn(&Cluster, &rollweir_api::Rollout) -> Result<(Value, &'static str)> {
    async move |cluster, listed| {
        Ok((send(cluster, &Subject { kind: Rollout, name: listed.metadata.name.clone() }, patch).await?, outcome))
    }
}

pub async fn pause(subjects: &Subjects, context: &Context) -> Result<()> {
    patch_each(subjects, &[Rollout], |_| patches::pause(true), "paused", context).await
}

pub async fn terminate(subjects: &Subjects, context: &Context) -> Result<()> {
    let patch = |_| json!({"spec": {"terminate": true}});
    patch_each(subjects, &[AnalysisRun, Experiment], patch, "terminated", context).await
}

/// One object that fails does not keep the command from the others.
async fn patch_each(
    subjects: &Subjects,
    allowed: &[ResourceKind],
    patch_for: impl Fn(ResourceKind) -> Value,
    outcome: &str,
    context: &Context,
) -> Result<()> {
    let subjects = subjects.all(allowed)?;
    let cluster = context.connect().await?;
    let mut failures = Vec::new();
    for subject in &subjects {
        match send(&cluster, subject, &patch_for(subject.kind)).await {
            Ok(object) => context.printer.confirm(&object, outcome)?,
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    ensure!(failures.is_empty(), failures.join("; "));
    Ok(())
}

async fn send(cluster: &Cluster, Subject { kind, name }: &Subject, patch: &Value) -> Result<Value> {
    match patch.get("status") {
        Some(status) if *kind == Rollout => {
            cluster.patch_status(name, status, None).await?.context("the Rollout kept changing; try again")
        }
        _ => cluster.patch(kind.name(), name, patch).await,
    }
}
