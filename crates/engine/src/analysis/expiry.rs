//! When a finished run is deleted.

use jiff::{SignedDuration, Timestamp};
use rollweir_api::analysis::CachedRun;

use crate::plan::{Kind, Write};
use crate::time::later;
use crate::write::delete;

/// `default_ttl` is for runs with neither an owner nor a `ttlStrategy`.
pub fn expires_at(run: &CachedRun, default_ttl: Option<SignedDuration>) -> Option<Timestamp> {
    let takes_default = !run.has_ttl_strategy && run.metadata.owner_references.is_empty();
    let own = run.ttl_seconds.map(|seconds| SignedDuration::from_secs(seconds.into()));
    let ttl = own.or(default_ttl.filter(|_| takes_default)).filter(|_| !run.metadata.is_deleting())?;
    // The stored time was rounded down.
    Some(later(run.completed_at?, ttl.saturating_add(SignedDuration::from_secs(1))))
}

pub fn expire(run: &CachedRun) -> Write {
    delete(Kind::AnalysisRun, &run.metadata)
}
