//! Sends the requests of measurements. What they ask, and what their replies mean, is in `rollweir-queries`.
//!
//! [`Providers::fetch`] is the only I/O, and dropping its future cancels it. [`Gates`] keep requests within what each
//! provider allows, and [`Flights`] let identical ones share a reply.

mod authentication;
mod aws;
mod clients;
mod error;
mod fetch;
mod flights;
mod gates;
mod http;
mod oauth2;
mod pause;
mod room;
#[cfg(test)]
mod tests;
mod trust;

use rollweir_queries::Environment;
pub use rollweir_queries::Route;

pub use self::clients::client_builder;
pub use self::error::Error;
pub use self::fetch::Fetched;
pub use self::flights::{Flight, Flights};
pub use self::gates::{Gate, Gates, Hindrance, Pass};
pub use self::http::{MAX_REPLY_BYTES, Received};
pub use self::room::Room;

/// Shared by all measurements, so that they reuse connections and credentials.
#[derive(Default)]
pub struct Providers {
    pub environment: Environment,
    clients: clients::Clients,
    tokens: oauth2::Tokens,
    signers: aws::Signers,
}

impl Providers {
    pub fn new(environment: Environment) -> Self {
        let proxies = rollweir_proxy::Proxies::from_variables(|name| environment.0.get(name).cloned());
        Self { environment, clients: clients::Clients::new(proxies), ..Self::default() }
    }

    pub fn from_env() -> Self {
        let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
        Self::new(std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect())
    }
}
