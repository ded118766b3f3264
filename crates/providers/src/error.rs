//! Why a measurement has no value.

use crate::PROMETHEUS_ADDRESS_VARIABLE;
use crate::http::{LARGE_REPLY_TIME, MAX_REPLY_BYTES};

/// No message holds a URL, a header's value, a body or a credential. One may quote the server, uncut.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("invalid {field}: {problem}")]
    Invalid { field: &'static str, problem: String },
    #[error("prometheus address is not configured: set address, or {PROMETHEUS_ADDRESS_VARIABLE} on the controller")]
    NoAddress,
    #[error("authentication.sigv4 is not supported: send the request through a signing proxy instead")]
    Sigv4,
    #[error("no complete reply within the timeout of {0}s")]
    TimedOut(u64),
    #[error("request failed: {0}")]
    Transport(String),
    #[error("received non 2xx response code: {0}")]
    Status(u16),
    #[error("the reply is larger than the limit of {} MiB", MAX_REPLY_BYTES >> 20)]
    TooLarge,
    #[error("a large reply did not arrive within the limit of {LARGE_REPLY_TIME:?} from its start")]
    TooSlow,
    #[error("could not parse the reply: {0}")]
    Unparsable(String),
    #[error("could not get an OAuth2 token: {0}")]
    Token(Box<Error>),
    /// The server's own account of a failure.
    #[error("{kind}: {message}")]
    Refused { kind: String, message: String },
    #[error("Prometheus metric type not supported: {0}")]
    UnsupportedResult(String),
    #[error("could not find JSONPath in body: {0}")]
    NoMatch(rollweir_expr::Error),
}

impl Error {
    pub(crate) fn invalid(field: &'static str, problem: impl ToString) -> Self {
        Self::Invalid { field, problem: problem.to_string() }
    }

    /// Whether more steps could have given a value.
    pub fn is_out_of_steps(&self) -> bool {
        matches!(self, Self::NoMatch(rollweir_expr::Error::TooMuchWork))
    }

    /// Leaves out the parser's own message, which can quote part of a secret that the server echoed.
    pub(crate) fn not_json_of(expected: &str, error: &serde_json::Error) -> Self {
        Self::Unparsable(format!("it is not {expected} (line {}, column {})", error.line(), error.column()))
    }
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
