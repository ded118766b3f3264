//! Step, background, pre-promotion and post-promotion analysis.

use rollweir_api::analysis::CachedRun;
use rollweir_api::{AnalysisPhase, AnalysisRunRef, PauseReason, RolloutAnalysis, RolloutStatus};

use super::{abort, free_name, gated_update, is_failure, is_named_after, is_numbered};
use crate::analysis::RunPurpose;
use crate::plan::{EventLevel, Kind};
use crate::rollout::blue_green::has_preview_pods;
use crate::rollout::draft::{Cause, Draft};
use crate::rollout::view::View;

fn purposes(status: &RolloutStatus) -> [RunPurpose; 4] {
    let step = RunPurpose::Step(status.current_step_index.unwrap_or(0));
    [RunPurpose::Background, step, RunPurpose::PrePromotion, RunPurpose::PostPromotion]
}

fn named(status: &RolloutStatus, purpose: RunPurpose) -> Option<&AnalysisRunRef> {
    match purpose {
        RunPurpose::Step(_) => status.canary.current_step_analysis_run_status.as_ref(),
        RunPurpose::Background => status.canary.current_background_analysis_run_status.as_ref(),
        RunPurpose::PrePromotion => status.blue_green.pre_promotion_analysis_run_status.as_ref(),
        RunPurpose::PostPromotion => status.blue_green.post_promotion_analysis_run_status.as_ref(),
    }
}

fn slot(status: &mut RolloutStatus, purpose: RunPurpose) -> &mut Option<AnalysisRunRef> {
    match purpose {
        RunPurpose::Step(_) => &mut status.canary.current_step_analysis_run_status,
        RunPurpose::Background => &mut status.canary.current_background_analysis_run_status,
        RunPurpose::PrePromotion => &mut status.blue_green.pre_promotion_analysis_run_status,
        RunPurpose::PostPromotion => &mut status.blue_green.post_promotion_analysis_run_status,
    }
}

fn title(purpose: RunPurpose) -> &'static str {
    match purpose {
        RunPurpose::Step(_) => "Step-based analysis",
        RunPurpose::Background => "Background analysis",
        RunPurpose::PrePromotion => "Blue/green pre-promotion analysis",
        RunPurpose::PostPromotion => "Blue/green post-promotion analysis",
    }
}

pub fn named_runs(status: &RolloutStatus) -> impl Iterator<Item = &AnalysisRunRef> {
    purposes(status).into_iter().filter_map(|purpose| named(status, purpose))
}

/// What the spec asks for this purpose at the status's step.
fn analysis<'a>(view: &View<'a>, status: &RolloutStatus, purpose: RunPurpose) -> Option<&'a RolloutAnalysis> {
    let analysis = match purpose {
        RunPurpose::Step(index) => return view.spec.steps().get(usize::try_from(index).ok()?)?.analysis.as_deref(),
        RunPurpose::Background => {
            let has_started = |analysis: &&RolloutAnalysis| {
                status.current_step_index.is_none_or(|index| index >= analysis.starting_step.unwrap_or(0))
            };
            view.spec.canary()?.analysis.as_ref().filter(has_started)
        }
        RunPurpose::PrePromotion => view.spec.blue_green()?.pre_promotion_analysis.as_ref(),
        RunPurpose::PostPromotion => view.spec.blue_green()?.post_promotion_analysis.as_ref(),
    };
    analysis.filter(|analysis| !analysis.templates.is_empty())
}

fn find<'a>(view: &View<'a>, name: &str) -> Option<&'a CachedRun> {
    view.snapshot.runs.iter().find(|run| run.metadata.name == name).map(AsRef::as_ref)
}

/// True too when the spec asks for no such analysis.
pub fn has_passed(view: &View, status: &RolloutStatus, purpose: RunPurpose) -> bool {
    analysis(view, status, purpose).is_none()
        || named(status, purpose).and_then(|run| find(view, &run.name)).is_some_and(CachedRun::passed)
}

/// False while a background analysis is due and does not exist yet.
pub fn is_background_watching(view: &View, status: &RolloutStatus) -> bool {
    gated_update(view, status).is_none()
        || analysis(view, status, RunPurpose::Background).is_none()
        || named(status, RunPurpose::Background).is_some_and(|run| find(view, &run.name).is_some())
}

