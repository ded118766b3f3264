//! The phase shared by measurements, metrics, AnalysisRuns and Experiments.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Ordered from best to worst, so the worst of several is their `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum AnalysisPhase {
    Successful,
    Running,
    /// Argo stores the empty string before its first pass.
    #[default]
    #[serde(alias = "")]
    Pending,
    Inconclusive,
    Error,
    Failed,
}

impl AnalysisPhase {
    pub const ALL: [Self; 6] =
        [Self::Successful, Self::Running, Self::Pending, Self::Inconclusive, Self::Error, Self::Failed];

    pub fn is_final(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }

    /// Final, and not a success.
    pub fn is_bad(self) -> bool {
        self >= Self::Inconclusive
    }

    /// Bad, and not merely inconclusive.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Error)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Successful => "Successful",
            Self::Running => "Running",
            Self::Pending => "Pending",
            Self::Inconclusive => "Inconclusive",
            Self::Error => "Error",
            Self::Failed => "Failed",
        }
    }
}

impl fmt::Display for AnalysisPhase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
