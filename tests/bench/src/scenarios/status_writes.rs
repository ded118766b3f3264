//! What each write of a Rollout's status was for, which the audit log does not tell.

use std::collections::HashMap;
use std::convert::Infallible;

use rollweir_tests::{Cluster, Value, items, name_of};

/// Notes the Rollout and the purpose of every change of a status, until it is dropped.
pub async fn follow(cluster: &Cluster, writes: &mut Vec<(String, &'static str)>) -> Infallible {
    let (mut changes, mut last) = (cluster.watch("Rollout"), HashMap::new());
    while let Some(change) = changes.recv().await {
        for rollout in change.into_present() {
            let (name, status) = (name_of(&rollout), &rollout["status"]);
            if let Some(earlier) = last.insert(name.to_owned(), status.clone()).filter(|earlier| earlier != status) {
                writes.push((name.to_owned(), purpose(&earlier, status)));
            }
        }
    }
    std::future::pending().await
}

/// The first that applies.
fn purpose(earlier: &Value, later: &Value) -> &'static str {
    let differs = |pointer| earlier.pointer(pointer) != later.pointer(pointer);
    let is_new = |pointer| differs(pointer) && later.pointer(pointer).is_some();
    let condition = |status: &Value, kind: &str, field: &str| {
        items(&status["conditions"]).iter().find(|it| it["type"] == kind).map(|it| it[field].clone())
    };
    let turned = |kind, field| condition(earlier, kind, field) != condition(later, kind, field);
    let runs = ["/canary/currentStepAnalysisRunStatus/name", "/blueGreen/prePromotionAnalysisRunStatus/name"];
    match () {
        () if differs("/observedGeneration") => "status: the new generation",
        () if differs("/stableRS") => "status: the promotion",
        () if is_new("/pauseConditions/0/startTime") => "status: a pause begins",
        () if runs.into_iter().any(is_new) => "status: the run's name",
        () if turned("Healthy", "status") => "status: the end",
        () if turned("Waiting", "reason") => "status: a wait",
        () => "status: steps, weights and counts",
    }
}
