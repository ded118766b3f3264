//! Bounds the bytes of replies that are in memory at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The limits that a reply counts against, the narrowest first, with one permit for each byte. Each must be at least
/// [`crate::MAX_REPLY_BYTES`].
#[derive(Clone, Default)]
pub struct Room(pub Vec<Arc<Semaphore>>);

pub(crate) struct Held(Vec<OwnedSemaphorePermit>);

impl Room {
    pub(crate) async fn reserve(&self, bytes: usize) -> Held {
        let mut held = Vec::new();
        for limit in &self.0 {
            held.extend(limit.clone().acquire_many_owned(bytes as u32).await);
        }
        Held(held)
    }
}

impl Held {
    pub fn shrink_to(&mut self, bytes: usize) {
        self.0.iter_mut().for_each(|permit| drop(permit.split(permit.num_permits().saturating_sub(bytes))));
    }
}
