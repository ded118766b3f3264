//! How many pods a weight asks for. The figures are Argo's, so that taking over adds and removes none.

use rollweir_api::{CanaryStrategy, IntOrString, RolloutSpec, Round, ThresholdUnit};

/// The pods of the canary and of the stable revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Split {
    pub canary: i32,
    pub stable: i32,
}

/// How far an update without routing may stray from `spec.replicas`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leeway {
    pub surge: i32,
    pub unavailable: i32,
}

pub fn leeway(spec: &RolloutSpec) -> Leeway {
    let replicas = spec.replicas();
    let pods = |limit: Option<&IntOrString>, round| {
        limit.unwrap_or(&IntOrString::from("25%")).scaled(replicas, round).unwrap_or(0).max(0)
    };
    let of_blue_green = spec.blue_green().and_then(|strategy| strategy.max_unavailable.as_ref());
    let of_canary = spec.canary().and_then(|strategy| strategy.max_unavailable.as_ref());
    let surge = pods(spec.canary().and_then(|strategy| strategy.max_surge.as_ref()), Round::Up);
    let unavailable = pods(of_canary.or(of_blue_green), Round::Down).max((surge == 0).into());
    Leeway { surge, unavailable: unavailable.min(replicas) }
}

/// Without routing, pods are the weight: the split whose share comes closest to `percent`.
pub fn split_pods(replicas: i32, percent: i32, may_surge: bool) -> Split {
    let (size, percent) = (i64::from(replicas), i64::from(percent.clamp(0, 100)));
    let (low, high) = (size * percent / 100, (size * percent + 99) / 100);
    let may_empty = percent == 0 || percent == 100 || (size == 1 && !may_surge);
    let may_round_down = |total: i64| total * percent % 100 != 50 && (low > 0 || may_empty);
    let candidates = [
        (high, size, high < size || may_empty),
        (low, size, may_round_down(size)),
        (high, size + 1, may_surge),
        (low, size + 1, may_surge && may_round_down(size + 1)),
    ];
    // In floating point, so that ties break as they do in Argo.
    let error = |canary: i64, total: i64| ((canary * 100) as f64 / total as f64 - percent as f64).abs();
    let allowed = candidates.into_iter().filter(|candidate| candidate.2 && size > 0);
    let best = allowed.min_by(|left, right| error(left.0, left.1).total_cmp(&error(right.0, right.1)));
    let (canary, total) = best.map_or((0, size), |(canary, total, _)| (canary, total));
    Split { canary: narrow(canary), stable: narrow(total - canary) }
}

/// Sizes revisions by the traffic that a router gives them.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub replicas: i32,
    /// The weight that stands for all traffic.
    pub total: i32,
    min_pods: i32,
}

impl Scale {
    pub fn of(spec: &RolloutSpec) -> Self {
        let min_pods = spec.canary().and_then(|canary| canary.min_pods_per_replica_set).unwrap_or(0);
        let replicas = spec.replicas();
        Self { replicas, total: spec.max_traffic_weight().max(1), min_pods: min_pods.min(replicas) }
    }

    pub fn pods_for(self, weight: i32) -> i32 {
        let (weight, total) = (i64::from(weight.clamp(0, self.total)), i64::from(self.total));
        self.lifted(narrow((i64::from(self.replicas) * weight + total - 1) / total))
    }

    pub fn lifted(self, pods: i32) -> i32 {
        if pods > 0 { pods.max(self.min_pods) } else { 0 }
    }

    /// The highest weight that this many pods can carry.
    pub fn weight_for(self, pods: i32) -> i32 {
        narrow(i64::from(pods) * i64::from(self.total) / i64::from(self.replicas.max(1))).min(self.total)
    }
}

/// Whether `available` pods out of `wanted` are enough to go on.
pub fn is_enough(strategy: &CanaryStrategy, available: i32, wanted: i32) -> bool {
    let threshold = strategy.replica_progress_threshold.as_ref().filter(|threshold| threshold.value >= 0);
    available >= wanted
        || threshold.is_some_and(|threshold| match threshold.unit {
            ThresholdUnit::Percent => i64::from(available) * 100 >= i64::from(threshold.value) * i64::from(wanted),
            _ => available >= threshold.value,
        })
}

/// A weight as the spec and the status write it.
pub fn signed(weight: u32) -> i32 {
    weight.try_into().unwrap_or(i32::MAX)
}

pub fn narrow(count: i64) -> i32 {
    count.max(0).try_into().unwrap_or(i32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pods_come_as_close_to_the_weight_as_they_can() {
        let cases = [
            (10, 30, true, 3, 7),
            (10, 25, true, 3, 8),
            (10, 5, true, 1, 10),
            (10, 5, false, 1, 9),
            (10, 95, true, 10, 1),
            (3, 50, true, 2, 2),
            (3, 50, false, 2, 1),
            (3, 90, false, 2, 1),
            (1, 5, true, 1, 1),
            (1, 5, false, 0, 1),
            (4, 95, true, 4, 1),
            (4, 100, true, 4, 0),
            (4, 0, true, 0, 4),
            (0, 30, true, 0, 0),
        ];
        for (replicas, percent, may_surge, canary, stable) in cases {
            assert_eq!(split_pods(replicas, percent, may_surge), Split { canary, stable }, "{percent}% of {replicas}");
        }
    }

    #[test]
    fn routed_sizes_round_up_and_respect_the_minimum() {
        let scale = Scale { replicas: 10, total: 1000, min_pods: 2 };
        assert_eq!([0, 1, 250, 1000, i32::MAX].map(|weight| scale.pods_for(weight)), [0, 2, 3, 10, 10]);
        assert_eq!(scale.weight_for(3), 300);
        assert_eq!(Scale { replicas: i32::MAX, total: i32::MAX, min_pods: 0 }.pods_for(i32::MAX), i32::MAX);
    }
}
