//! Decides what to do next for one Rollout.
//!
//! A pass reads a `View` and fills a `Draft`, in this order:
//!
//! 1. `commands` and `gates` fold what has happened (a new template, an abort, a failed analysis) into the status.
//!    All of that can be derived again after a crash, so writes may act on it before it is stored.
//! 2. `canary` or `blue_green` moves traffic and sizes ReplicaSets for that status. It may then complete a step or
//!    promote, which only a later pass acts on, once the API server has accepted it.
//! 3. `status` reports, and decides whether the report is worth a request yet.

mod abort_order;
mod arithmetic;
mod blue_green;
mod canary;
mod commands;
mod draft;
mod gates;
mod holds;
mod memory;
mod pass;
mod preview;
mod retirement;
mod revisions;
mod routing;
mod snapshot;
mod stable;
mod status;
mod steps;
mod validity;
mod view;
mod writes;

pub use self::memory::Memory;
pub use self::pass::plan;
pub use self::preview::{StepPreview, preview};
pub use self::snapshot::{
    DRAIN_ANNOTATION, References, SETTLE_ANNOTATION, Settings, Snapshot, StoredTemplate, needs_pods, references,
};
pub use self::status::set_aside;
pub use self::steps::Rules;
pub use self::validity::validate_surroundings;
pub use self::writes::services::release_service;
