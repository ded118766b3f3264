//! Experiments: one ReplicaSet for each template, analyses once all are available, and a clean end.

mod analyses;
mod memory;
mod objects;
mod pass;
mod step;
mod templates;
#[cfg(test)]
mod tests;
mod validate;
mod verdict;

pub use self::memory::ExperimentMemory;
pub use self::pass::{ExperimentSnapshot, plan_experiment};
pub use self::step::destinations;
pub use self::validate::{validate_experiment, validate_experiment_steps};
