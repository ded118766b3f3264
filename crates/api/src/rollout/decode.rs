//! Reads a spec so that what we cannot understand is reported in the Rollout's status rather than lost.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{RolloutSpec, RolloutStatus};
use crate::strict::decode_what_can_be;

pub(super) fn spec<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RolloutSpec, D::Error> {
    let (spec, unreadable) = decode_what_can_be("spec", Value::deserialize(deserializer)?);
    Ok(RolloutSpec { unreadable, ..spec })
}

pub(super) fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RolloutStatus, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
