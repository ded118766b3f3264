//! What can go wrong in running or using a sandbox.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{request} got {status}: {message}")]
    Refused { request: String, status: u16, message: String },
    #[error("a request failed: {0:?}")]
    Http(#[from] reqwest::Error),
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: std::io::Error },
    #[error("unexpected JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("cannot make certificates: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("gave up waiting for {0}")]
    Timeout(String),
    #[error("{program} failed:\n{output}")]
    Failed { program: String, output: String },
    #[error(
        "{program} is not on PATH: install micromamba, mamba or conda, and the sandbox fetches it from conda-forge"
    )]
    NoInstaller { program: &'static str },
    #[error("{0} is not built: run `cargo build --workspace` first")]
    NotBuilt(String),
    #[error("{0} holds no CustomResourceDefinition")]
    NoCrds(String),
    #[error("the sandbox did not start")]
    NotStarted,
}

impl Error {
    /// The HTTP status, if a server refused the request.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }
}

/// Names the action behind an I/O error.
pub(crate) trait During<T> {
    fn during(self, action: impl Into<String>) -> Result<T>;
}

impl<T> During<T> for std::io::Result<T> {
    fn during(self, action: impl Into<String>) -> Result<T> {
        self.map_err(|cause| Error::Io { action: action.into(), cause })
    }
}
