//! What the admin ports report on.

use rollweir_budget::{Pool, Validity};
use rollweir_plugin_host::Host;

use crate::metrics::Metrics;

#[derive(Clone)]
pub struct Sources {
    pub pool: Pool,
    pub host: Host,
    pub metrics: Metrics,
    pub validity: Validity,
}
