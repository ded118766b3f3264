//! All that a dry run found, grouped by cause. Its JSON is what `-o json` prints.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rollweir_checks::{Cause, Harm};
use rollweir_engine::plan::{Verb, Write};
use serde::Serialize;
use serde_json::Value;

use super::finding::{Finding, RouteChange, Trouble};
use crate::flags::{ReportFlags, ReportFormat};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub(super) safe: bool,
    pub(super) rollouts: usize,
    pub(super) templates: usize,
    /// The worst first.
    pub(super) causes: Vec<Group>,
    pub(super) writes: Vec<PlannedWrite>,
    pub(super) route_changes: Vec<RouteChange>,
    pub(super) lacks: Vec<String>,
    #[serde(skip)]
    format: ReportFormat,
}

#[derive(Serialize)]
pub(super) struct Group {
    pub cause: &'static str,
    pub severity: Severity,
    pub summary: &'static str,
    pub findings: BTreeSet<Trouble>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Severity {
    /// It fails the run.
    Problem,
    Warning,
    Accepted,
}

#[derive(Serialize)]
pub(super) struct PlannedWrite {
    /// Such as `create ReplicaSet web-6d4b9c7f58`.
    pub action: String,
    pub namespace: String,
    /// A new object is left out: it is long, and a Job's can hold a Secret.
    pub patch: Option<Value>,
}

impl Report {
    pub(super) fn new(rollouts: usize, templates: usize, findings: Vec<Finding>, flags: &ReportFlags) -> Self {
        let mut report = Self { rollouts, templates, format: flags.output, ..Self::default() };
        let mut groups: BTreeMap<(Severity, &Cause), BTreeSet<Trouble>> = BTreeMap::new();
        for finding in findings {
            match finding {
                Finding::Write(write) => report.writes.push(write.into()),
                Finding::RouteChange(change) => report.route_changes.push(change),
                Finding::Lacks(feature) => report.lacks.push(feature),
                Finding::Trouble(cause, trouble) => {
                    groups.entry((Severity::of(cause, &flags.accept), cause)).or_default().insert(trouble);
                }
            }
        }
        let group = |((severity, cause), findings): ((_, &Cause), _)| Group {
            cause: cause.id,
            severity,
            summary: cause.summary,
            findings,
        };
        report.causes = groups.into_iter().map(group).collect();
        report.safe = report.count(Severity::Problem) == 0;
        report
    }

    pub fn passes(&self) -> bool {
        self.safe
    }

    pub(super) fn count(&self, severity: Severity) -> usize {
        self.causes.iter().filter(|group| group.severity == severity).map(|group| group.findings.len()).sum()
    }
}

impl Severity {
    fn of(cause: &Cause, accepted: &[String]) -> Self {
        match cause.harm {
            _ if accepted.iter().any(|id| id == cause.id) => Self::Accepted,
            Harm::Fault | Harm::Difference => Self::Problem,
            Harm::Oversight | Harm::Caution => Self::Warning,
        }
    }
}

impl From<Write> for PlannedWrite {
    fn from(write: Write) -> Self {
        let action = write.to_string();
        let patch = match write.verb {
            Verb::Patch(change) | Verb::PatchStatus(change) => Some(change),
            _ => None,
        };
        Self { action, namespace: write.namespace, patch }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self.format {
            ReportFormat::Text => self.describe(),
            ReportFormat::Json => serde_json::to_string_pretty(self).map_err(|_| fmt::Error)?,
        })
    }
}
