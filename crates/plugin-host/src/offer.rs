//! What a plugin has said that it can do for a router.

use rollweir_protocol::v1::{Capability, Offer};

/// None if the plugin serves several routers, and not this one.
pub(crate) fn capabilities(offer: &Offer, router: &str) -> Option<Vec<Capability>> {
    if offer.routers.is_empty() {
        return Some(offer.capabilities().collect());
    }
    Some(offer.routers.iter().find(|offered| offered.name == router)?.capabilities().collect())
}
