//! Reads a Rollout so that what we cannot understand is reported rather than lost, and costs it nothing else.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{RolloutSpec, RolloutStatus};
use crate::strict::{decode_what_can_be, pointer_to};

/// Enough for both times of every condition. After these, a top-level field goes whole.
const MOST_SINGLE_VALUES: usize = 32;

pub(super) fn spec<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RolloutSpec, D::Error> {
    let (spec, unreadable) = decode_what_can_be("spec", Value::deserialize(deserializer)?);
    Ok(RolloutSpec { unreadable, ..spec })
}

/// Leaves out each value that cannot be read, so that a command beside it still acts.
pub(super) fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RolloutStatus, D::Error> {
    let (mut value, mut unreadable) = (Value::deserialize(deserializer)?, Vec::new());
    while value.is_object() {
        let path = match serde_path_to_error::deserialize(&value) {
            Ok(status) => return Ok(RolloutStatus { unreadable, ..status }),
            Err(error) => pointer_to(&format!(".{}", error.path())),
        };
        let top_level: String = path.split('/').take(2).collect::<Vec<_>>().join("/");
        let candidates = [path, top_level].into_iter().skip((unreadable.len() >= MOST_SINGLE_VALUES).into());
        let Some(removed) = candidates.into_iter().find(|pointer| remove(&mut value, pointer)) else { break };
        unreadable.push(removed);
    }
    Ok(RolloutStatus::default())
}

fn remove(value: &mut Value, pointer: &str) -> bool {
    let Some((parent, key)) = pointer.rsplit_once('/') else { return false };
    value.pointer_mut(parent).and_then(Value::as_object_mut).is_some_and(|fields| fields.remove(key).is_some())
}
