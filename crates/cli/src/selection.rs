//! Many Rollouts at once, chosen by their labels, for the commands that steer them.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use clap::Args;
use rollweir_api::{Rollout, names};
use serde_json::Value;

use crate::context::Context;
use crate::live;
use crate::output::{Cell, Table};
use crate::subject::Subjects;
use rollweir_access::{Cluster, Query};
use rollweir_views::health::Health;

#[derive(Args)]
#[group(id = "many", multiple = true, conflicts_with = "words")]
pub struct Many {
    /// The Rollouts with these labels, such as team=shop
    #[arg(long, short = 'l', value_name = "LABELS")]
    selector: Option<String>,
    /// The Rollouts of this lockstep group
    #[arg(long, value_name = "NAME", value_parser = parse_group)]
    group: Option<String>,
    /// In every namespace
    #[arg(long, short = 'A')]
    pub all_namespaces: bool,
}

/// Either some names, or [`Many`].
#[derive(Args)]
pub struct Selection {
    /// NAME, TYPE NAME or TYPE/NAME; the type defaults to rollout
    #[arg(value_name = "NAME", required_unless_present = "many")]
    words: Vec<String>,
    #[command(flatten)]
    many: Many,
    /// With -l, --group or -A: only list the Rollouts
    #[arg(long, conflicts_with = "words")]
    dry_run: bool,
    /// With -l, --group or -A: do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
}

fn parse_group(name: &str) -> Result<String> {
    ensure!(rollweir_releases::is_word(name), "a group's name is a label's value");
    Ok(name.to_owned())
}

impl Many {
    /// Empty to select all.
    pub fn labels(&self) -> String {
        let group = self.group.as_ref().map(|name| format!("{}={name}", names::GROUP_LABEL));
        Vec::from_iter(self.selector.clone().filter(|it| !it.is_empty()).into_iter().chain(group)).join(",")
    }

    pub async fn connect(&self, context: &Context) -> Result<Cluster> {
        let cluster = context.connect().await?;
        Ok(if self.all_namespaces { cluster.within(None) } else { cluster })
    }
}

impl Selection {
    pub fn named(&self) -> Option<Subjects> {
        (!self.words.is_empty()).then(|| self.words.clone().into())
    }

    /// Lists the Rollouts that `verb` applies to, and acts on each. One that fails does not keep it from the others.
    pub async fn for_each(
        &self,
        verb: &str,
        applies: impl Fn(&Rollout) -> bool,
        act: impl AsyncFn(&Cluster, &Rollout) -> Result<(Value, &'static str)>,
        context: &Context,
    ) -> Result<()> {
        // An empty variable in a script must not turn one team's Rollouts into everyone's.
        ensure!(self.many.selector.as_ref().is_none_or(|it| !it.trim().is_empty()), "--selector is empty");
        let cluster = self.many.connect(context).await?;
        let objects = live::read(&cluster, &[Query::labelled("Rollout", &self.many.labels())]).await?;
        let (chosen, others): (Vec<Rollout>, Vec<_>) = live::decoded(&objects, "Rollout").partition(|it| applies(it));
        ensure!(!chosen.is_empty() || !others.is_empty(), "no Rollout is selected");
        eprint!("{}", listing(verb, &chosen, others.len()));
        if chosen.is_empty() || self.dry_run {
            return Ok(());
        }
        ensure!(self.yes || is_confirmed()?, "nothing was changed");
        let mut failures = Vec::new();
        for rollout in &chosen {
            let metadata = &rollout.metadata;
            match act(&cluster.within(Some(&metadata.namespace)), rollout).await {
                Ok((object, outcome)) => context.printer.confirm(&object, outcome)?,
                Err(error) => failures.push(format!("{}/{}: {error:#}", metadata.namespace, metadata.name)),
            }
        }
        ensure!(failures.is_empty(), failures.join("; "));
        Ok(())
    }
}

fn listing(verb: &str, chosen: &[Rollout], others: usize) -> String {
    let mut table = Table::default();
    for rollout in chosen {
        let place = format_args!("  {}/{}", rollout.metadata.namespace, rollout.metadata.name);
        table.push([Cell::new(place), Cell::new(Health::of(rollout))]);
    }
    format!("To {verb}: {} of {} selected Rollouts\n{table}", chosen.len(), chosen.len() + others)
}

fn is_confirmed() -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(true);
    }
    eprint!("Go on? [y/N] ");
    Ok(io::stdin().lines().next().transpose()?.is_some_and(|line| matches!(line.trim(), "y" | "Y" | "yes")))
}
