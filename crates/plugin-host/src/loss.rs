//! Why a plugin has no session. The wording reaches a Rollout's status, so it is the same on every try.

use std::path::PathBuf;
use std::process::ExitStatus;

use rollweir_budget::Refusal;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Loss {
    #[error("its program {0} was not found beside the controller or on PATH")]
    Missing(String),
    #[error("it cannot be started: {0}")]
    Spawn(String),
    #[error("it exited ({0})")]
    Exited(ExitStatus),
    #[error("it runs but does not listen on its socket")]
    NotListening,
    #[error("nothing listens on its socket {}", .0.display())]
    Unreachable(PathBuf),
    #[error("it does not answer")]
    Hung,
    #[error("it speaks protocol version {0}, and this controller speaks version {ours}", ours = rollweir_protocol::VERSION)]
    WrongVersion(u32),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("it broke the protocol: {0}")]
    Violation(&'static str),
    #[error("it serves one router, and its entry in the config lists several")]
    OneRouter,
    /// In its own words.
    #[error("{0}")]
    Trouble(String),
    #[error("it ended the session")]
    Ended,
    #[error("its session failed: {0}")]
    Failed(String),
    #[error("its grant is changing")]
    Regrant,
    #[error("its entry in the config has changed")]
    Replaced,
    #[error("it has been stopped")]
    Stopped,
}

impl From<std::io::Error> for Loss {
    fn from(error: std::io::Error) -> Self {
        Self::Spawn(error.to_string())
    }
}

impl From<tonic::Status> for Loss {
    fn from(status: tonic::Status) -> Self {
        // A status with a source was made on this side, from a broken connection.
        match (std::error::Error::source(&status), status.code()) {
            (Some(_), _) => Self::Ended,
            (None, tonic::Code::Unimplemented) => Self::Violation("it does not serve rollweir.plugin.v1"),
            (None, _) => Self::Failed(describe(&status)),
        }
    }
}

/// A plugin's own words, cut to a length that suits a status.
pub(crate) fn describe(status: &tonic::Status) -> String {
    let words = if status.message().is_empty() { status.code().description() } else { status.message() };
    shortened(words)
}

pub(crate) fn shortened(words: &str) -> String {
    words.chars().take(300).collect()
}
