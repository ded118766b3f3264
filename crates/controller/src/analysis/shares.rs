//! How many measurements, and how many bytes of their replies, are in flight at once. A run has a share of its
//! namespace's allowance, and a namespace of the whole, so that slow or large replies hold up only their own.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rollweir_providers::{MAX_REPLY_BYTES, Room};
use tokio::sync::{Semaphore, SemaphorePermit};

/// Measurements, and bytes.
const OF_ALL: (usize, usize) = (256, 4 * MAX_REPLY_BYTES);
const OF_NAMESPACE: (usize, usize) = (128, 2 * MAX_REPLY_BYTES);
const OF_RUN: (usize, usize) = (32, MAX_REPLY_BYTES);
/// The measurements that a namespace may take beyond those, even while others hold all the rest.
const OWN_SEATS: usize = 2;

pub type Seat<'a> = [Option<SemaphorePermit<'a>>; 3];

struct Allowance {
    seats: Semaphore,
    bytes: Arc<Semaphore>,
}

impl Allowance {
    fn of((seats, bytes): (usize, usize)) -> Self {
        Self { seats: Semaphore::new(seats), bytes: Arc::new(Semaphore::new(bytes)) }
    }
}

struct Namespace {
    all: Arc<Allowance>,
    allowance: Allowance,
    own_seats: Semaphore,
    turns: [Arc<Semaphore>; 2],
}

pub struct Shares {
    all: Arc<Allowance>,
    namespaces: Mutex<HashMap<String, Weak<Namespace>>>,
}

/// One run's.
pub struct Share {
    namespace: Arc<Namespace>,
    allowance: Allowance,
}

impl Shares {
    pub fn new() -> Self {
        Self { all: Arc::new(Allowance::of(OF_ALL)), namespaces: Mutex::default() }
    }

    pub fn for_run_in(&self, name: &str) -> Share {
        let mut namespaces = self.namespaces.lock();
        let namespace = namespaces.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let namespace = Arc::new(Namespace {
                all: self.all.clone(),
                allowance: Allowance::of(OF_NAMESPACE),
                own_seats: Semaphore::new(OWN_SEATS),
                turns: [(); 2].map(|()| Arc::new(Semaphore::new(1))),
            });
            namespaces.retain(|_, other| other.strong_count() > 0);
            namespaces.insert(name.to_owned(), Arc::downgrade(&namespace));
            namespace
        });
        Share { namespace, allowance: Allowance::of(OF_RUN) }
    }
}

impl Share {
    /// Waits until one more measurement may start. It is in flight for as long as the permits are held.
    pub async fn seat(&self) -> Seat<'_> {
        let Namespace { all, allowance, own_seats, .. } = &*self.namespace;
        let of_run = self.allowance.seats.acquire().await.ok();
        let shared = async { (allowance.seats.acquire().await.ok(), all.seats.acquire().await.ok()) };
        tokio::select! {
            biased;
            (of_namespace, of_all) = shared => [of_run, of_namespace, of_all],
            own = own_seats.acquire() => [of_run, own.ok(), None],
        }
    }

    pub fn room(&self) -> Room {
        Room([&self.allowance, &self.namespace.allowance, &*self.namespace.all].map(|it| it.bytes.clone()).into())
    }

    /// The namespace's one place in the line for the quick worker.
    pub fn quick_turn(&self) -> &Arc<Semaphore> {
        &self.namespace.turns[0]
    }

    pub fn heavy_turn(&self) -> &Arc<Semaphore> {
        &self.namespace.turns[1]
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use tokio::task::unconstrained;

    use super::*;

    fn seats(share: &Share) -> Vec<Seat<'_>> {
        std::iter::from_fn(|| unconstrained(share.seat()).now_or_never()).collect()
    }

    #[tokio::test]
    async fn a_run_leaves_seats_to_its_namespace_and_no_namespaces_can_take_anothers_last() {
        let shares = Shares::new();
        let runs: Vec<_> = ["a", "b", "c"].iter().flat_map(|it| [it; 6]).map(|it| shares.for_run_in(it)).collect();
        let held: Vec<_> = runs.iter().map(seats).collect();
        let counts: Vec<_> = held.iter().map(Vec::len).collect();
        assert_eq!(counts, [32, 32, 32, 32, 2, 0, 32, 32, 32, 32, 2, 0, 2, 0, 0, 0, 0, 0]);
        drop(held);
        assert_eq!(seats(&runs[17]).len(), 32);
        drop(runs);
        let _last = shares.for_run_in("d");
        assert_eq!(shares.namespaces.lock().len(), 1);
    }
}
