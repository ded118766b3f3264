//! Why a metric gives no request, or a reply no value.

use crate::Fault;
use crate::providers::PROMETHEUS_ADDRESS_VARIABLE;

/// No message holds a URL, a header's value or a credential of its own. One may quote the server, uncut.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("invalid {field}: {problem}")]
    Invalid { field: &'static str, problem: String },
    #[error("prometheus address is not configured: set address, or {PROMETHEUS_ADDRESS_VARIABLE} on the controller")]
    NoAddress,
    #[error("no AWS region is configured: set AWS_REGION on the controller")]
    NoRegion,
    #[error("the provider's Secret has no value for the key '{0}'")]
    SecretLacks(String),
    #[error("received non 2xx response code: {0}")]
    Status(u16),
    #[error("could not parse the reply: {0}")]
    Unparsable(String),
    #[error("{}", rollweir_expr::MetricValue::NO_DATA)]
    NoData,
    #[error("the reply holds NaN or an infinity, which is no measurement")]
    NotANumber,
    #[error("the reply is only the first of several pages: ask for fewer points")]
    Paged,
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

    pub(crate) fn refused(kind: impl ToString, message: impl ToString) -> Self {
        Self::Refused { kind: kind.to_string(), message: message.to_string() }
    }

    /// Whether more steps could have given a value.
    pub fn is_out_of_steps(&self) -> bool {
        matches!(self, Self::NoMatch(rollweir_expr::Error::TooMuchWork))
    }

    pub(crate) fn into_fault(self) -> Option<Fault> {
        if let Self::Invalid { field, problem } = self { Some((field, problem)) } else { None }
    }
}
