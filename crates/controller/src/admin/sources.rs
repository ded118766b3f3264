//! What the admin ports report on.

use std::sync::Arc;

use rollweir_budget::{Pool, Validity};
use rollweir_plugin_host::Host;

use crate::metrics::Metrics;
use crate::notifications::Notifier;
use crate::releases::Releases;

#[derive(Clone)]
pub struct Sources {
    pub pool: Pool,
    pub host: Host,
    pub notifier: Arc<Notifier>,
    pub releases: Arc<Releases>,
    pub metrics: Metrics,
    pub validity: Validity,
}
