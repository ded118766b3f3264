//! Go's `net/rpc`, as a client, over the streams of one yamux connection.

mod client;
mod streams;

pub use self::client::Client;
pub use self::streams::Streams;