/// Stops naming a run that is not for this revision and step.
fn drop_if_obsolete(view: &View, purpose: RunPurpose, draft: &mut Draft) {
    let Some(named) = named(&draft.status, purpose) else { return };
    let is_current = match gated_update(view, &draft.status) {
        // A blue-green Rollout goes on showing the runs that decided it.
        None => matches!(purpose, RunPurpose::PrePromotion | RunPurpose::PostPromotion) && named.status.is_final(),
        Some(update) => {
            let is_ours = find(view, &named.name)
                .map_or(!draft.failures().is_taken(Kind::AnalysisRun, &named.name), |run| !run.cut_short);
            let is_asked_for = analysis(view, &draft.status, purpose).is_some();
            is_ours && is_asked_for && is_named_after(&named.name, &update.run_name(purpose), '.')
        }
    };
    if !is_current {
        *slot(&mut draft.status, purpose) = None;
    }
}

pub fn judge(view: &View, draft: &mut Draft) {
    let resumed = draft.is_resumed();
    for purpose in purposes(&draft.status) {
        drop_if_obsolete(view, purpose, draft);
        let Some(named) = named(&draft.status, purpose).filter(|_| gated_update(view, &draft.status).is_some()) else {
            continue;
        };
        let (Some(run), reported) = (find(view, &named.name), named.status) else { continue };
        let name = run.metadata.name.clone();
        if run.phase != reported {
            let level = if is_failure(run.phase) { EventLevel::Warning } else { EventLevel::Detail };
            draft.announce(
                level,
                &format!("AnalysisRun{}", run.phase),
                format!("{} {name} is {}", title(purpose), run.phase),
            );
        }
        *slot(&mut draft.status, purpose) =
            Some(AnalysisRunRef { name, status: run.phase, message: run.message.to_string() });
        if is_failure(run.phase) {
            abort(view, draft, &format!("{} phase error/failed", title(purpose)), &run.message);
        } else if run.phase == AnalysisPhase::Inconclusive && resumed && reported == run.phase {
            // Resuming asks for another try. Only skipping the step overrides the result.
            *slot(&mut draft.status, purpose) = None;
            draft.end_pause(&PauseReason::InconclusiveAnalysisRun);
        } else if run.phase == AnalysisPhase::Inconclusive {
            draft.pause(PauseReason::InconclusiveAnalysisRun, view.stamp());
            draft.wait(Cause::Planned, format!("paused, as AnalysisRun {} is inconclusive", run.metadata.name));
        }
    }
}

fn may_start(view: &View, status: &RolloutStatus, purpose: RunPurpose) -> bool {
    let has_switched = status.blue_green.active_selector == view.revisions.hash;
    let is_due = match purpose {
        RunPurpose::Step(_) => status.pause_conditions.is_empty(),
        RunPurpose::Background => true,
        RunPurpose::PrePromotion => {
            let has_pods = view.spec.blue_green().is_some_and(|strategy| has_preview_pods(view, strategy));
            has_pods && !has_switched && !status.blue_green.scale_up_preview_check_point
        }
        RunPurpose::PostPromotion => has_switched && view.new_available() >= view.replicas(),
    };
    is_due && is_numbered(view) && status.pause_condition(&PauseReason::InconclusiveAnalysisRun).is_none()
}

pub fn start(view: &View, draft: &mut Draft) {
    for purpose in purposes(&draft.status) {
        drop_if_obsolete(view, purpose, draft);
        let status = &draft.status;
        let (Some(update), Some(analysis)) = (gated_update(view, status), analysis(view, status, purpose)) else {
            continue;
        };
        let name = named(status, purpose).map(|run| run.name.clone());
        if let Some(run) = name.as_ref().and_then(|name| find(view, name)) {
            if !run.phase.is_final() && purpose != RunPurpose::Background {
                draft.wait(Cause::Planned, format!("AnalysisRun {} is running", run.metadata.name));
            }
        } else if !may_start(view, status, purpose) {
            continue;
        } else if let Some(name) = name {
            match update.new_run(purpose, analysis, &view.snapshot.templates, &name) {
                Ok(write) => draft.write(write, Vec::new()),
                Err(error) => draft.wait(Cause::Write, format!("cannot create AnalysisRun {name}: {error}")),
            }
        } else {
            let is_taken =
                |name: &str| find(view, name).is_some() || draft.failures().is_taken(Kind::AnalysisRun, name);
            let name = free_name(&update.run_name(purpose), '.', is_taken);
            *slot(&mut draft.status, purpose) = Some(AnalysisRunRef { name, ..AnalysisRunRef::default() });
        }
    }
}
