//! Turns the reviews of a Rollout's objects into the answer to a call.

use std::collections::BTreeSet;

use super::editor::{Acknowledgement, Problem, Seen};
use super::review::{Review, Write};
use crate::v1::{ApplyResponse, Change, Observed, Preview, ReleaseResponse, Verdict};

/// More would not fit a status condition.
const MAX_REASONS: usize = 3;
/// A reason may quote a gateway, a webhook or the config, at any length.
const MAX_REASON_BYTES: usize = 1000;

#[derive(Default)]
pub(super) struct Answer {
    pub reviews: Vec<Review>,
    /// Those that no review holds.
    pub problems: Vec<Problem>,
    pub changes: Vec<Change>,
    pub observed: Option<Observed>,
    pub previews: Vec<Preview>,
}

impl Answer {
    pub fn of_problem(problem: Problem) -> Self {
        Self { problems: vec![problem], ..Self::default() }
    }

    pub fn into_apply(self) -> ApplyResponse {
        let (verdict, field, reason) = self.verdict();
        let verified = verdict == Verdict::Applied
            && self.acknowledgements().all(|(_, acknowledgement)| *acknowledgement == Acknowledgement::Accepted);
        let Self { changes, observed, previews, .. } = self;
        ApplyResponse {
            verdict: verdict.into(),
            field,
            reason,
            verified,
            changes,
            observed,
            previews,
            ..Default::default()
        }
    }

    pub fn into_release(self) -> ReleaseResponse {
        let (verdict, _, reason) = self.verdict();
        ReleaseResponse { verdict: verdict.into(), reason, changes: self.changes, ..Default::default() }
    }

    /// With the field and the reason.
    fn verdict(&self) -> (Verdict, String, String) {
        let mut blocked = Vec::new();
        for problem in self.reviews.iter().filter_map(Review::problem).chain(&self.problems) {
            match problem {
                Problem::Invalid { field, reason } => return (Verdict::Invalid, cut(field), cut(reason)),
                Problem::Blocked(reason) => blocked.push(cut(reason)),
            }
        }
        if !blocked.is_empty() {
            return (Verdict::Blocked, String::new(), join(&blocked));
        }
        let pending =
            Vec::from_iter(self.acknowledgements().filter_map(|(review, acknowledgement)| match acknowledgement {
                Acknowledgement::Pending(reason) => Some(cut(&format!("{} {reason}", review.key))),
                _ => None,
            }));
        (if pending.is_empty() { Verdict::Applied } else { Verdict::Pending }, String::new(), join(&pending))
    }

    fn acknowledgements(&self) -> impl Iterator<Item = (&Review, &Acknowledgement)> {
        let targeted = self.reviews.iter().filter(|review| review.is_targeted);
        targeted.filter_map(|review| Some((review, &review.outcome.as_ref().ok()?.acknowledgement)))
    }
}

fn cut(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_REASON_BYTES);
    if end < text.len() { format!("{}…", &text[..end]) } else { text.to_owned() }
}

fn join(reasons: &[String]) -> String {
    match reasons.split_at_checked(MAX_REASONS) {
        Some((shown, more)) if !more.is_empty() => format!("{}; and {} more", shown.join("; "), more.len()),
        _ => reasons.join("; "),
    }
}

pub(super) fn change(review: &Review, write: &Write) -> Change {
    Change { object: Some(review.key.to_ref()), summary: write.summary.clone() }
}

/// None if no weight could be read.
pub(super) fn observe(reviews: &[Review]) -> Option<Observed> {
    let mut all = Seen::default();
    let (mut stable_hashes, mut canary_hashes) = (BTreeSet::new(), BTreeSet::new());
    for seen in reviews.iter().filter_map(|review| review.outcome.as_ref().ok()).map(|finding| &finding.seen) {
        if let Some(weights) = &seen.weights {
            all.add_weights(weights.stable, weights.canary);
        }
        if let Some(hashes) = &seen.hashes {
            stable_hashes.insert(hashes.stable.clone());
            canary_hashes.insert(hashes.canary.clone());
        }
        all.rules.extend(seen.rules.iter().cloned());
    }
    let agreed = |mut hashes: BTreeSet<String>| hashes.pop_first().filter(|_| hashes.is_empty()).unwrap_or_default();
    let weights = all.weights?;
    Some(Observed {
        stable_weight: weights.stable,
        canary_weight: weights.canary,
        stable_hash: agreed(stable_hashes),
        canary_hash: agreed(canary_hashes),
        managed_rules: all.rules.into_iter().collect(),
    })
}

pub(super) fn describe(before: &Seen, after: &Seen) -> String {
    let mut parts = Vec::new();
    let mut compare = |what: &str, before: String, after: String| {
        let shown = |text: String| if text.is_empty() { "none".to_owned() } else { text };
        if before != after {
            parts.push(format!("{what} {} -> {}", shown(before), shown(after)));
        }
    };
    if let Some((before, after)) = before.weights.as_ref().zip(after.weights.as_ref()) {
        compare("canary weight", before.canary.to_string(), after.canary.to_string());
        compare("stable weight", before.stable.to_string(), after.stable.to_string());
    }
    if let Some((before, after)) = before.hashes.clone().zip(after.hashes.clone()) {
        compare("canary hash", before.canary, after.canary);
        compare("stable hash", before.stable, after.stable);
    }
    let rules = |seen: &Seen| Vec::from_iter(seen.rules.iter().map(String::as_str)).join(" ");
    compare("managed rules", rules(before), rules(after));
    if parts.is_empty() { "managed fields put right".into() } else { parts.join(", ") }
}
