//! Shell completion: a script for `kubectl-rollweir`, and the protocol by which kubectl completes `kubectl rollweir`.

use std::time::Duration;

use anyhow::Result;
use clap::{Args, Command, FromArgMatches};
use clap_complete::Shell;
use rollweir_api::ResourceKind;
use rollweir_budget::ConnectionFlags;

use crate::output::Printer;
use crate::subject::parse_kind;
use rollweir_access::{Cluster, Query};

/// The hidden command by which kubectl asks.
pub const REQUEST: &str = "__complete";
/// The last line of an answer tells kubectl whether to fall back on file names.
const OFFER_FILES: &str = ":0\n";
const OFFER_NO_FILES: &str = ":4\n";
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Args)]
pub struct Script {
    shell: Shell,
}

impl Script {
    pub fn print(self, mut root: Command, printer: &Printer) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root, env!("CARGO_PKG_NAME"), &mut script);
        printer.print(&String::from_utf8(script)?)
    }
}

#[derive(Args)]
pub struct Candidates {
    /// The words typed so far; the last is the one to complete.
    words: Vec<String>,
}

impl Candidates {
    pub async fn print(mut self, unbuilt: Command, printer: &Printer) -> Result<()> {
        let partial = self.words.pop().unwrap_or_default();
        let mut root = unbuilt.clone();
        root.build();
        let command = self.words.iter().fold(&root, |command, word| command.find_subcommand(word).unwrap_or(command));
        let candidates = match self.flag_awaiting_value(command) {
            Some(flag) if flag.get_possible_values().is_empty() => return printer.print(OFFER_FILES),
            Some(flag) => flag.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect(),
            None if partial.starts_with('-') => flags(command),
            None if command.has_subcommands() => subcommands(command),
            None if command.get_positionals().any(|argument| argument.get_id() == "words") => {
                tokio::time::timeout(PATIENCE, self.object_names(unbuilt))
                    .await
                    .ok()
                    .and_then(Result::ok)
                    .unwrap_or_default()
            }
            None => Vec::new(),
        };
        let matching = candidates.into_iter().filter(|candidate| candidate.starts_with(&partial));
        printer.print(&(matching.map(|candidate| candidate + "\n").collect::<String>() + OFFER_NO_FILES))
    }

    fn flag_awaiting_value<'a>(&self, command: &'a Command) -> Option<&'a clap::Arg> {
        let last = self.words.last()?;
        command.get_opts().filter(|flag| !flag.is_require_equals_set()).find(|flag| {
            flag.get_long().is_some_and(|long| *last == format!("--{long}"))
                || flag.get_short().is_some_and(|short| *last == format!("-{short}"))
        })
    }

    /// Asks the cluster that the words so far point at.
    async fn object_names(&self, root: Command) -> Result<Vec<String>> {
        let typed = root.ignore_errors(true).no_binary_name(true).try_get_matches_from(&self.words)?;
        let cluster = Cluster::connect(&ConnectionFlags::from_arg_matches(&typed)?).await?;
        let kind = self.words.iter().find_map(|word| parse_kind(word).ok()).unwrap_or(ResourceKind::Rollout);
        let objects = cluster.list(&Query::all(kind.name())).await?;
        Ok(objects.iter().filter_map(|object| object["metadata"]["name"].as_str()).map(str::to_owned).collect())
    }
}

fn subcommands(command: &Command) -> Vec<String> {
    let shown = command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
    shown.map(|it| format!("{}\t{}", it.get_name(), it.get_about().unwrap_or_default())).collect()
}

fn flags(command: &Command) -> Vec<String> {
    let shown = command.get_arguments().filter(|flag| !flag.is_hide_set());
    shown.filter_map(|it| Some(format!("--{}\t{}", it.get_long()?, it.get_help().unwrap_or_default()))).collect()
}
