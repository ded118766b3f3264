//! Cached reads and guarded writes, for a plugin that shifts traffic by editing objects in the cluster.
//!
//! The plugin implements [`RouteEditor`], a few pure functions over JSON, and runs as [`Routes`]. This module does
//! the rest:
//!
//! ```text
//! watch ──→ store ──→ review: (object, wanted state) → RouteEditor → patch ──→ reconciler ──→ API server
//!             ▲          │                                                         │
//!             │          └─→ claims: a notice when an answer would now differ      │
//!             └─────────────────────────── the server's reply ─────────────────────┘
//! ```

mod access;
mod answer;
mod claims;
mod compression;
mod config;
mod editor;
pub mod json;
mod kind;
mod limits;
mod listed;
mod lore;
mod marks;
mod names;
mod news;
mod object;
mod owned;
mod patch;
mod preview;
mod progress;
mod reads;
mod reconciler;
mod review;
mod rivals;
mod selector;
mod service;
mod state;
mod store;
pub mod testing;
#[cfg(test)]
mod tests;
mod watch;
mod writes;

pub use config::parse_config;
pub use editor::{Acknowledgement, Draft, Ownership, Pick, Problem, RouteEditor, Seen, Split, Target, Wanted};
pub use kind::{Key, Kind};
pub use marks::{MANAGED_BY_ANNOTATION, MARKS_ANNOTATION, Mark, RolloutName, marked_by, subset_stake};
pub use names::RuleNames;
pub use object::{Metadata, Object, Owner};
pub use selector::Selector;
pub use service::Routes;
