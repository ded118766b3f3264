//! Why an expression has no value.

use crate::limits::{MAX_NESTING, MAX_RESULT_BYTES, MAX_SOURCE_BYTES, MAX_STEPS, MAX_VALUE_DEPTH};

/// A message may quote parts of the expression or of the result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{message} at character {position}")]
    Syntax { message: String, position: usize },
    /// A name is unknown, or an operand or argument has the wrong type.
    #[error("{0}")]
    Type(String),
    /// The types fit but a value does not, such as an index past the end of a list.
    #[error("{0}")]
    Value(String),
    #[error("the expression is longer than the limit of {MAX_SOURCE_BYTES} bytes")]
    TooLong,
    #[error("the expression is nested deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    #[error("the expression builds a value nested deeper than the limit of {MAX_VALUE_DEPTH} levels")]
    ValueTooDeep,
    #[error("the expression needs more than the limit of {MAX_STEPS} steps")]
    TooMuchWork,
    #[error("the result takes more than the limit of {} MiB in memory: select less with jsonPath", MAX_RESULT_BYTES >> 20)]
    ResultTooLarge,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
