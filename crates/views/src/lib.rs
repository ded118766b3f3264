//! What the kubectl plugin and the dashboard show of Rollouts, and the patches that steer them. No I/O and no clock.

pub mod actions;
pub mod budget;
pub mod detail;
pub mod explain;
pub mod health;
pub mod history;
mod objects;
pub mod patches;
pub mod summary;
pub mod trouble;
pub mod weight;

pub use self::objects::{Family, Objects, decode};
