//! Carries out plans, one write at a time, for any kind of object.
//!
//! Each busy object has a task of its own, so one that waits for budget holds nothing that another needs. The permit
//! comes first and the decision last: a write is planned afresh from the caches in the instant before it is sent.

mod backlog;
mod conduct;
mod cpu;
mod driver;
mod events;
mod handle;
mod objects;
mod request;
mod worker;
mod writer;

use std::sync::Arc;

use rollweir_process::logs::object_span;
use tracing::Instrument;

pub use self::driver::{Driver, NextWrite, Outcome, PassResult, Rider, priority};
pub use self::events::Subject;
pub use self::handle::Executor;
pub use self::objects::Edition;
use self::worker::Worker;
pub use self::writer::Writer;
use crate::cache::Resource;
use crate::queue::Queue;

impl Executor {
    /// Works on the queue's objects until it is dropped.
    pub async fn serve<D: Driver>(&self, queue: &Arc<Queue>, driver: &Arc<D>) {
        let (mut workers, conduct) = (tokio::task::JoinSet::new(), Arc::default());
        loop {
            tokio::select! {
                item = queue.next() => {
                    let span = object_span(Resource::from(D::KIND).kind, item.key().namespace(), item.key().name());
                    let worker = Worker { executor: self.clone(), driver: driver.clone(), conduct: Arc::clone(&conduct), item };
                    workers.spawn(worker.run().instrument(span));
                    // Lets the worker start, so that a later and more urgent wake can overtake a long line.
                    tokio::task::yield_now().await;
                }
                Some(_) = workers.join_next() => {}
            }
        }
    }
}
