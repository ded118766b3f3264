//! The command line, and which code serves each command.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    complete, create, dashboard, explain, freeze, gates, get, history, lint, list, measure, notifications, plan,
    promote, status, steer, template, top, undo, version,
};
use crate::context::Context;
use crate::selection::Selection;
use crate::subject::Subjects;

/// Shows and steers Rollouts, and checks their manifests offline
#[derive(Parser)]
#[command(name = "kubectl-rollweir", bin_name = "kubectl rollweir", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

#[derive(Subcommand)]
enum Command {
    /// Show a Rollout, an Experiment or an AnalysisRun as a tree
    Get(get::Get),
    /// List Rollouts, Experiments or AnalysisRuns
    #[command(alias = "ls")]
    List(list::List),
    /// Wait until a Rollout is Healthy (exit code 0), Degraded or undone (1), or the time is up (3)
    Status(status::Status),
    /// Say what a Rollout is waiting for, since when, and which pod or metric is at fault
    Explain(explain::Explain),
    /// Show each process's API budget: its grant, its use and its waiting
    Top(top::Top),
    /// Serve a web dashboard of the whole fleet
    Dashboard(dashboard::Dashboard),
    /// End a pause, skip the current step or, with --full, skip all that is left
    Promote(promote::Promote),
    /// Stop an update and return to the stable revision
    Abort(Selection),
    /// Start an aborted update, or an Experiment, again
    Retry(Selection),
    /// Hold an update where it is, until `promote`
    Pause(Subjects),
    /// Show the limits, windows and freezes on releases, and the updates that wait at them
    Gates(gates::Gates),
    /// Let no update start or gain traffic, in the whole fleet or a part of it
    Freeze(freeze::Freeze),
    /// End a freeze
    Thaw(freeze::Thaw),
    /// Let updates start again under a limit that has halted after too many aborts
    Resume(freeze::Resume),
    /// Replace a Rollout's pods with new ones of the same revision
    Restart(steer::Restart),
    /// Go back to an earlier revision
    Undo(undo::Undo),
    /// List the revisions of a Rollout
    History(history::History),
    /// Change a Rollout's pod template
    #[command(subcommand)]
    Set(template::Set),
    /// End an AnalysisRun or an Experiment now
    Terminate(Subjects),
    /// Create an AnalysisRun
    #[command(subcommand)]
    Create(create::Create),
    /// Take each metric of an analysis template once, from this machine
    Measure(measure::Measure),
    /// Show, try and check the notification config
    Notifications(notifications::Notifications),
    /// Check manifests, without a cluster
    Lint(lint::Lint),
    /// Print the pods and the weight at each step of a manifest's Rollouts, without a cluster
    Plan(plan::Plan),
    /// Print the version of this program
    Version(version::Version),
    /// Print a completion script for `kubectl-rollweir`
    Completion(complete::Script),
    #[command(name = complete::REQUEST, hide = true)]
    Complete(complete::Candidates),
}

impl Cli {
    pub fn from_environment() -> Self {
        let mut words: Vec<_> = std::env::args_os().collect();
        // What follows is a half-typed command line, whose flags are not ours to act on.
        if words.get(1).is_some_and(|word| word == complete::REQUEST) {
            words.insert(2, "--".into());
        }
        Self::parse_from(words)
    }

    pub async fn run(self) -> Result<ExitCode> {
        let context = &self.context;
        let done = match self.command {
            Command::Status(status) => return status.run(context).await,
            Command::Lint(lint) => return lint.run(&context.printer),
            Command::Notifications(notifications) => return notifications.run(context).await,
            Command::Measure(measure) => return measure.run(context).await,
            Command::Get(get) => get.run(context).await,
            Command::List(list) => list.run(context).await,
            Command::Explain(explain) => explain.run(context).await,
            Command::Top(top) => top.run(context).await,
            Command::Dashboard(dashboard) => dashboard.run(context).await,
            Command::Promote(promote) => promote.run(context).await,
            Command::Abort(selection) => steer::abort(&selection, context).await,
            Command::Retry(selection) => steer::retry(&selection, context).await,
            Command::Pause(subjects) => steer::pause(&subjects, context).await,
            Command::Gates(gates) => gates.run(context).await,
            Command::Freeze(freeze) => freeze.run(context).await,
            Command::Thaw(thaw) => thaw.run(context).await,
            Command::Resume(resume) => resume.run(context).await,
            Command::Restart(restart) => restart.run(context).await,
            Command::Terminate(subjects) => steer::terminate(&subjects, context).await,
            Command::Undo(undo) => undo.run(context).await,
            Command::History(history) => history.run(context).await,
            Command::Version(version) => version.print(&context.printer),
            Command::Set(set) => set.run(context).await,
            Command::Create(create) => create.run(context).await,
            Command::Plan(plan) => plan.run(&context.printer),
            Command::Completion(script) => script.print(Self::command(), &context.printer),
            Command::Complete(candidates) => candidates.print(Self::command(), &context.printer).await,
        };
        done.map(|()| ExitCode::SUCCESS)
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_flags_clash() {
        super::Cli::command().debug_assert();
    }
}
