//! `promote`: lets a Rollout go on.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use rollweir_api::{AnalysisPhase, Rollout};
use rollweir_engine::rollout::is_at_gate;
use serde_json::{Value, json};

use crate::cluster::{Cluster, decode};
use crate::context::Context;
use crate::health::is_observed;
use crate::selection::Selection;

pub const ATTEMPTS: usize = 30;
pub const RECHECK: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Promote {
    #[command(flatten)]
    selection: Selection,
    /// Skip all remaining steps, pauses and analysis
    #[arg(long)]
    full: bool,
}

impl Promote {
    pub async fn run(self, context: &Context) -> Result<()> {
        let Some(subjects) = self.selection.named() else {
            let applies = |it: &Rollout| if self.full { is_under_way(it) } else { is_paused(it) };
            let act = async |cluster: &Cluster, listed: &Rollout| promote_listed(cluster, listed, self.full).await;
            return self
                .selection
                .for_each(if self.full { "promote fully" } else { "promote" }, applies, act, context)
                .await;
        };
        let name = subjects.one_rollout()?;
        let cluster = context.connect().await?;
        let (object, outcome) = promote(&cluster, &name, self.full).await?;
        context.printer.confirm(&object, outcome)
    }
}

pub fn is_under_way(Rollout { status, .. }: &Rollout) -> bool {
    !status.is_fully_promoted() && !status.abort
}

fn is_paused(rollout: &Rollout) -> bool {
    rollout.spec.paused || !rollout.status.pause_conditions.is_empty()
}

/// Returns the Rollout, and what was done to it.
pub async fn promote(cluster: &Cluster, name: &str, full: bool) -> Result<(Value, &'static str)> {
    promote_if(cluster, name, full, |_| true).await
}

/// Promotes only what was listed, so that no step is skipped for a pause that has ended meanwhile.
async fn promote_listed(cluster: &Cluster, listed: &Rollout, full: bool) -> Result<(Value, &'static str)> {
    let is_as_listed = |now: &Rollout| {
        now.status.current_pod_hash == listed.status.current_pod_hash
            && if full {
                is_under_way(now)
            } else {
                now.status.pause_conditions == listed.status.pause_conditions && is_paused(now)
            }
    };
    promote_if(cluster, &listed.metadata.name, full, is_as_listed).await
}

async fn promote_if(
    cluster: &Cluster,
    name: &str,
    full: bool,
    is_meant: impl Fn(&Rollout) -> bool,
) -> Result<(Value, &'static str)> {
    let (mut object, moved_on) = promote_status(cluster, name, full, is_meant).await?;
    let was_paused = object["spec"]["paused"] == true;
    if was_paused {
        object = cluster.patch("Rollout", name, &json!({"spec": {"paused": false}})).await?;
    }
    let outcome = match (moved_on, was_paused) {
        (true, _) if full => "fully promoted",
        (true, _) => "promoted",
        (false, true) => "resumed",
        (false, false) => "has nothing to promote",
    };
    Ok((object, outcome))
}

/// The patch is guarded, so that a step index worked out from one status never lands on another.
async fn promote_status(
    cluster: &Cluster,
    name: &str,
    full: bool,
    is_meant: impl Fn(&Rollout) -> bool,
) -> Result<(Value, bool)> {
    for _ in 0..ATTEMPTS {
        let object: Value = cluster.get("Rollout", name).await?;
        let rollout: Rollout = decode(&object)?;
        ensure!(is_meant(&rollout), "it has moved on since it was listed, and is left alone");
        let patch = if full { full_promotion(&rollout) } else { next_step(&rollout)? };
        match patch {
            Some(patch) => {
                if let Some(patched) =
                    cluster.patch_status(name, &patch, Some(&rollout.metadata.resource_version)).await?
                {
                    return Ok((patched, true));
                }
            }
            // Straight after a new image, the status still says that the last update is done.
            None if !is_observed(&rollout) && !rollout.spec.paused => tokio::time::sleep(RECHECK).await,
            None => return Ok((object, false)),
        }
    }
    bail!("the controller has not caught up with this Rollout's last change; see `explain`, and try again")
}

fn full_promotion(Rollout { status, .. }: &Rollout) -> Option<Value> {
    (!status.is_fully_promoted()).then(|| json!({"promoteFull": true}))
}

/// The status patch that ends the current pause or else skips the current step.
fn next_step(rollout: &Rollout) -> Result<Option<Value>> {
    let Rollout { spec, status, .. } = rollout;
    let following = rollout.current_step().and(status.current_step_index).map(|index| index + 1);
    let step_analysis = status.canary.current_step_analysis_run_status.as_ref();
    if !status.pause_conditions.is_empty() {
        return Ok(Some(match following {
            Some(index) if step_analysis.is_some_and(|run| run.status == AnalysisPhase::Inconclusive) => {
                json!({"pauseConditions": null, "controllerPause": false, "currentStepIndex": index})
            }
            _ => json!({"pauseConditions": null}),
        }));
    }
    // Undoing a `pause` must not also skip the step, which may be an analysis.
    if spec.paused {
        return Ok(None);
    }
    ensure!(!status.abort, "the update is aborted: start it again with `retry`, or force it with `promote --full`");
    let message = &status.message;
    ensure!(!is_at_gate(status), "a release gate holds the update ({message}); `explain` says how to let it through");
    Ok(following.map(|index| json!({"pauseConditions": null, "currentStepIndex": index})))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(paused: bool, status: Value) -> Result<Option<Value>> {
        let canary = json!({"steps": [{"pause": {}}, {"analysis": {}}]});
        next_step(&decode(&json!({"spec": {"paused": paused, "strategy": {"canary": canary}}, "status": status}))?)
    }

    #[test]
    fn a_pause_is_ended_and_any_other_step_is_skipped() {
        let paused = json!({"currentStepIndex": 0, "pauseConditions": [{"reason": "CanaryPauseStep"}]});
        assert_eq!(patch(false, paused).unwrap(), Some(json!({"pauseConditions": null})));
        assert_eq!(patch(false, json!({"currentStepIndex": 1})).unwrap().unwrap()["currentStepIndex"], 2);
        assert_eq!(patch(false, json!({"currentStepIndex": 2})).unwrap(), None);
    }

    #[test]
    fn an_inconclusive_analysis_is_overridden() {
        let status = json!({
            "currentStepIndex": 1,
            "pauseConditions": [{"reason": "InconclusiveAnalysisRun"}],
            "canary": {"currentStepAnalysisRunStatus": {"name": "run", "status": "Inconclusive"}},
        });
        let expected = json!({"pauseConditions": null, "controllerPause": false, "currentStepIndex": 2});
        assert_eq!(patch(false, status).unwrap(), Some(expected));
    }

    #[test]
    fn no_step_is_skipped_by_resuming_or_while_aborted() {
        assert_eq!(patch(true, json!({"currentStepIndex": 1})).unwrap(), None);
        assert!(patch(false, json!({"currentStepIndex": 0, "abort": true})).is_err());
    }
}
