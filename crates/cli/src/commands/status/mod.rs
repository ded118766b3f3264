//! `status`: waits for the verdict on some Rollouts, for pipelines.

mod release;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clap::{ArgAction, Args};
use rollweir_api::{ResourceKind, Rollout, Workload};
use rollweir_duration::parse_setting;

use self::release::{Goal, Release, Standing, Until, Verdict};
use crate::context::Context;
use crate::live::Live;
use crate::output::{Cell, Printer, printable};
use crate::selection::Many;
use crate::subject::{Subjects, parse_name};
use rollweir_access::{Cluster, Query};
use rollweir_views::decode;

/// 1 is a failed release or an error, and 2 a wrong command line.
const TIMED_OUT: u8 = 3;

#[derive(Args)]
pub struct Status {
    /// NAME, TYPE NAME or TYPE/NAME; with several, all must get there
    #[arg(value_name = "NAME", required_unless_present = "many")]
    words: Vec<String>,
    #[command(flatten)]
    many: Many,
    /// Wait for this revision, and fail if a later one replaces it
    #[arg(long, value_name = "NUMBER", conflicts_with = "many", value_parser = clap::value_parser!(i64).range(1..))]
    revision: Option<i64>,
    /// What to wait for
    #[arg(long, value_name = "PHASE", default_value = "healthy", ignore_case = true)]
    until: Until,
    /// With --watch=false, print the status and wait for nothing
    #[arg(long, short, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value_t = true, default_missing_value = "true")]
    watch: bool,
    /// Give up after this long, such as 90s or 10m; 0 waits for ever
    #[arg(long, short, value_name = "TIME", default_value = "0", value_parser = parse_setting)]
    timeout: Duration,
}

/// One Rollout that is waited for.
#[derive(Default)]
struct Awaited {
    release: Release,
    /// Its workload, and the revision at which that was read.
    workload: Option<(Option<i64>, Option<Workload>)>,
    shown: String,
    verdict: Verdict,
}

/// By namespace and name.
type All = BTreeMap<(String, String), Awaited>;

impl Status {
    pub async fn run(self, context: &Context) -> Result<ExitCode> {
        let subjects = Subjects::from(self.words.clone()).all(&[ResourceKind::Rollout])?;
        let names: Vec<String> = subjects.into_iter().map(|subject| subject.name).collect();
        ensure!(self.revision.is_none() || names.len() == 1, "--revision takes one Rollout");
        let limit = if self.timeout.is_zero() { Duration::MAX } else { self.timeout };
        let mut all = All::new();
        if let Ok(ended) = tokio::time::timeout(limit, self.follow(&names, &mut all, context)).await {
            return ended;
        }
        let late = all.iter().filter(|(_, it)| it.verdict != Verdict::Reached).map(|((_, name), _)| name);
        let late: Vec<&String> = if all.is_empty() { names.iter().collect() } else { late.collect() };
        let late = late.iter().map(|name| format!(" {name:?}")).collect::<Vec<_>>().join(",");
        eprintln!("error: timed out after {:?} waiting for Rollout{late} to be {:?}", self.timeout, self.until);
        Ok(TIMED_OUT.into())
    }

    async fn follow(&self, names: &[String], all: &mut All, context: &Context) -> Result<ExitCode> {
        let (cluster, labels) = (self.many.connect(context).await?, self.many.labels());
        let query = match names {
            [] => Query::labelled("Rollout", &labels),
            [only] => Query::named("Rollout", only),
            _ => Query::all("Rollout"),
        };
        let mut live = Live::start(&cluster, vec![query]).await?;
        all.extend(names.iter().map(|name| ((cluster.namespace().to_owned(), name.clone()), Awaited::default())));
        loop {
            for place in live.objects.places("Rollout").filter(|_| names.is_empty()) {
                all.entry(place).or_default();
            }
            ensure!(!all.is_empty(), "no Rollout has the labels {labels}");
            for ((namespace, name), awaited) in all.iter_mut() {
                let cluster = cluster.within(Some(namespace));
                let object = live.objects.at("Rollout", namespace, name);
                let rollout = decode(object.with_context(|| cluster.not_found("Rollout", name))?)?;
                let standing = awaited.assess(&rollout, self.goal(), &cluster).await;
                awaited.show(&standing, &self.label(namespace, name, names), &context.printer)?;
            }
            match all.values().map(|awaited| awaited.verdict).max() {
                Some(Verdict::Failed) => return Ok(ExitCode::FAILURE),
                Some(Verdict::NotBegun) if !self.watch => return Ok(ExitCode::FAILURE),
                Some(Verdict::Open | Verdict::NotBegun) if self.watch => live.changed().await?,
                _ => return Ok(ExitCode::SUCCESS),
            }
        }
    }

    fn goal(&self) -> Goal {
        Goal { revision: self.revision, until: self.until }
    }

    /// What tells one Rollout's lines from another's.
    fn label(&self, namespace: &str, name: &str, names: &[String]) -> String {
        match names {
            [_] => String::new(),
            _ if self.many.all_namespaces => printable(&format!("{namespace}/{name}: ")),
            _ => printable(&format!("{name}: ")),
        }
    }
}

impl Awaited {
    async fn assess(&mut self, rollout: &Rollout, goal: Goal, cluster: &Cluster) -> Standing {
        let revision = rollout.metadata.revision();
        if self.workload.as_ref().is_none_or(|(read_at, _)| *read_at != revision) {
            self.workload = Some((revision, workload_of(cluster, rollout).await));
        }
        let workload = self.workload.as_ref().and_then(|(_, workload)| workload.as_ref());
        let standing = self.release.assess(rollout, workload, goal);
        self.verdict = standing.verdict;
        standing
    }

    fn show(&mut self, standing: &Standing, label: &str, printer: &Printer) -> Result<()> {
        let text = printer.render(standing, || format!("{label}{}\n", Cell::state(standing)))?;
        if text != self.shown {
            printer.print(&text)?;
            self.shown = text;
        }
        Ok(())
    }
}

async fn workload_of(cluster: &Cluster, rollout: &Rollout) -> Option<Workload> {
    let reference = rollout.spec.workload_ref.as_ref()?;
    cluster.get(reference.workload_kind()?.name(), &parse_name(&reference.name).ok()?).await.ok()
}
