//! A web dashboard for a fleet of Rollouts.
//!
//! ```text
//! watches (feeds) ─▶ fleet: a row for each Rollout ──────┐
//!                 └▶ pages: the Rollouts that are open ──┼─▶ frames, cut to each viewer's rights ─▶ routes
//! the controller's admin port ─▶ reports ────────────────┘
//! ```
//!
//! All viewers share one set of watches. What is shown, and what an action sends, is `rollweir-views`' affair.

mod actions;
mod app;
mod assets;
mod failure;
mod feeds;
mod flags;
mod fleet;
mod frames;
mod guard;
mod pages;
mod reports;
mod routes;
mod server;
mod viewers;

pub use self::flags::Flags;
pub use self::reports::Controller;
pub use self::server::Dashboard;
