//! The steps of a canary.

use std::fmt::Display;

use super::Errors;
use super::strategy::{CANARY, routes_by};
use crate::{
    CanaryStep, ExperimentStep, Pause, RolloutAnalysis, RolloutArgument, RolloutSpec, SetCanaryScale, SetHeaderRoute,
    SetMirrorRoute, SpecRef, StringMatch, TrafficRouting, parse_duration,
};

/// Every pass reads all the steps.
pub(super) const MAX_STEPS: usize = 1000;

pub(super) fn check(spec: &RolloutSpec, errors: &mut Errors) {
    errors.at_most(format_args!("{CANARY}.steps"), spec.steps().len(), MAX_STEPS, "steps");
    for (index, step) in spec.steps().iter().enumerate().take(MAX_STEPS) {
        let path = format!("{CANARY}.steps[{index}]");
        StepCheck { path, routing: spec.traffic_routing(), max_weight: spec.max_traffic_weight(), errors }.step(step);
    }
}

pub(super) fn check_starts_at_once(path: impl Display, analysis: Option<&RolloutAnalysis>, errors: &mut Errors) {
    if analysis.is_some_and(|analysis| analysis.starting_step.is_some()) {
        errors.forbidden(format_args!("{path}.startingStep"), "only a background analysis has a starting step");
    }
}

struct StepCheck<'a> {
    path: String,
    routing: Option<&'a TrafficRouting>,
    max_weight: i32,
    errors: &'a mut Errors,
}

