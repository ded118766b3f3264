//! Kubernetes' own kinds, trimmed to what a decision reads. Each decodes from the API server's JSON.

mod pod;
mod replica_set;
mod service;
mod workload;

pub use self::pod::*;
pub use self::replica_set::*;
pub use self::service::*;
pub use self::workload::*;
