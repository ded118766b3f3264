//! Shares a process's unanswered requests among namespaces and resources.
//!
//! A slow webhook holds every write to one resource, or in one namespace. A write is sent only while the unanswered
//! ones that resemble it are fewer than the free seats. So those that are stuck stop short of the last seats, and a
//! write that goes elsewhere finds one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::RequestRecord;
use crate::{Lane, MAX_UNANSWERED};

/// Where a write goes, as webhooks tell writes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    namespace: u64,
    resource: u64,
}

impl Place {
    pub fn of(request: &RequestRecord) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let resource = hasher.hash_one((request.resource, request.subresource));
        Self { namespace: hasher.hash_one(request.namespace), resource }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Write {
    place: Place,
    lane: Lane,
}

impl Write {
    /// How many seats an unanswered write counts for against this one.
    fn crowding_by(self, other: Write) -> f64 {
        let (here, there) = (self.place, other.place);
        let likeness = match (here.namespace == there.namespace, here.resource == there.resource) {
            (true, true) => 1.0,
            (true, false) => 0.5,
            (false, true) => 0.25,
            (false, false) => 0.0,
        };
        if other.lane > self.lane { likeness / 2.0 } else { likeness }
    }

    fn fits_beside(self, unanswered: &[Write]) -> bool {
        let free = f64::from(MAX_UNANSWERED) - unanswered.len() as f64;
        unanswered.iter().map(|other| self.crowding_by(*other)).sum::<f64>() < free
    }
}

#[derive(Default)]
pub(super) struct Seats {
    taken: Mutex<Vec<Write>>,
    freed: Notify,
}

impl Seats {
    pub fn try_take(&self, place: Place, lane: Lane) -> Option<Seat<'_>> {
        let (write, mut taken) = (Write { place, lane }, self.taken.lock());
        write.fits_beside(&taken).then(|| {
            taken.push(write);
            Seat { seats: self, write }
        })
    }

    pub async fn take(&self, place: Place, lane: Lane) -> Seat<'_> {
        loop {
            let freed = self.freed.notified();
            if let Some(seat) = self.try_take(place, lane) {
                return seat;
            }
            freed.await;
        }
    }
}

/// Held until the write is answered or given up.
pub(super) struct Seat<'a> {
    seats: &'a Seats,
    write: Write,
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let mut taken = self.seats.taken.lock();
        if let Some(index) = taken.iter().position(|write| *write == self.write) {
            taken.swap_remove(index);
        }
        self.seats.freed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stuck_writes_of_one_namespace_or_resource_leave_a_seat_to_any_other() {
        let place = |namespace, resource| Place { namespace, resource };
        // Namespaces and resources that are stuck, and how many seats that may take.
        for (namespaces, resources, most) in [(1, 1, 16), (1, 6, 21), (50, 1, 26), (3, 1, 22)] {
            let seats = Seats::default();
            let stuck = (0..600).filter_map(|n| seats.try_take(place(n % namespaces, n % resources), Lane::Recovery));
            let stuck: Vec<_> = stuck.collect();
            assert_eq!(stuck.len(), most);
            assert!(namespaces == 50 || seats.try_take(place(99, 0), Lane::Recovery).is_some());
            assert!(resources == 6 || seats.try_take(place(0, 99), Lane::Recovery).is_some());
            drop(stuck);
            assert!(seats.taken.lock().is_empty());
        }
    }

    #[test]
    fn an_abort_finds_a_seat_beside_stuck_steps_of_its_own_namespace() {
        let (seats, place) = (Seats::default(), Place { namespace: 0, resource: 0 });
        let _stuck: Vec<_> = (0..100).filter_map(|_| seats.try_take(place, Lane::Progress)).collect();
        assert!(seats.try_take(place, Lane::Recovery).is_some());
    }
}
