//! The ways in which a config file can be wrong.

use std::path::PathBuf;
use std::{fmt, io};

use rollweir_budget::ConfigError as KeyError;

/// Why settings were refused, and the file that they came from.
#[derive(Debug, thiserror::Error)]
pub struct ConfigError {
    pub(super) file: Option<PathBuf>,
    pub(super) fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is larger than 1 MiB; is it the right file?")]
    TooLarge,
    #[error("has become empty; write {{}} in it if the defaults are meant")]
    Emptied,
    #[error("is not UTF-8 text; save it as UTF-8")]
    NotText,
    #[error("is not valid YAML: {0}")]
    Syntax(String),
    #[error("holds {0} YAML documents; merge them into one")]
    ManyDocuments(usize),
    #[error(transparent)]
    Key(#[from] KeyError),
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{}: {}", file.display(), self.fault),
            None => self.fault.fmt(f),
        }
    }
}
