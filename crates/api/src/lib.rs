//! The argoproj.io types, with their defaults, validation, hashes and CRDs.
//!
//! Nothing here does I/O or reads a clock. Every object decodes straight from the API server's JSON and keeps only
//! what a decision reads, so write patches, never whole objects.

pub mod admin;
pub mod analysis;
pub mod experiment;
pub mod merge_patch;
pub mod names;

mod abort_order;
mod crd;
mod go_json;
mod hash;
mod int_or_string;
mod meta;
mod raw_json;
mod rollout;
mod selector;
mod selector_text;
mod shapes;
mod strict;
mod string_map;
mod template;
mod validate;
mod views;
mod wire;

pub use rollweir_duration::{DurationError, parse_go as parse_duration};

pub use crate::abort_order::AbortOrder;
pub use crate::analysis::AnalysisPhase;
pub use crate::crd::{ResourceKind, crds};
pub use crate::hash::{ArgoVersion, short_hash};
pub use crate::int_or_string::{IntOrString, Round};
pub use crate::meta::{ObjectMeta, OwnerReference};
pub use crate::raw_json::RawJson;
pub use crate::rollout::*;
pub use crate::selector::{LabelOperator, LabelRequirement, LabelSelector};
pub use crate::selector_text::{selector_term, selector_terms};
pub use crate::strict::decode_strictly;
pub use crate::string_map::StringMap;
pub use crate::template::{PodTemplate, is_injected_anti_affinity};
pub use crate::validate::{SpecError, validate};
pub use crate::views::*;
