//! What a dry run found, as it is printed.

use std::fmt;

use rollweir_engine::plan::{Verb, Write};

use crate::key::Key;

#[derive(Clone, Debug)]
pub enum Finding {
    Write(Write),
    /// A plugin's account of a write that it would make.
    RouteChange(String),
    /// A feature that is in use, that we lack, and that stops no Rollout.
    Lacks(String),
    CannotServe {
        rollout: Key,
        reason: String,
    },
    /// Taking over would do something that the previous controller would not have done next.
    Disturbs {
        rollout: Key,
        reason: String,
    },
}

pub struct Report {
    pub rollouts: usize,
    pub findings: Vec<Finding>,
}

impl Finding {
    fn is_failure(&self) -> bool {
        matches!(self, Self::CannotServe { .. } | Self::Disturbs { .. })
    }
}

impl Report {
    pub fn passes(&self) -> bool {
        !self.findings.iter().any(Finding::is_failure)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(write) => {
                write!(f, "would {write} in {}", write.namespace)?;
                // A new object is long, and a Job's can hold a Secret.
                match &write.verb {
                    Verb::Patch(change) | Verb::PatchStatus(change) => write!(f, ": {change}"),
                    _ => Ok(()),
                }
            }
            Self::RouteChange(change) => write!(f, "would patch {change}"),
            Self::Lacks(feature) => write!(f, "lacks: {feature}"),
            Self::CannotServe { rollout, reason } => write!(f, "cannot serve Rollout {rollout}: {reason}"),
            Self::Disturbs { rollout, reason } => write!(f, "would disturb Rollout {rollout}: {reason}"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (failures, others): (Vec<_>, Vec<_>) = self.findings.iter().partition(|finding| finding.is_failure());
        others.iter().chain(&failures).try_for_each(|finding| writeln!(f, "{finding}"))?;
        let writes = others.iter().filter(|finding| !matches!(finding, Finding::Lacks(_))).count();
        let verdict = if failures.is_empty() { "Safe to take over." } else { "Not safe to take over." };
        write!(f, "Rollouts: {}, writes: {writes}, problems: {}. {verdict}", self.rollouts, failures.len())
    }
}
