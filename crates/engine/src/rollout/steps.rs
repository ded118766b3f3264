//! What the steps ask for at one index: a weight, a size, and header and mirror rules (rule F).

use rollweir_api::{self as api, CanaryStep, CanaryStrategy};

use super::arithmetic::Scale;
use crate::traffic::{HeaderMatch, HeaderRule, MirrorRule, RequestMatch, StringMatch};

fn reached(steps: &[CanaryStep], index: usize) -> impl DoubleEndedIterator<Item = &CanaryStep> {
    steps.iter().take(index.saturating_add(1))
}

/// The latest `setWeight`, or after the last step `total`.
pub fn weight_at(steps: &[CanaryStep], index: usize, total: i32) -> i32 {
    if index >= steps.len() { total } else { reached(steps, index).rev().find_map(|step| step.set_weight).unwrap_or(0) }
}

fn scale_at(steps: &[CanaryStep], index: usize) -> Option<&api::SetCanaryScale> {
    steps.get(index)?;
    let latest = reached(steps, index).rev().find_map(|step| step.set_canary_scale.as_ref())?;
    (!latest.match_traffic_weight).then_some(latest)
}

/// The canary weight that a dynamic stable revision makes room for. A `setCanaryScale` can only lower it.
pub fn room_at(steps: &[CanaryStep], index: usize, weight: i32) -> i32 {
    let scaled = scale_at(steps, index).and_then(|scale| scale.replicas.map(|_| 0).or(scale.weight));
    scaled.map_or(weight, |scaled| scaled.min(weight).max(0))
}

/// The size that a `setCanaryScale` in force gives the canary.
pub fn fixed_size_at(strategy: &CanaryStrategy, index: usize, scale: Scale) -> Option<i32> {
    let latest = scale_at(&strategy.steps, index)?;
    let lift = |pods: i32| if strategy.dynamic_stable_scale { scale.lifted(pods) } else { pods.max(0) };
    // Unlike a traffic weight, this one may exceed the total.
    let by_weight = |weight: i32| {
        let whole = scale.replicas.saturating_mul(weight / scale.total);
        scale.lifted(whole.saturating_add(scale.pods_for(weight % scale.total)))
    };
    latest.replicas.map(lift).or(latest.weight.map(by_weight))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RouteRules {
    pub header: Vec<HeaderRule>,
    pub mirror: Vec<MirrorRule>,
}

impl RouteRules {
    /// The latest step with a name decides that rule; one without `match` removes it.
    pub fn at(steps: &[CanaryStep], index: usize) -> Self {
        let mut rules = Self::default();
        for step in reached(steps, index) {
            if let Some(route) = &step.set_header_route {
                rules.retain(|name| name != route.name);
                rules.header.extend((!route.matches.is_empty()).then(|| header_rule(route)));
            }
            if let Some(route) = &step.set_mirror_route {
                rules.retain(|name| name != route.name);
                rules.mirror.extend((!route.matches.is_empty()).then(|| mirror_rule(route)));
            }
        }
        rules
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.header.retain(|rule| keep(&rule.name));
        self.mirror.retain(|rule| keep(&rule.name));
    }
}

fn header_rule(route: &api::SetHeaderRoute) -> HeaderRule {
    let matches = route.matches.iter().filter_map(|it| Some(header_match(&it.header_name, it.header_value.as_ref()?)));
    HeaderRule { name: route.name.clone(), matches: matches.collect() }
}

fn mirror_rule(route: &api::SetMirrorRoute) -> MirrorRule {
    let request_match = |request: &api::RouteMatch| RequestMatch {
        method: request.method.as_ref().map(string_match),
        path: request.path.as_ref().map(string_match),
        headers: request.headers.iter().map(|(name, value)| header_match(name, value)).collect(),
    };
    let percentage = route.percentage.unwrap_or(100).clamp(0, 100).unsigned_abs();
    MirrorRule { name: route.name.clone(), matches: route.matches.iter().map(request_match).collect(), percentage }
}

fn header_match(name: &str, value: &api::StringMatch) -> HeaderMatch {
    HeaderMatch { name: name.to_owned(), value: string_match(value) }
}

fn string_match(value: &api::StringMatch) -> StringMatch {
    if !value.regex.is_empty() {
        StringMatch::Regex(value.regex.clone())
    } else if !value.prefix.is_empty() {
        StringMatch::Prefix(value.prefix.clone())
    } else {
        StringMatch::Exact(value.exact.clone())
    }
}
