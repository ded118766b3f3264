//! Notifications in the format of Argo Rollouts.
//!
//! ```text
//! Config + annotations → audiences → verdicts → Ledger (what is due) → Letter → Courier → a service
//! ```
//!
//! Only the [`Courier`] and the services do I/O, and nothing here knows the API server.

mod attempt;
mod audience;
mod config;
mod courier;
mod fields;
mod ledger;
mod letter;
mod outbox;
mod reasons;
mod review;
mod scene;
mod selector;
mod services;
mod subscriptions;
#[cfg(test)]
mod tests;
mod trigger;

pub use self::attempt::{Clients, Failure, NoThreads, Threads};
pub use self::audience::{Audience, audiences};
pub use self::config::{CONFIG_MAP_NAME, Config, Owner, Problem, SECRET_NAME};
pub use self::courier::{Courier, Ending, Parcel, Sender};
pub use self::ledger::{Ledger, Record, Ticket};
pub use self::letter::Letter;
pub use self::outbox::{Outcome, outbox, with_outbox};
pub use self::reasons::{STUCK_TRIGGER, is_outcome, trigger_of};
pub use self::review::{Prospect, review};
pub use self::scene::{Occurrence, Scene, stuck_since};
pub use self::subscriptions::{Destination, Subscription, has_subscriptions};
pub use self::trigger::{Condition, Verdict};
