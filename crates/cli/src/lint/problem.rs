//! What a check finds, before it is given a file and a line.

use rollweir_api::SpecError;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    /// It may be a mistake, but only a cluster can tell.
    Warning,
}

pub(super) type Problem = (Severity, SpecError);
