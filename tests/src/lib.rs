//! The harness of the end-to-end tests, the demo and the benchmarks. It panics where a test should fail.
//!
//! ```text
//! let world = World::new("abort").await;
//! let controller = world.controller().budget(20.0, 40).start().await;
//! world.deploy(&App::gateway("app").steps(json!([{"setWeight": 20}, {"pause": {}}]))).await;
//! world.set_image("app", "app:v2").await;
//! world.until_paused_at("app", 1).await;
//! world.gateway("app").until_share("v2", 0.2).await;
//! ```

mod app;
mod browser;
mod commands;
mod controller;
mod dashboard;
mod dump;
mod endpoint;
mod gateway;
mod inbox;
mod ingress;
mod inspect;
mod odd;
mod reference;
mod relay;
mod steady;
pub mod svg;
mod waits;
mod world;

pub use app::{App, SERVICE_PORT};
pub use browser::{Browser, keys};
pub use controller::{Controller, Launcher};
pub use dashboard::Dashboard;
pub use endpoint::{Endpoint, Hit};
pub use gateway::{Answer, Gateway, Tally};
pub use inbox::{Inbox, NOTIFICATION_CONFIG, stock_notifications};
pub use ingress::{IngressController, IngressRouter};
pub use inspect::{HASH_LABEL, canary_weight, condition, from_yaml, is_observed, is_promoted};
pub use nix::sys::signal::Signal;
pub use odd::{OddObjects, odd_apps};
pub use reference::reference_data;
pub use relay::Relay;
pub use rollweir_sandbox::audit::{AuditLog, Bound, Request};
pub use rollweir_sandbox::{Change, Cluster, Identity, Process, Sandbox, free_port, items, name_of};
pub use serde_json::{Value, json};
pub use steady::SteadyTraffic;
pub use waits::eventually;
pub use world::{World, binary};

/// Like `unwrap`, but shows the error's message rather than its structure.
pub trait OrFail<T> {
    fn or_fail(self) -> T;
}

impl<T, E: std::fmt::Display> OrFail<T> for Result<T, E> {
    #[track_caller]
    fn or_fail(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{error}"),
        }
    }
}
