//! Keeps to a grant: by permits from the controller when pooled, by a pool of the plugin's own when reserved.

use rollweir_budget::{Meter, Pool, Rate, Relay, RelayMessage};
use rollweir_protocol::time_until;
use tonic::Status;

use crate::session::Outbox;
use crate::v1::open_response::Message;
use crate::v1::{Grant, LaneUsage, Mode, Permit, PermitDone, PermitRequest};

pub(super) enum Allowance {
    Pooled(Relay),
    Reserved(Pool),
}

impl Allowance {
    pub fn new(grant: Grant, outbox: Outbox) -> Result<Self, Status> {
        match grant.mode() {
            Mode::Pooled => Ok(Self::Pooled(Relay::new(move |message| outbox.send(on_the_wire(message))))),
            Mode::Reserved if grant.qps.is_normal() && grant.qps > 0.0 && grant.burst > 0 => {
                Ok(Self::Reserved(Pool::full(Rate { qps: grant.qps, burst: grant.burst })))
            }
            _ => Err(Status::invalid_argument(format!("cannot keep to {grant:?}"))),
        }
    }

    pub fn meter(&self) -> Meter {
        match self {
            Self::Pooled(relay) => relay.meter(),
            Self::Reserved(pool) => pool.meter(),
        }
    }

    pub fn granted(&self, permit: Permit) {
        if let Self::Pooled(relay) = self {
            relay.granted(permit.id, time_until(permit.expires_unix_micros));
        }
    }

    /// What the controller cannot count for itself.
    pub fn usage(&self) -> Vec<LaneUsage> {
        let Self::Reserved(pool) = self else { return Vec::new() };
        let lanes = pool.report().accounts.into_iter().flat_map(|account| account.lanes);
        lanes.filter(|usage| usage.lane != rollweir_budget::Lane::Lease).map(LaneUsage::from).collect()
    }
}

fn on_the_wire(message: RelayMessage) -> Message {
    match message {
        RelayMessage::Ask { id, priority } => {
            Message::PermitRequest(PermitRequest { id, priority: Some(priority.into()) })
        }
        RelayMessage::Done { id, unused } => Message::PermitDone(PermitDone { id, unused }),
    }
}
