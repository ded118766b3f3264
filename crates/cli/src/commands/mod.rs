//! One module for each command, or for a few that do the same kind of thing.

pub mod complete;
pub mod create;
pub mod dashboard;
pub mod explain;
pub mod freeze;
pub mod gates;
pub mod get;
pub mod history;
pub mod lint;
pub mod list;
pub mod measure;
pub mod notifications;
pub mod plan;
pub mod promote;
pub mod status;
pub mod steer;
pub mod template;
pub mod top;
pub mod undo;
pub mod version;
