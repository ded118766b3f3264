//! What a Rollout's annotations may set, beyond its spec.

use std::time::Duration;

use rollweir_api::names::{LET_THROUGH_ANNOTATION, PRIORITY_ANNOTATION};
use rollweir_api::{ObjectMeta, Rollout, SpecError};

pub const SETTLE_ANNOTATION: &str = "rollweir.io/settle";
pub const DRAIN_ANNOTATION: &str = "rollweir.io/drain";
const AUTOSCALE_ANNOTATION: &str = "rollweir.io/autoscale";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// From a selector's move to the first weight that follows it.
    pub settle: Duration,
    /// From a route letting go of pods to their removal, where no scale-down delay applies.
    pub drain: Duration,
    /// Whether a blue-green switch counts only once AWS has the new pods.
    pub verifies_targets: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { settle: Duration::from_secs(1), drain: Duration::from_secs(5), verifies_targets: false }
    }
}

impl Settings {
    /// These settings under a Rollout's annotations.
    pub(super) fn for_rollout(self, rollout: &Rollout) -> Result<Self, SpecError> {
        let read = |key: &str, default: Duration| {
            let given = rollout.metadata.annotations.get(key).map_or(Ok(default), rollweir_duration::parse_setting);
            given.map_err(|why| SpecError::new(format!("metadata.annotations[{key}]"), why))
        };
        Ok(Self { settle: read(SETTLE_ANNOTATION, self.settle)?, drain: read(DRAIN_ANNOTATION, self.drain)?, ..self })
    }
}

/// Whether the scale subresource counts and selects only the stable revision's pods.
pub(super) fn autoscales_by_stable(rollout: &Rollout) -> Result<bool, SpecError> {
    // An autoscaler would take a stable revision that shrinks for a fall in demand.
    let shrinks = rollout.spec.canary().is_some_and(|it| it.traffic_routing.is_none() || it.dynamic_stable_scale);
    let why = match rollout.metadata.annotations.get(AUTOSCALE_ANNOTATION).map(str::trim) {
        None | Some("all") => return Ok(false),
        Some("stable") if !shrinks => return Ok(true),
        Some("stable") => "needs trafficRouting without dynamicStableScale, so that the stable revision keeps its size",
        Some(_) => "must be stable or all",
    };
    Err(SpecError::new(format!("metadata.annotations[{AUTOSCALE_ANNOTATION}]"), why))
}

pub(super) fn priority(rollout: &ObjectMeta) -> Result<i32, SpecError> {
    let given = rollout.annotations.get(PRIORITY_ANNOTATION).map_or(Ok(0), |text| text.trim().parse());
    given.map_err(|_| SpecError::new(format!("metadata.annotations[{PRIORITY_ANNOTATION}]"), "must be a whole number"))
}

/// Naming the hash keeps one emergency from exempting every later update.
pub(super) fn is_let_through(rollout: &ObjectMeta, hash: &str) -> bool {
    rollout.annotations.get(LET_THROUGH_ANNOTATION).is_some_and(|text| [hash, "always"].contains(&text.trim()))
}
