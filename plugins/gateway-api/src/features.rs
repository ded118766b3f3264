//! Whether a route's gateways can mirror. One that cannot may still accept the rule, and answer its requests with 500.

use rollweir_plugin_sdk::routes::{Object, json};
use rollweir_plugin_sdk::v1::MirrorRule;

use crate::matching::Inexpressible;
use crate::parents;

const MIRROR: &str = "HTTPRouteRequestMirror";
const PERCENTAGE_MIRROR: &str = "HTTPRouteRequestPercentageMirror";

/// Controllers that are known to lack a feature, and what they do with a rule that needs it.
const KNOWN_GAPS: [(&str, &str, &str); 3] = [
    ("traefik.io/gateway-controller", MIRROR, "answers the requests of a mirroring rule with 500"),
    ("linkerd.io/policy-controller", MIRROR, "ignores a route that has a mirror"),
    ("projectcontour.io/gateway-controller", PERCENTAGE_MIRROR, "mirrors every request whatever the percentage"),
];

/// Judges by the controllers that now report on the route. Most list no features, so silence passes.
pub fn check_mirroring(route: &Object, classes: &[Object], rule: &MirrorRule) -> Result<(), Inexpressible> {
    let needed: &[&'static str] = if rule.percentage < 100 { &[MIRROR, PERCENTAGE_MIRROR] } else { &[MIRROR] };
    for report in parents::reports(route) {
        let controller = json::text(&report["controllerName"]);
        // Only the Gateway, which we may not read, says which of them is the route's.
        let classes = Vec::from_iter(classes.iter().filter(|class| class.spec["controllerName"] == controller));
        for &feature in needed {
            let claims = Vec::from_iter(classes.iter().map(|class| lists(class, feature)));
            if let Some(class) = classes.first().filter(|_| claims.iter().all(|claim| *claim == Some(false))) {
                return Err(Inexpressible::Unsupported { class: class.metadata.name.clone(), feature });
            }
            let gap = KNOWN_GAPS.iter().find(|(name, lacks, _)| *name == controller && *lacks == feature);
            // A later version that has the feature will list it.
            if let Some(&(controller, _, outcome)) = gap.filter(|_| !claims.contains(&Some(true))) {
                return Err(Inexpressible::KnownGap { controller, outcome });
            }
        }
    }
    Ok(())
}

/// None if the class lists nothing at all.
fn lists(class: &Object, feature: &str) -> Option<bool> {
    let supported = json::items(&class.status["supportedFeatures"]);
    // Before Gateway API 1.2 the entries were plain names.
    (!supported.is_empty()).then(|| supported.iter().any(|entry| entry["name"] == feature || entry == feature))
}
