//! `get`: one object and all that it owns.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use rollweir_api::ResourceKind;
use rollweir_duration::parse_setting;

use crate::context::Context;
use crate::live::{self, Live};
use crate::output::Printer;
use crate::subject::{Subject, Subjects};
use crate::tree;
use rollweir_access::{Cluster, Query};
use rollweir_views::Objects;

/// On a terminal, ages and countdowns move even while the cluster does not.
const REFRESH: Duration = Duration::from_secs(1);
/// Pods change in bursts, which are drawn once.
const SHORTEST_FRAME: Duration = Duration::from_millis(100);

#[derive(Args)]
pub struct Get {
    #[command(flatten)]
    subjects: Subjects,
    /// Keep the tree up to date
    #[arg(long, short)]
    watch: bool,
    /// Stop watching after this long, such as 30s
    #[arg(long, alias = "timeout-seconds", value_name = "TIME", value_parser = parse_setting)]
    timeout: Option<Duration>,
}

impl Get {
    pub async fn run(self, context: &Context) -> Result<()> {
        let subject =
            self.subjects.one(&[ResourceKind::Rollout, ResourceKind::Experiment, ResourceKind::AnalysisRun])?;
        let (cluster, printer) = (context.connect().await?, &context.printer);
        if !self.watch {
            let objects = live::read(&cluster, &queries(&subject, printer)).await?;
            return printer.print(&frame(&subject, &objects, &cluster, printer)?);
        }
        let limit = self.timeout.filter(|limit| !limit.is_zero()).unwrap_or(Duration::MAX);
        tokio::time::timeout(limit, follow(&subject, &cluster, printer)).await.unwrap_or(Ok(()))
    }
}

pub async fn follow(subject: &Subject, cluster: &Cluster, printer: &Printer) -> Result<()> {
    let mut live = Live::start(cluster, queries(subject, printer)).await?;
    let mut screen = printer.screen();
    loop {
        screen.draw(frame(subject, &live.objects, cluster, printer)?)?;
        tokio::time::sleep(SHORTEST_FRAME).await;
        tokio::select! {
            changed = live.changed() => changed?,
            () = tokio::time::sleep(REFRESH), if screen.in_place => {}
        }
    }
}

fn queries(subject: &Subject, printer: &Printer) -> Vec<Query> {
    let descendants = if printer.wants_data() { Vec::new() } else { tree::descendant_queries(subject.kind) };
    [Query::named(subject.kind.name(), &subject.name)].into_iter().chain(descendants).collect()
}

fn frame(Subject { kind, name }: &Subject, objects: &Objects, cluster: &Cluster, printer: &Printer) -> Result<String> {
    let root = objects.named(kind.name(), name).ok_or_else(|| cluster.not_found(kind.name(), name))?;
    let text = tree::render(*kind, root, objects, Timestamp::now())?;
    printer.render(root, || text)
}
