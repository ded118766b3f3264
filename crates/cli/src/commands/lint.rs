//! `lint`: what the API server or the controller would say about some manifests.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::lint::{Finding, Linter, Options, Severity};
use crate::manifest::{Files, Input};
use crate::output::Printer;

#[derive(Args)]
pub struct Lint {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Report {
    /// How many objects were of our kinds.
    checked: usize,
    errors: usize,
    findings: Vec<Finding>,
}

impl Lint {
    pub fn run(self, printer: &Printer) -> Result<ExitCode> {
        let Input { documents, failures, skipped } = self.files.read();
        let linter = Linter::with(&documents, self.options);
        let mut findings: Vec<Finding> = failures.into_iter().map(Finding::from).collect();
        findings.extend(skipped.into_iter().map(if self.options.strict { Finding::from } else { Finding::warning }));
        findings.extend(documents.iter().flat_map(|document| linter.check(document)));
        let report = Report {
            checked: documents.iter().filter(|document| document.resource_kind().is_some()).count(),
            errors: findings.iter().filter(|finding| finding.severity == Severity::Error).count(),
            findings,
        };
        // The verdict must stand even if nobody reads the report to its end.
        let printed = printer.show(&report, || report.describe());
        if report.errors > 0 || (self.options.strict && report.checked == 0) {
            Ok(ExitCode::FAILURE)
        } else {
            printed.map(|()| ExitCode::SUCCESS)
        }
    }
}

impl Report {
    fn describe(&self) -> String {
        let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let findings: String = self.findings.iter().map(|finding| format!("{finding}\n")).collect();
        let verdict = match self.findings.len() {
            0 if self.checked == 0 => "there is no Rollout, Experiment or analysis here".to_owned(),
            0 => "ok".to_owned(),
            all => format!("{}, {}", counted(self.errors, "error"), counted(all - self.errors, "warning")),
        };
        format!("{findings}{} checked: {verdict}\n", counted(self.checked, "object"))
    }
}
