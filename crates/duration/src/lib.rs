//! The two grammars of a length of time.
//!
//! A field of Argo's resources must mean what it does to Argo, so it is read with [`parse_go`]. All that is Rollweir's
//! own (config keys, flags and annotations) is read with [`parse_setting`], which takes more spellings.

mod go;
mod setting;
pub mod text;

pub use crate::go::{DurationError, parse_go};
pub use crate::setting::parse_setting;
