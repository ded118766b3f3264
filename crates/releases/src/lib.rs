//! The fleet's release gates: limits, brakes, windows, freezes and lockstep groups.
//!
//! A [`Gatekeeper`] is shown each Rollout as it is stored, and told what each pass is ready for. From that it gives
//! every update a `Clearance`, which the engine keeps to. Nothing here does I/O or reads a clock.

mod brakes;
mod closures;
mod groups;
mod keeper;
mod line;
mod member;
pub mod orders;
pub mod report;
mod rules;
mod selector;
#[cfg(test)]
mod tests;
mod window;

pub use self::keeper::Gatekeeper;
pub use self::member::Id;
pub use self::rules::{Mistake, Rules};
pub use self::selector::{Selector, is_word};
