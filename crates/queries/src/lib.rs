//! What each metric provider is asked, and how its reply is read. Nothing here does I/O or reads a clock.
//!
//! A provider is one file in `providers` and one line in [`KINDS`]. Its settings, with arguments filled in, are a
//! [`Query`]. They may hold a Secret's value, so nothing that is made from them implements `Debug`.

mod authentication;
mod call;
mod error;
mod kind;
mod occasion;
mod providers;
mod reading;
mod reply;
#[cfg(test)]
mod tests;

use rollweir_expr::Meter;

pub use self::authentication::{AwsIdentity, BasicAuth, Credentials, OAuth2};
pub use self::call::{Call, Route, http_url};
pub use self::error::Error;
pub use self::kind::{Field, Kind, Limit, Metric};
pub use self::occasion::{Environment, Occasion, SecretName};
pub use self::providers::KINDS;
pub use self::reading::{Reading, Step};
pub use self::reply::Reply;

/// A field of a provider's settings, and what is wrong with it.
pub type Fault = (&'static str, String);

pub trait Query: Send + Sync {
    /// The query as a person would paste it into the provider's own console.
    fn text(&self) -> String;

    /// The mistakes that no reply can mend.
    fn faults(&self) -> Vec<Fault>;

    /// The Secret whose data belongs in the [`Occasion`].
    fn secret(&self, _environment: &Environment) -> Option<SecretName> {
        None
    }

    /// The first request of a measurement.
    fn call(&self, occasion: &Occasion) -> Result<Call, Error>;

    /// Takes time in proportion to the reply, and beyond that at most the steps of `meter`.
    fn read(&self, call: &Call, reply: &Reply, occasion: &Occasion, meter: Meter) -> Result<Step, Error>;

    /// Whether the provider says that it is asked too much.
    fn is_throttled(&self, reply: &Reply) -> bool {
        reply.status == http::StatusCode::TOO_MANY_REQUESTS
    }
}
