//! How the kubectl plugin and the dashboard reach the API server and the leading controller.

mod admin;
mod cluster;
mod holder;

pub use self::admin::{AdminPort, lease_name, lease_namespace};
pub use self::cluster::{Cluster, Query, Refusal, USER_AGENT, parse_name, plain};
pub use self::holder::Holder;
