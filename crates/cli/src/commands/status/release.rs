//! Judges one release as its Rollout changes. A Healthy Rollout is no success if it is Healthy on another revision.

use std::fmt;

use clap::ValueEnum;
use rollweir_api::{ConditionType, Phase, Rollout, Workload};
use serde::Serialize;

use rollweir_views::health::{Health, images_of, is_observed, step_of};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Until {
    Healthy,
    /// Paused, or Healthy if no pause comes
    Paused,
}

#[derive(Clone, Copy)]
pub struct Goal {
    pub revision: Option<i64>,
    pub until: Until,
}

/// Of several Rollouts, the greatest decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Reached,
    #[default]
    Open,
    /// The revision that was asked for is yet to come.
    NotBegun,
    Failed,
}

#[derive(Serialize)]
pub struct Standing {
    name: String,
    namespace: String,
    #[serde(flatten)]
    health: Health,
    revision: Option<i64>,
    images: Vec<String>,
    step: Option<String>,
    /// Why the release has failed, whatever the phase.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaced: Option<String>,
    #[serde(skip)]
    pub verdict: Verdict,
}

#[derive(Default)]
pub struct Release {
    /// The hash that was stable when an update was first seen under way.
    origin: Option<String>,
    /// The revision of that update, or of a later one.
    revision: Option<i64>,
}

impl Release {
    pub fn assess(&mut self, rollout: &Rollout, workload: Option<&Workload>, goal: Goal) -> Standing {
        let Rollout { metadata, spec, status } = rollout;
        // Right after a change to the workload, nothing in the Rollout shows that its status is out of date.
        let seen: Option<i64> = status.workload_observed_generation.parse().ok();
        let is_behind = seen.is_some() && seen < workload.map(|it| it.metadata.generation);
        let mut health = if is_behind { Health::awaiting("the new workload") } else { Health::of(rollout) };
        let revision = metadata.revision();
        let reversal = (is_observed(rollout) && !is_behind).then(|| self.reversal(rollout)).flatten();
        let replaced = match goal.revision.zip(revision) {
            Some((wanted, now)) if now > wanted => Some(format!("revision {wanted} was replaced by revision {now}")),
            _ => reversal.filter(|_| goal.revision.is_none()),
        };
        let is_invalid = health.phase == Phase::Degraded && status.condition(&ConditionType::InvalidSpec).is_some();
        let verdict = match (&health.phase, goal.revision) {
            _ if replaced.is_some() || is_invalid => Verdict::Failed,
            (_, Some(wanted)) if revision < Some(wanted) => {
                health = Health::awaiting(&format!("revision {wanted}"));
                Verdict::NotBegun
            }
            (Phase::Degraded, _) => Verdict::Failed,
            (Phase::Healthy, _) => Verdict::Reached,
            (Phase::Paused, _) if goal.until == Until::Paused => Verdict::Reached,
            _ => Verdict::Open,
        };
        let (name, namespace) = (metadata.name.clone(), metadata.namespace.to_string());
        let images = images_of(workload.map_or(&spec.template, Workload::pod_template));
        Standing { name, namespace, health, revision, images, step: step_of(rollout), replaced, verdict }
    }

    fn reversal(&mut self, Rollout { metadata, status, .. }: &Rollout) -> Option<String> {
        if self.origin.as_ref() == Some(&status.current_pod_hash) {
            let revision = self.revision.unwrap_or_default();
            return Some(format!(
                "revision {revision} was undone: the Rollout went back to the version that it had before"
            ));
        }
        if !status.is_fully_promoted() && !status.stable_rs.is_empty() {
            self.origin.get_or_insert_with(|| status.stable_rs.clone());
            self.revision = metadata.revision();
        }
        None
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.replaced {
            Some(how) => write!(formatter, "Replaced - {how}"),
            None => self.health.fmt(formatter),
        }
    }
}

#[cfg(test)]
mod tests {
    use rollweir_api::names::REVISION_ANNOTATION;
    use serde_json::json;

    use super::Verdict::{Failed, NotBegun, Open, Reached};
    use super::*;

    /// Each state is a revision, the stable and the current hash, and a phase; `unseen` is a spec that is newer.
    fn verdicts(revision: Option<i64>, until: Until, states: &[(&str, &str, &str, &str)]) -> Vec<Verdict> {
        let mut release = Release::default();
        let judge = |(number, stable, current, phase): &(&str, &str, &str, &str)| {
            let generation = if *phase == "unseen" { 2 } else { 1 };
            let metadata = json!({"generation": generation, "annotations": {REVISION_ANNOTATION: number}});
            let status =
                json!({"observedGeneration": "1", "stableRS": stable, "currentPodHash": current, "phase": phase});
            let rollout = serde_json::from_value(json!({"metadata": metadata, "status": status})).unwrap();
            release.assess(&rollout, None, Goal { revision, until }).verdict
        };
        states.iter().map(judge).collect()
    }

    #[test]
    fn a_release_that_is_undone_fails_and_one_that_is_overtaken_is_followed() {
        let plain = |states| verdicts(None, Until::Healthy, states);
        assert_eq!(plain(&[("2", "a", "b", "Paused"), ("3", "a", "a", "Healthy")]), [Open, Failed]);
        assert_eq!(plain(&[("2", "a", "b", "Paused"), ("3", "c", "c", "Healthy")]), [Open, Reached]);
        // Whoever undoes a release and then waits is waiting for the undo.
        assert_eq!(plain(&[("2", "a", "b", "unseen"), ("3", "a", "a", "Healthy")]), [Open, Reached]);
    }

    #[test]
    fn only_the_revision_that_was_asked_for_can_succeed() {
        let states = [("1", "a", "b", "Degraded"), ("2", "c", "c", "Healthy"), ("3", "d", "d", "Healthy")];
        assert_eq!(verdicts(Some(2), Until::Healthy, &states), [NotBegun, Reached, Failed]);
    }

    #[test]
    fn a_pause_ends_the_wait_only_if_that_was_asked_for() {
        let states = [("2", "a", "b", "Progressing"), ("2", "a", "b", "Paused"), ("2", "b", "b", "Healthy")];
        assert_eq!(verdicts(None, Until::Paused, &states), [Open, Reached, Reached]);
        assert_eq!(verdicts(None, Until::Healthy, &states), [Open, Open, Reached]);
    }
}
