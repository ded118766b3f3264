//! Why a request has no reply.

use crate::http::{LARGE_REPLY_TIME, MAX_REPLY_BYTES};

/// No message holds a URL, a header's value, a body or a credential.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Query(#[from] rollweir_queries::Error),
    #[error("no complete reply within the timeout of {0:?}")]
    TimedOut(std::time::Duration),
    #[error("request failed: {0}")]
    Transport(String),
    #[error("the reply is larger than the limit of {} MiB", MAX_REPLY_BYTES >> 20)]
    TooLarge,
    #[error("a large reply did not arrive within the limit of {LARGE_REPLY_TIME:?} from its start")]
    TooSlow,
    #[error("could not get an OAuth2 token: {0}")]
    Token(Box<Error>),
    #[error("could not get AWS credentials from the environment, a profile, a web identity or the node: {0}")]
    Aws(String),
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let mut message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
        // A server that has only such a key ends the handshake without saying why.
        if ["HandshakeFailure", "UnsupportedSignatureAlgorithm"].iter().any(|sign| message.contains(sign)) {
            message.push_str(" (one cause is a certificate with a P-521 key, which is not supported)");
        }
        Self::Transport(message)
    }
}
