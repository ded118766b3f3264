//! The flags of `--dry-run`'s report.

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use rollweir_checks::Cause;

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "With --dry-run")]
pub struct ReportFlags {
    /// How to print the report
    #[arg(long, short, value_name = "FORMAT", default_value = "text", requires = "dry_run")]
    pub output: ReportFormat,
    /// Causes that you have looked into, and that are not to fail the run
    #[arg(long, value_name = "CAUSE", value_delimiter = ',', requires = "dry_run", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Cause::ALL.iter().map(|cause| cause.id)))]
    pub accept: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
}
