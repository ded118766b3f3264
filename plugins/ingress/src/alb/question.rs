//! What AWS is asked about one Rollout, and what comes of its answer. No I/O.

use rollweir_plugin_sdk::v1::{ApplyResponse, Backend, Verdict};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub namespace: String,
    /// Empty for a blue-green Rollout, which has no weights to check.
    pub ingresses: Vec<String>,
    pub port: u16,
    pub stable: Backend,
    /// The canary's first, and then any experiment's.
    pub others: Vec<(String, u32)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    Asking,
    /// With the fields for the Rollout's status.
    Confirmed(String),
    /// AWS shows something else.
    Differs(String),
    /// AWS cannot be asked, or shows nothing of this Rollout.
    Unknown(String),
}

/// How much hangs on the answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stakes {
    /// Nothing has moved since the plugin started. Only the status is wanted.
    None,
    /// Traffic is going back to stable, which must not depend on AWS being reachable.
    Retreat,
    Advance,
}

impl Question {
    pub fn canary_weight(&self) -> u32 {
        self.others.first().map_or(0, |(_, weight)| *weight)
    }

    pub fn stakes(&self, earlier: Option<&Self>, has_written: bool, is_recovery: bool) -> Stakes {
        let is_all_stable = self.others.iter().all(|(_, weight)| *weight == 0);
        let falls = earlier.is_none_or(|earlier| self.canary_weight() < earlier.canary_weight());
        match () {
            () if self.ingresses.is_empty() => Stakes::Advance,
            () if is_all_stable && earlier.is_none() && !has_written => Stakes::None,
            () if is_all_stable || (is_recovery && falls) => Stakes::Retreat,
            () => Stakes::Advance,
        }
    }

    /// Whether the stable Service may have been pointed at pods that AWS has not been seen to know. A promotion does
    /// that while the Service has no weight.
    pub fn needs_target_check(&self, checked_hash: Option<&str>) -> bool {
        let hash = &self.stable.pod_template_hash;
        !hash.is_empty()
            && checked_hash.map_or(self.stable.weight == 0 || self.ingresses.is_empty(), |checked| checked != hash)
    }
}

impl Finding {
    pub fn holds_back(&self, stakes: Stakes) -> bool {
        !matches!((self, stakes), (Self::Confirmed(_), _) | (_, Stakes::None) | (Self::Unknown(_), Stakes::Retreat))
    }

    /// Amends the answer for an Ingress that holds the wanted state.
    pub fn amend(self, stakes: Stakes, applied: ApplyResponse) -> ApplyResponse {
        let reason = match self {
            Self::Confirmed(status_json) => return ApplyResponse { verified: true, status_json, ..applied },
            _ if !self.holds_back(stakes) => return applied,
            Self::Asking => "AWS has yet to answer".to_owned(),
            Self::Differs(reason) | Self::Unknown(reason) => reason,
        };
        ApplyResponse { verdict: Verdict::Pending.into(), reason, ..applied }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(canary: u32, hash: &str) -> Question {
        let stable = Backend { weight: 100 - canary, pod_template_hash: hash.into(), ..Backend::default() };
        Question {
            ingresses: vec!["web".into()],
            stable,
            others: vec![("canary".into(), canary)],
            ..Question::default()
        }
    }

    #[test]
    fn only_a_rise_waits_for_an_aws_that_cannot_be_asked() {
        let holds = |now: u32, earlier: Option<u32>, is_recovery, finding: &Finding| {
            let stakes =
                at(now, "a").stakes(earlier.map(|weight| at(weight, "a")).as_ref(), earlier.is_some(), is_recovery);
            finding.clone().amend(stakes, ApplyResponse::default()).verdict() == Verdict::Pending
        };
        let (unknown, differs) = (Finding::Unknown("down".into()), Finding::Differs("20".into()));
        assert!(
            holds(20, Some(0), false, &unknown)
                && holds(20, None, false, &unknown)
                && holds(40, Some(20), true, &unknown)
        );
        assert!(!holds(0, Some(20), false, &unknown) && !holds(20, Some(40), true, &unknown));
        assert!(holds(0, Some(20), true, &differs) && holds(0, Some(20), true, &Finding::Asking));
        assert!(!holds(0, None, false, &Finding::Asking), "a restart at rest changes no status");
    }

    #[test]
    fn targets_are_checked_when_the_stable_service_may_have_moved() {
        assert!(at(100, "b").needs_target_check(Some("a")) && at(100, "b").needs_target_check(None));
        assert!(!at(100, "a").needs_target_check(Some("a")) && !at(20, "a").needs_target_check(None));
    }
}
