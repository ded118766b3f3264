//! The API server's audit log, as the referee of what was sent.

mod bound;
mod log;

pub use bound::{Bound, Excess};
use jiff::Timestamp;
pub use log::AuditLog;

/// One API request, as the server saw it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub at: Timestamp,
    pub user: String,
    /// The user agent up to its first slash, which is the name of the binary.
    pub process: String,
    pub verb: String,
    /// Such as `pods` or `rollouts/status`; empty for discovery.
    pub resource: String,
    pub namespace: String,
    pub name: String,
    pub uri: String,
    /// Unknown until the reply is complete.
    pub code: Option<u16>,
}

impl Request {
    pub fn is_write(&self) -> bool {
        matches!(self.verb.as_str(), "create" | "update" | "patch" | "delete" | "deletecollection")
    }

    pub fn is_event(&self) -> bool {
        self.resource == "events"
    }

    /// Whether it belongs to the lease or to a watch, which go on at rest.
    pub fn is_upkeep(&self) -> bool {
        self.resource == "leases" || self.verb == "watch"
    }
}

impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let code = self.code.map_or("open".to_owned(), |code| code.to_string());
        write!(f, "{:.3} {} {} {} {code}", self.at, self.process, self.verb, self.uri)
    }
}
