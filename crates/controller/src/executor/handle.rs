//! What every worker and every driver shares.

use std::sync::Arc;
use std::time::Duration;

use rollweir_budget::Pool;

use super::backlog::Backlog;
use super::events::Events;
use super::writer::Writer;
use crate::cache::Caches;
use crate::metrics::Metrics;

#[derive(Clone)]
pub struct Executor {
    pub writer: Writer,
    pub events: Events,
    pub backlog: Backlog,
    pub metrics: Metrics,
    pub(super) caches: Arc<Caches>,
    /// The CPU time that one pass may take.
    pub(super) pass_limit: Duration,
}

impl Executor {
    pub fn start(writer: Writer, pool: Pool, caches: Arc<Caches>, metrics: Metrics, pass_limit: Duration) -> Self {
        let backlog = Backlog::new(pool);
        let events = Events::start(writer.clone(), backlog.clone(), metrics.clone());
        Self { writer, events, backlog, metrics, caches, pass_limit }
    }
}
