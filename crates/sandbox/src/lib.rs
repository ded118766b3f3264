//! A real local control plane for the demo, tests and benchmarks.
//!
//! The `rollweir-sandbox` binary runs etcd, the API server, the controller manager and Traefik on loopback, beside
//! stand-ins for the kubelet and kube-proxy. [`Sandbox`] starts that binary or attaches to a running one.

pub mod audit;
pub mod boot;
mod client;
mod error;
mod handle;
mod identity;
mod manifest;
mod net;
mod process;
mod stand_ins;
mod wait;

pub use client::{Change, Cluster, items, name_of};
pub use error::{Error, Result};
pub use handle::{ATTACH_VARIABLE, Options, Sandbox};
pub use identity::Identity;
pub use net::{free_port, http_client};
pub use process::{Process, children_of, sibling_binary};
pub use stand_ins::{Answered, START_DELAY_ANNOTATION, STOP_DELAY_ANNOTATION};
pub use wait::{PATIENCE, poll};

/// The name of the Gateway that Traefik serves, and of its namespace. It accepts routes from every namespace.
pub const GATEWAY: &str = "sandbox";

/// The user of the control plane's programs, the stand-ins and a test's own requests.
pub const ADMIN: &str = "sandbox-admin";
