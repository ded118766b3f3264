//! When an abort was given and when the update was last edited, as `metadata.managedFields` tells.
//!
//! The API server keeps one time for each writer: that of its last change, in whole seconds. So each time here is the
//! latest at which the event can have happened.

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AbortOrder {
    pub aborted_by: Timestamp,
    /// For the pod template and the strategy. None if no writer is on record.
    pub edited_by: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    time: Option<Timestamp>,
    #[serde(rename = "fieldsV1")]
    fields: Fields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    #[serde(rename = "f:spec")]
    spec: SpecFields,
    #[serde(rename = "f:status")]
    status: StatusFields,
}

#[derive(Default, Deserialize)]
struct SpecFields {
    #[serde(rename = "f:template")]
    template: Option<IgnoredAny>,
    #[serde(rename = "f:strategy")]
    strategy: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct StatusFields {
    #[serde(rename = "f:abort")]
    abort: Option<IgnoredAny>,
    /// Only a controller writes this, and its time moves with every status.
    #[serde(rename = "f:abortedAt")]
    aborted_at: Option<IgnoredAny>,
}

/// For `deserialize_with`. None unless a user has written `status.abort`, so other objects pay one pointer for it.
pub(crate) fn from_managed_fields<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Box<AbortOrder>>, D::Error> {
    let entries = Option::<Vec<Entry>>::deserialize(from)?.unwrap_or_default();
    let latest =
        |owns: fn(&Fields) -> bool| entries.iter().filter(|it| owns(&it.fields)).filter_map(|it| it.time).max();
    let aborted_by = latest(|fields| fields.status.abort.is_some() && fields.status.aborted_at.is_none());
    let edited_by = latest(|fields| fields.spec.template.is_some() || fields.spec.strategy.is_some());
    Ok(aborted_by.map(|aborted_by| Box::new(AbortOrder { aborted_by, edited_by })))
}
