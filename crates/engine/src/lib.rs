//! Every decision about rollouts, analysis and experiments, as pure functions.

pub mod analysis;
pub mod experiment;
pub mod plan;
pub mod plugins;
pub mod rollout;
pub mod traffic;

mod failures;
mod time;
mod write;