impl StepCheck<'_> {
    fn at(&self, field: impl Display) -> String {
        format!("{}.{field}", self.path)
    }

    fn step(&mut self, step: &CanaryStep) {
        self.kind(step);
        self.errors.between(self.at("setWeight"), step.set_weight, 0, self.max_weight);
        step.pause.iter().for_each(|pause| self.pause(pause));
        step.set_canary_scale.iter().for_each(|scale| self.canary_scale(scale));
        step.set_header_route.iter().for_each(|route| self.header_route(route));
        step.set_mirror_route.iter().for_each(|route| self.mirror_route(route));
        step.experiment.iter().for_each(|experiment| self.experiment(experiment));
        if let Some(analysis) = &step.analysis {
            check_starts_at_once(self.at("analysis"), Some(analysis), self.errors);
            self.arguments("analysis", &analysis.args);
        }
        if step.plugin.as_ref().is_some_and(|plugin| plugin.name.is_empty()) {
            self.errors.required(self.at("plugin.name"), "name the plugin, such as example/step");
        }
    }

    fn kind(&mut self, step: &CanaryStep) {
        let exclusive = [
            step.set_weight.is_some(),
            step.pause.is_some(),
            step.experiment.is_some(),
            step.analysis.is_some(),
            step.plugin.is_some(),
        ];
        if exclusive.into_iter().filter(|is_set| *is_set).count() > 1 {
            self.errors
                .forbidden(&self.path, "a step has only one of setWeight, pause, experiment, analysis and plugin");
        }
        if *step == CanaryStep::default() {
            self.errors.required(&self.path, "the step is empty; a pause without a duration is written `pause: {}`");
        }
    }

    fn pause(&mut self, pause: &Pause) {
        let reason = match pause.length() {
            Err(_) => "must be seconds, or a duration such as 30s, 5m or 1h30m",
            Ok(Some(length)) if length.is_negative() => "must not be negative",
            Ok(_) => return,
        };
        self.errors.invalid(self.at("pause.duration"), &pause.duration, reason);
    }

    fn canary_scale(&mut self, scale: &SetCanaryScale) {
        if self.routing.is_none() {
            self.errors.forbidden(self.at("setCanaryScale"), "needs trafficRouting");
        }
        self.errors.not_negative(self.at("setCanaryScale.replicas"), scale.replicas);
        self.errors.not_negative(self.at("setCanaryScale.weight"), scale.weight);
    }

    fn header_route(&mut self, route: &SetHeaderRoute) {
        if !routes_by(self.routing, &["istio", "alb", "apisix", "nginx"]) {
            self.errors
                .forbidden(self.at("setHeaderRoute"), "needs trafficRouting by Istio, ALB, Apisix, Nginx or a plugin");
        }
        let is_alb = self.routing.is_some_and(|routing| routing.built_in.contains_key("alb"));
        for (index, header) in route.matches.iter().enumerate() {
            let field = format_args!("setHeaderRoute.match[{index}].headerValue");
            let value = header.header_value.clone().unwrap_or_default();
            self.string_match(field, &value);
            if is_alb && value.exact.is_empty() {
                self.errors.invalid(self.at(field), &value, "ALB matches only by exact");
            }
        }
        self.managed_route("setHeaderRoute", &route.name);
    }

    fn mirror_route(&mut self, route: &SetMirrorRoute) {
        if !routes_by(self.routing, &["istio"]) {
            self.errors.forbidden(self.at("setMirrorRoute"), "needs trafficRouting by Istio or a plugin");
        }
        for (index, rule) in route.matches.iter().enumerate() {
            let field = format_args!("setMirrorRoute.match[{index}]");
            rule.method.iter().for_each(|method| self.string_match(format_args!("{field}.method"), method));
            rule.path.iter().for_each(|path| self.string_match(format_args!("{field}.path"), path));
        }
        self.errors.between(self.at("setMirrorRoute.percentage"), route.percentage, 0, 100);
        self.managed_route("setMirrorRoute", &route.name);
    }

    fn string_match(&mut self, field: impl Display, rule: &StringMatch) {
        if [&rule.exact, &rule.prefix, &rule.regex].into_iter().filter(|text| !text.is_empty()).count() != 1 {
            self.errors.invalid(self.at(field), rule, "must have exactly one of exact, prefix and regex");
        }
    }

    fn managed_route(&mut self, field: &str, name: &str) {
        if self.routing.is_some_and(|routing| routing.managed_routes.iter().all(|route| route.name != name)) {
            let reason = format_args!("must be listed in {CANARY}.trafficRouting.managedRoutes");
            self.errors.invalid(self.at(format_args!("{field}.name")), name, reason);
        }
    }

    fn experiment(&mut self, experiment: &ExperimentStep) {
        for (index, template) in experiment.templates.iter().enumerate() {
            let path = self.at(format_args!("experiment.templates[{index}]"));
            if let SpecRef::Other(revision) = &template.spec_ref {
                self.errors.invalid(format_args!("{path}.specRef"), revision, "must be stable or canary");
            }
            if template.weight.is_some() && !routes_by(self.routing, &["istio", "alb", "smi"]) {
                let reason = "needs trafficRouting by Istio, ALB, SMI or a plugin";
                self.errors.forbidden(format_args!("{path}.weight"), reason);
            }
            self.errors.between(format_args!("{path}.weight"), template.weight, 0, self.max_weight);
        }
        if !experiment.duration.is_empty()
            && let Err(error) = parse_duration(&experiment.duration)
        {
            self.errors.add(self.at("experiment.duration"), error);
        }
        for (index, analysis) in experiment.analyses.iter().enumerate() {
            self.arguments(format_args!("experiment.analyses[{index}]"), &analysis.args);
        }
    }

    fn arguments(&mut self, field: impl Display, arguments: &[RolloutArgument]) {
        for (index, argument) in arguments.iter().enumerate() {
            let source = argument.value_from.as_ref().and_then(|source| source.field_ref.as_ref());
            if let Some(source) = source.filter(|source| is_unsupported_metadata(&source.field_path)) {
                let path = self.at(format_args!("{field}.args[{index}].valueFrom.fieldRef.fieldPath"));
                let reason = "of metadata, only name, namespace, uid, labels['key'] and annotations['key'] can be read";
                self.errors.invalid(path, &source.field_path, reason);
            }
        }
    }
}

fn is_unsupported_metadata(field_path: &str) -> bool {
    let Some(field) = field_path.strip_prefix("metadata") else { return false };
    match field.strip_suffix("']").and_then(|field| field.split_once("['")) {
        Some((map, key)) => key.is_empty() || !matches!(map, ".labels" | ".annotations"),
        None => !matches!(field, ".name" | ".namespace" | ".uid" | ".labels" | ".annotations"),
    }
}
