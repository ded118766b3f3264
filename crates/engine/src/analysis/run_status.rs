//! The write of a run's status.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rollweir_api::ObjectMeta;
use rollweir_api::analysis::AnalysisRunStatus;

use super::setbacks::Setbacks;
use super::size::brief;
use crate::plan::{Action, Event, EventLevel, Kind, Lane};
use crate::time::whole_seconds;
use crate::write::{action, event, patch_status};

/// None if nothing has changed. `level` is that of the event for the run's end.
pub(super) fn save(
    (metadata, saved): (&ObjectMeta, &AnalysisRunStatus),
    mut status: AnalysisRunStatus,
    mut level: EventLevel,
    setbacks: &Setbacks,
    now: Timestamp,
) -> Option<Action> {
    // Argo lists results in the order they came, and a takeover has no reason to change that.
    let positions: BTreeMap<_, _> = saved.metric_results.iter().map(|result| &result.name).zip(0..).collect();
    status.metric_results.sort_by_cached_key(|result| positions.get(&result.name).copied().unwrap_or(usize::MAX));
    status.message = brief(status.message);
    status.completed_at = status.phase.is_final().then(|| whole_seconds(now));
    if status == *saved {
        return None;
    }
    if let Some((phase, message)) = setbacks.bare_status((saved.phase, &saved.message), (status.phase, &status.message))
    {
        let completed_at = phase.is_final().then(|| whole_seconds(now));
        status = AnalysisRunStatus { phase, message, completed_at, ..saved.clone() };
        level = EventLevel::Warning;
    }
    let write = patch_status(Kind::AnalysisRun, metadata, saved, &status);
    Some(Action { events: endings(saved, &status, level), ..action(Lane::Measurement, write) })
}

/// A measured ending is only a detail: as a Kubernetes Event it would cost its measurement a second write.
fn endings(saved: &AnalysisRunStatus, next: &AnalysisRunStatus, level: EventLevel) -> Vec<Event> {
    let ended: BTreeSet<_> = saved.metric_results.iter().filter(|it| it.phase.is_final()).map(|it| &it.name).collect();
    let metrics =
        next.metric_results.iter().filter(|it| it.phase.is_final() && !ended.contains(&it.name)).map(|result| {
            let message = format!("Metric '{}' Completed. Result: {}", result.name, result.phase);
            event(EventLevel::Detail, format!("Metric{}", result.phase), message)
        });
    let run = next.phase.is_final().then(|| {
        let message = format!("Analysis Completed. Result: {}. {}", next.phase, next.message);
        event(level, format!("AnalysisRun{}", next.phase), message.trim_end())
    });
    metrics.chain(run).collect()
}
