//! What all requests share.

use std::sync::Arc;

use parking_lot::Mutex;
use rollweir_access::Cluster;
use tokio::sync::Semaphore;

use crate::feeds::Feeds;
use crate::flags::Flags;
use crate::fleet::Fleet;
use crate::pages::Pages;
use crate::reports::Reports;
use crate::viewers::Viewers;

pub struct App {
    pub flags: Flags,
    /// With our own credentials, in the namespace that is served or in all.
    pub cluster: Cluster,
    pub viewers: Viewers,
    pub feeds: Feeds,
    pub fleet: Mutex<Fleet>,
    pub pages: Pages,
    pub reports: Reports,
    /// One for each live view.
    pub streams: Arc<Semaphore>,
}
