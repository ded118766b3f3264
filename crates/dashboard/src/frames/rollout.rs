//! One Rollout, with those of its objects that the viewer may see.

use std::sync::Arc;

use axum::http::StatusCode;
use futures::future::try_join_all;
use jiff::Timestamp;
use rollweir_views::detail::Detail;
use rollweir_views::{Objects, decode};
use serde_json::json;
use tokio::sync::watch;

use super::{Frame, Screen, encode};
use crate::app::App;
use crate::failure::Failure;
use crate::feeds::KINDS;
use crate::fleet::Key;
use crate::pages::Page;
use crate::viewers::{SEE_ROLLOUTS, STEER, Viewer};

pub struct RolloutScreen {
    key: Key,
    page: Arc<Page>,
}

impl RolloutScreen {
    pub fn new(app: &App, key: Key) -> Self {
        Self { page: app.pages.open(&key), key }
    }
}

impl Screen for RolloutScreen {
    async fn frame(&mut self, app: &App, viewer: &Viewer, _: bool) -> Result<Frame, Failure> {
        let (namespace, name) = &self.key;
        let refusal = format!("You may not list the Rollouts of the namespace {namespace}.");
        Failure::unless(viewer.may(SEE_ROLLOUTS, namespace).await?, StatusCode::FORBIDDEN, &refusal)?;
        let rights = try_join_all(KINDS.map(|(_, right)| viewer.may(right, namespace)));
        let may_steer = async { Ok(app.flags.allows_actions() && viewer.may(STEER, namespace).await?) };
        let (rights, may_steer, ()) =
            tokio::try_join!(rights, may_steer, self.page.load(&app.cluster, app.feeds.epoch()))?;
        let hidden: Vec<_> = KINDS.iter().zip(rights).filter(|(_, may)| !may).map(|((kind, _), _)| *kind).collect();

        let (objects, unread) = {
            let contents = self.page.contents.lock();
            let shown = contents.objects.iter().filter(|((kind, _), _)| !hidden.contains(kind));
            let failed = contents
                .unread
                .iter()
                .filter(|(kind, _)| !hidden.contains(kind))
                .map(|(kind, why)| format!("{kind}s: {why}"));
            let unread = hidden.iter().map(|kind| format!("{kind}s: you may not list them")).chain(failed).collect();
            (shown.map(|(_, object)| object.clone()).collect::<Objects>(), unread)
        };
        let missing =
            || Failure::new(StatusCode::NOT_FOUND, format!("The namespace {namespace} has no Rollout {name}."));
        let unreadable = |error| Failure::new(StatusCode::UNPROCESSABLE_ENTITY, format!("{error:#}"));
        let rollout = decode(objects.named("Rollout", name).ok_or_else(missing)?).map_err(unreadable)?;

        let mut frame = json!(Detail::of(rollout, objects, unread, Timestamp::now()));
        app.reports.want_deliveries();
        let latest = app.reports.latest.lock();
        let own = |all: &[rollweir_api::admin::Delivery]| {
            json!(Vec::from_iter(all.iter().rev().filter(|it| (&it.namespace, &it.name) == (namespace, name))))
        };
        frame["notifications"] = latest.deliveries.as_deref().map(own).unwrap_or_default();
        (frame["controllerProblem"], frame["outage"], frame["maySteer"]) =
            (json!(latest.problem), json!(app.feeds.outage()), may_steer.into());
        encode(&frame, true)
    }

    fn changes(&self, app: &App) -> Vec<watch::Receiver<()>> {
        vec![self.page.changes.subscribe(), app.reports.changes.subscribe()]
    }
}
