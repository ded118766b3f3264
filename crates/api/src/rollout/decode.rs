//! Reads a spec so that what we cannot understand is reported in the Rollout's status rather than lost.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{RolloutSpec, RolloutStatus};
use crate::{SpecError, decode_strictly};

pub(super) fn spec<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RolloutSpec, D::Error> {
    let (spec, unreadable): (Option<RolloutSpec>, Vec<SpecError>) =
        decode_strictly("spec", Value::deserialize(deserializer)?);
    Ok(RolloutSpec { unreadable, ..spec.unwrap_or_default() })
}

pub(super) fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RolloutStatus, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
