//! Between the budget's types and their form on the wire.

use std::time::Duration;

use rollweir_protocol::{micros, v1};

use crate::{Grant, Lane, LaneUsage, Mode, Needs, Priority};

impl From<Lane> for v1::Lane {
    fn from(lane: Lane) -> Self {
        match lane {
            Lane::Lease => Self::Lease,
            Lane::Recovery => Self::Recovery,
            Lane::Progress => Self::Progress,
            Lane::Bulk => Self::Bulk,
            Lane::Housekeeping => Self::Housekeeping,
        }
    }
}

impl From<v1::Lane> for Lane {
    /// The lease's lane skips the write gate, and is never a plugin's.
    fn from(lane: v1::Lane) -> Self {
        match lane {
            v1::Lane::Lease | v1::Lane::Recovery => Self::Recovery,
            v1::Lane::Unspecified | v1::Lane::Progress => Self::Progress,
            v1::Lane::Bulk => Self::Bulk,
            v1::Lane::Housekeeping => Self::Housekeeping,
        }
    }
}

impl From<Priority> for v1::Priority {
    fn from(priority: Priority) -> Self {
        Self { lane: v1::Lane::from(priority.lane).into(), rank: priority.rank }
    }
}

impl From<v1::Priority> for Priority {
    fn from(priority: v1::Priority) -> Self {
        Self { lane: priority.lane().into(), rank: priority.rank }
    }
}

impl From<Grant> for v1::Grant {
    fn from(grant: Grant) -> Self {
        let mode = match grant.mode {
            Mode::Pooled => v1::Mode::Pooled,
            Mode::Reserved => v1::Mode::Reserved,
            Mode::Metered => v1::Mode::Metered,
        };
        Self { mode: mode.into(), qps: grant.rate.qps, burst: grant.rate.burst }
    }
}

impl From<&v1::Offer> for Needs {
    fn from(offer: &v1::Offer) -> Self {
        let known = offer.modes().filter_map(|mode| match mode {
            v1::Mode::Pooled => Some(Mode::Pooled),
            v1::Mode::Reserved => Some(Mode::Reserved),
            v1::Mode::Metered => Some(Mode::Metered),
            v1::Mode::Unspecified => None,
        });
        let modes = if offer.modes.is_empty() { vec![Mode::Reserved] } else { known.collect() };
        Self { modes, needed_qps: offer.needed_qps, wanted_qps: offer.wanted_qps }
    }
}

impl From<LaneUsage> for v1::LaneUsage {
    fn from(usage: LaneUsage) -> Self {
        Self {
            lane: v1::Lane::from(usage.lane).into(),
            requests: usage.requests,
            waited_micros: micros(usage.waited),
            waiting: u32::try_from(usage.waiting).unwrap_or(u32::MAX),
            next_waited_micros: micros(usage.next_waited),
        }
    }
}

impl From<v1::LaneUsage> for LaneUsage {
    fn from(usage: v1::LaneUsage) -> Self {
        Self {
            lane: usage.lane().into(),
            requests: usage.requests,
            waited: Duration::from_micros(usage.waited_micros),
            waiting: usage.waiting.into(),
            next_waited: Duration::from_micros(usage.next_waited_micros),
        }
    }
}
