//! The settings of a blue-green or canary strategy, apart from its steps.

use super::{Errors, steps};
use crate::{
    AntiAffinity, BlueGreenStrategy, CanaryStrategy, IntOrString, PingPong, RolloutSpec, Round, ThresholdUnit,
    TrafficRouting,
};

const BLUE_GREEN: &str = "spec.strategy.blueGreen";
pub(super) const CANARY: &str = "spec.strategy.canary";

pub(super) fn check(spec: &RolloutSpec, errors: &mut Errors) {
    match (spec.blue_green(), spec.canary()) {
        (None, None) => errors.required("spec.strategy", "set canary or blueGreen"),
        (Some(_), Some(_)) => errors.forbidden("spec.strategy", "set canary or blueGreen, not both"),
        (Some(blue_green), None) => check_blue_green(blue_green, spec.revision_history_limit(), errors),
        (None, Some(canary)) => {
            check_canary(canary, errors);
            steps::check(spec, errors);
        }
    }
}

/// Whether one of these built-in routers, or any plugin, carries the traffic.
pub(super) fn routes_by(routing: Option<&TrafficRouting>, routers: &[&str]) -> bool {
    routing.is_some_and(|routing| routing.routers().any(|router| router.is_plugin || routers.contains(&router.name)))
}

fn check_blue_green(strategy: &BlueGreenStrategy, history_limit: i32, errors: &mut Errors) {
    let active = format_args!("{BLUE_GREEN}.activeService");
    if strategy.active_service.is_empty() {
        errors.required(active, "the Service that carries live traffic");
    } else if strategy.active_service == strategy.preview_service {
        errors.invalid(active, &strategy.active_service, "must differ from previewService");
    }
    if let Some(limit) = strategy.scale_down_delay_revision_limit.filter(|limit| *limit > history_limit) {
        let path = format_args!("{BLUE_GREEN}.scaleDownDelayRevisionLimit");
        errors.invalid(path, limit, format_args!("must not exceed revisionHistoryLimit ({history_limit})"));
    }
    errors.not_negative(format_args!("{BLUE_GREEN}.previewReplicaCount"), strategy.preview_replica_count);
    pod_allowance(BLUE_GREEN, "maxUnavailable", strategy.max_unavailable.as_ref(), errors);
    check_anti_affinity(BLUE_GREEN, strategy.anti_affinity.as_ref(), errors);
    for (field, analysis) in [
        ("prePromotionAnalysis", &strategy.pre_promotion_analysis),
        ("postPromotionAnalysis", &strategy.post_promotion_analysis),
    ] {
        steps::check_starts_at_once(format_args!("{BLUE_GREEN}.{field}"), analysis.as_ref(), errors);
    }
}

fn check_canary(canary: &CanaryStrategy, errors: &mut Errors) {
    let surge = pod_allowance(CANARY, "maxSurge", canary.max_surge.as_ref(), errors);
    let unavailable = pod_allowance(CANARY, "maxUnavailable", canary.max_unavailable.as_ref(), errors);
    if (surge, unavailable) == (Some(0), Some(0)) {
        errors.invalid(format_args!("{CANARY}.maxSurge"), 0, "maxSurge and maxUnavailable cannot both be 0");
    }
    check_services(canary, errors);
    if let Some(ping_pong) = &canary.ping_pong {
        check_ping_pong(ping_pong, canary.traffic_routing.as_ref(), errors);
    }
    check_routing_options(canary, errors);
    check_anti_affinity(CANARY, canary.anti_affinity.as_ref(), errors);
    if let Some(ThresholdUnit::Other(unit)) = canary.replica_progress_threshold.as_ref().map(|least| &least.unit) {
        errors.invalid(format_args!("{CANARY}.replicaProgressThreshold.type"), unit, "must be Percent or Pods");
    }
}

/// The number written, be it pods or a percentage.
fn pod_allowance(strategy: &str, field: &str, allowance: Option<&IntOrString>, errors: &mut Errors) -> Option<i32> {
    let number = allowance?.scaled(100, Round::Down).filter(|number| *number >= 0);
    if number.is_none() {
        errors.invalid(format_args!("{strategy}.{field}"), allowance, "must be a number of pods or a percentage");
    }
    number
}

