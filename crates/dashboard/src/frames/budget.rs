//! The controller's budget and its release gates, without the names of namespaces that the viewer may not see.

use std::collections::BTreeSet;

use axum::http::StatusCode;
use rollweir_views::budget::trouble;
use serde_json::json;
use tokio::sync::watch;

use super::{Frame, Screen, allowed, encode};
use crate::app::App;
use crate::failure::Failure;
use crate::viewers::{SEE_ROLLOUTS, Viewer};

pub struct BudgetScreen;

impl Screen for BudgetScreen {
    async fn frame(&mut self, app: &App, viewer: &Viewer, _: bool) -> Result<Frame, Failure> {
        let namespaces: BTreeSet<_> = app.fleet.lock().rows.keys().map(|(namespace, _)| namespace.clone()).collect();
        let (visible, is_asked) = allowed(viewer, SEE_ROLLOUTS, namespaces).await?;
        if visible.is_empty() && !viewer.may(SEE_ROLLOUTS, app.cluster.namespace()).await? {
            Failure::unless(
                !is_asked || !app.feeds.has_rollouts(),
                StatusCode::FORBIDDEN,
                "You may not list Rollouts in any namespace.",
            )?;
            return encode(&json!({"budget": null, "problem": null}), false);
        }
        app.reports.want_budget();
        let latest = app.reports.latest.lock();
        let mut gates = latest.releases.clone();
        gates.queued.retain(|it| visible.contains(&it.namespace));
        gates.limits.retain(|it| it.namespace.is_empty() || visible.contains(&it.namespace));
        gates.freezes.retain(|it| it.namespaces.is_empty() || it.namespaces.iter().any(|it| visible.contains(it)));
        for brake in gates.limits.iter_mut().filter_map(|limit| limit.halted.as_mut()) {
            brake.aborted.retain(|it| it.split_once('/').is_some_and(|(namespace, _)| visible.contains(namespace)));
        }
        let troubles: Vec<_> = latest.budget.iter().flat_map(|it| &it.processes).filter_map(trouble).collect();
        let frame = json!({"budget": latest.budget, "troubles": troubles, "history": latest.history, "gates": gates, "problem": latest.problem});
        encode(&frame, is_asked && (latest.budget.is_some() || latest.problem.is_some()))
    }

    fn changes(&self, app: &App) -> Vec<watch::Receiver<()>> {
        vec![app.reports.changes.subscribe()]
    }
}
