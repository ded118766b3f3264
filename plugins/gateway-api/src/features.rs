//! Whether a route's gateways can mirror. One that cannot may still accept the rule, and answer its requests with 500.

use rollweir_plugin_sdk::routes::{Object, json};
use rollweir_plugin_sdk::v1::MirrorRule;

use crate::matching::Inexpressible;

const MIRROR: &str = "HTTPRouteRequestMirror";
const PERCENTAGE_MIRROR: &str = "HTTPRouteRequestPercentageMirror";

/// Judges by the classes of the controllers that report on the route. A class that lists no features at all passes.
pub fn check_mirroring(route: &Object, classes: &[Object], rule: &MirrorRule) -> Result<(), Inexpressible> {
    let needed: &[&'static str] = if rule.percentage < 100 { &[MIRROR, PERCENTAGE_MIRROR] } else { &[MIRROR] };
    let reports = json::items(&route.status["parents"]);
    let serves_route =
        |class: &&Object| reports.iter().any(|report| report["controllerName"] == class.spec["controllerName"]);
    for class in classes.iter().filter(serves_route) {
        let supported = json::items(&class.status["supportedFeatures"]);
        // Before Gateway API 1.2 the entries were plain names.
        let is_listed = |feature: &str| supported.iter().any(|entry| entry["name"] == feature || entry == feature);
        if let Some(feature) = needed.iter().find(|feature| !supported.is_empty() && !is_listed(feature)) {
            return Err(Inexpressible::Unsupported { class: class.metadata.name.clone(), feature });
        }
    }
    Ok(())
}