fn check_services(canary: &CanaryStrategy, errors: &mut Errors) {
    if !canary.stable_service.is_empty() && canary.stable_service == canary.canary_service {
        errors.invalid(
            format_args!("{CANARY}.stableService"),
            &canary.stable_service,
            "must differ from canaryService",
        );
    }
    let services = [("stableService", &canary.stable_service), ("canaryService", &canary.canary_service)];
    for (field, _) in services.into_iter().filter(|(_, name)| name.is_empty()) {
        if let Some(router) = router_that_needs_services(canary) {
            errors.required(format_args!("{CANARY}.{field}"), format_args!("routing by {router} needs this Service"));
        }
    }
}

fn router_that_needs_services(canary: &CanaryStrategy) -> Option<&str> {
    let routing = canary.traffic_routing.as_ref()?;
    routing.built_in.keys().map(String::as_str).find(|router| match *router {
        "istio" => canary.ping_pong.is_none() && !routing.uses_istio_subsets(),
        "alb" => canary.ping_pong.is_none(),
        other => TrafficRouting::BUILT_IN.contains(&other),
    })
}

fn check_ping_pong(pair: &PingPong, routing: Option<&TrafficRouting>, errors: &mut Errors) {
    let path = format_args!("{CANARY}.pingPong");
    if routing.is_some() && !routes_by(routing, &["alb", "istio"]) {
        errors.forbidden(path, "needs traffic routing by Istio, ALB or a plugin");
    }
    for (field, name) in [("pingService", &pair.ping_service), ("pongService", &pair.pong_service)] {
        if name.is_empty() {
            errors.required(format_args!("{path}.{field}"), "ping-pong needs both Services");
        }
    }
    if pair.ping_service == pair.pong_service {
        errors.invalid(format_args!("{path}.pingService"), &pair.ping_service, "must differ from pongService");
    }
    let alb = routing.and_then(|routing| routing.built_in.get("alb"));
    if alb.is_some_and(|alb| alb.to_value()["rootService"].as_str().is_none_or(str::is_empty)) {
        errors.required(format_args!("{CANARY}.trafficRouting.alb.rootService"), "ping-pong on ALB needs it");
    }
}

fn check_routing_options(canary: &CanaryStrategy, errors: &mut Errors) {
    let has_delay = canary.scale_down_delay_seconds.is_some();
    let Some(routing) = &canary.traffic_routing else {
        let options = [("scaleDownDelaySeconds", has_delay), ("dynamicStableScale", canary.dynamic_stable_scale)];
        for (field, _) in options.into_iter().filter(|(_, is_set)| *is_set) {
            errors.forbidden(format_args!("{CANARY}.{field}"), "needs trafficRouting");
        }
        return;
    };
    check_routers(routing, errors);
    if has_delay && canary.dynamic_stable_scale {
        errors.forbidden(format_args!("{CANARY}.dynamicStableScale"), "cannot be used with scaleDownDelaySeconds");
    }
    let path = format_args!("{CANARY}.trafficRouting.maxTrafficWeight");
    match routing.max_traffic_weight {
        Some(_) if !routes_by(Some(routing), &["nginx"]) => {
            errors.forbidden(path, "needs routing by Nginx or a plugin")
        }
        Some(weight @ ..1) => errors.invalid(path, weight, "must be greater than 0"),
        _ => {}
    }
}

fn check_routers(routing: &TrafficRouting, errors: &mut Errors) {
    let path = format_args!("{CANARY}.trafficRouting");
    errors.at_most(path, routing.built_in.len() + routing.plugins.len(), TrafficRouting::MAX_ROUTERS, "routers");
    errors.at_most(format_args!("{path}.managedRoutes"), routing.managed_routes.len(), steps::MAX_STEPS, "routes");
    for name in routing.plugins.keys().filter(|name| routing.built_in.contains_key(*name)) {
        errors.forbidden(
            format_args!("{path}.plugins.{name}"),
            format_args!("trafficRouting.{name} names this router too"),
        );
    }
}

fn check_anti_affinity(strategy: &str, anti_affinity: Option<&AntiAffinity>, errors: &mut Errors) {
    let Some(AntiAffinity { preferred, required }) = anti_affinity else { return };
    let path = format_args!("{strategy}.antiAffinity");
    if preferred.is_some() == required.is_some() {
        errors.add(path, "must have exactly one of its preferred and required modes");
    }
    let weight = preferred.as_ref().map(|preferred| preferred.weight);
    errors.between(format_args!("{path}.preferredDuringSchedulingIgnoredDuringExecution.weight"), weight, 1, 100);
}
