//! Decides what to do next for one Rollout, in seven stages. Each imports only from those before it.
//!
//! | Stage | Gives | May not touch |
//! |---|---|---|
//! | `observe` | The `Observation` that all others read | The new status, actions |
//! | `classify` | The `UpdateState`, and the decisions that can be derived again after a crash | Routes, sizes, actions |
//! | `locate` | Where the traffic is, as far as we can be sure | Decisions, actions |
//! | `target` | The weight, pods and rules wanted at rest | Where the traffic is, actions |
//! | `moves` | The safe next actions | Decisions, the status |
//! | `conclude` | The decisions that must be stored before anything acts on them | Actions |
//! | `report` | The status, and the write of it | Decisions, any other action |
//!
//! Of the stages, only `observe` and `locate` change the `Memory`. Each may add to the `Waits`, which only `report`
//! reads.

mod arithmetic;
mod cause;
mod classify;
mod conclude;
mod decisions;
mod locate;
mod memory;
mod moves;
mod observe;
mod pass;
mod preview;
mod report;
mod settings;
mod snapshot;
mod steps;
mod target;
mod waits;

pub use self::classify::{AbortReach, Halt, Position, Skip, UpdateState};
pub use self::decisions::Transition;
pub use self::memory::Memory;
pub use self::moves::release_service;
pub use self::observe::{Hold, Objector, validate_surroundings};
pub use self::pass::{RolloutPlan, plan, plan_up_to_a_write};
pub use self::preview::{StepPreview, preview};
pub use self::report::set_aside;
pub use self::settings::{DRAIN_ANNOTATION, SETTLE_ANNOTATION, Settings};
pub use self::snapshot::{References, Snapshot, StoredTemplate, needs_pods, references};
pub use self::steps::RouteRules;
