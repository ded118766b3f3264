//! Argo's Go types in gob, which matches fields by their Go names.

mod encode;
mod layout;

use anyhow::{Error, Result};
use gobwire::Gob;

pub use self::encode::Arguments;

#[derive(Debug, Default, Gob)]
pub struct RpcError {
    pub error_string: String,
}

impl RpcError {
    pub fn into_result(self) -> Result<()> {
        if self.error_string.is_empty() { Ok(()) } else { Err(Error::msg(self.error_string)) }
    }
}

#[derive(Default, Gob)]
pub struct Empty {}
