//! What a Rollout's own spec shows of its next release.

use std::collections::BTreeSet;

use rollweir_api::{CanaryStep, CanaryStrategy, PodTemplate, Rollout, Workload, WorkloadScaleDown};

use crate::analysis::of_analyses;
use crate::routes::{GATEWAY_API, items};
use crate::{Cause, Concern, Lookup};

const CANARY: &str = "spec.strategy.canary";
/// Without `.`, which as a wildcard matches itself too, and is seldom meant as one.
const REGEX_SYNTAX: [char; 11] = ['\\', '^', '$', '*', '+', '?', '(', ')', '[', '{', '|'];

/// For a Rollout whose spec is valid.
pub fn of_rollout(rollout: &Rollout, workload: Option<&Workload>, lookup: Lookup<'_>) -> Vec<Concern> {
    let spec = &rollout.spec;
    let mut concerns = of_analyses(rollout, workload, lookup);
    let scale_down = spec.workload_ref.as_ref().and_then(|reference| reference.scale_down.as_ref());
    if scale_down == Some(&WorkloadScaleDown::Progressively) && rollout.metadata.revision() <= Some(1) {
        concerns.push(
            Cause::WORKLOAD_STAYS_DOWN
                .at("spec.workloadRef.scaleDown", "this applies until the Deployment has no pods"),
        );
    }
    let Some((canary, routing)) = spec.canary().zip(spec.traffic_routing()) else { return concerns };
    if routing.routers().next().is_none() {
        concerns.push(
            Cause::NO_ROUTER.at(
                format!("{CANARY}.trafficRouting"),
                "names no router, so no step sets a weight; is a key misplaced?",
            ),
        );
    }
    if canary.abort_scale_down_delay_seconds == Some(0) && !canary.dynamic_stable_scale {
        concerns.push(
            Cause::ABORT_KEEPS_PODS.at(format!("{CANARY}.abortScaleDownDelaySeconds"), "set 1 to have them removed"),
        );
    }
    let template = workload.map_or(&spec.template, Workload::pod_template);
    let experiment = canary.steps.iter().position(has_weighted_experiment);
    if let Some(index) = experiment.filter(|_| routing.istio().is_some() && has_no_obvious_port(template)) {
        let field = format!("{CANARY}.steps[{index}].experiment");
        concerns.push(Cause::EXPERIMENT_PORT.at(field, "the pod has several ports; name the right one http"));
    }
    if routing.plugins.contains_key(GATEWAY_API) {
        concerns.extend(of_gateway_strategy(canary, spec.max_traffic_weight()));
        concerns.extend(of_gateway_steps(&canary.steps));
    } else if routing.built_in.contains_key("apisix") {
        concerns.extend(of_gateway_steps(&canary.steps).into_iter().filter(|it| it.cause == Cause::HEADER_PREFIX));
    }
    // Beside another router, Argo takes the step and skips it on NGINX. With NGINX alone it refuses it.
    let header_step = canary.steps.iter().position(|step| step.set_header_route.is_some());
    if let Some(index) = header_step.filter(|_| routing.built_in.contains_key("nginx") && routing.routers().count() > 1)
    {
        let field = format!("{CANARY}.steps[{index}].setHeaderRoute");
        concerns.push(Cause::HEADER_BEGINS.at(field, "the canary Ingress will get canary-by-header"));
    }
    concerns
}

fn has_no_obvious_port(template: &PodTemplate) -> bool {
    let pod = template.to_value();
    let ports =
        Vec::from_iter(items(&pod["spec"]["containers"]).iter().flat_map(|container| items(&container["ports"])));
    ports.len() > 1 && ports.iter().all(|port| port["name"] != "http")
}

fn of_gateway_strategy(canary: &CanaryStrategy, total: i32) -> impl Iterator<Item = Concern> {
    let scale = (total != 100).then(|| {
        Cause::WEIGHT_SCALE
            .at(format!("{CANARY}.trafficRouting.maxTrafficWeight"), format!("setWeight: 1 will be 1 of {total}"))
    });
    let ping_pong = canary.ping_pong.as_ref().map(|pair| {
        let detail = format!("each route must hold {} and {}", pair.ping_service, pair.pong_service);
        Cause::PING_PONG.at(format!("{CANARY}.pingPong"), detail)
    });
    scale.into_iter().chain(ping_pong)
}

fn of_gateway_steps(steps: &[CanaryStep]) -> Vec<Concern> {
    let (mut concerns, mut header_rules, mut weight) = (Vec::new(), BTreeSet::new(), 0);
    for (index, step) in steps.iter().enumerate() {
        let mut add = |cause: &'static Cause, key: &str, detail: String| {
            concerns.push(cause.at(format!("{CANARY}.steps[{index}].{key}"), detail));
        };
        weight = step.set_weight.unwrap_or(weight);
        if let Some(mirror) = step.set_mirror_route.as_ref().filter(|mirror| !mirror.matches.is_empty()) {
            let share = mirror.percentage.unwrap_or(100);
            add(
                Cause::MIRROR_BEGINS,
                "setMirrorRoute",
                format!("the canary will get a copy of {share}% of the matching requests"),
            );
        }
        if weight > 0 && has_weighted_experiment(step) {
            add(
                Cause::EXPERIMENT_WEIGHTS,
                "experiment",
                format!("stable's weight will be {weight} lower than under Argo"),
            );
        }
        let Some(route) = &step.set_header_route else { continue };
        for (position, header) in route.matches.iter().enumerate() {
            if header.header_value.as_ref().is_some_and(|value| value.prefix.contains(REGEX_SYNTAX)) {
                let key = format!("setHeaderRoute.match[{position}].headerValue.prefix");
                add(Cause::HEADER_PREFIX, &key, "use regex if it is meant as one".to_owned());
            }
        }
        header_rules.remove(route.name.as_str());
        if !route.matches.is_empty() {
            header_rules.insert(route.name.as_str());
        } else if let Some(other) = header_rules.first() {
            add(Cause::HEADER_REMOVAL, "setHeaderRoute", format!("the rule {other:?} will stay"));
        }
    }
    concerns
}

pub(crate) fn has_weighted_experiment(step: &CanaryStep) -> bool {
    step.experiment.iter().flat_map(|experiment| &experiment.templates).any(|template| template.weight > Some(0))
}
