//! What one viewer is sent of a screen: a first frame, and another whenever it changes.

mod budget;
mod fleet;
mod rollout;

use std::collections::{BTreeSet, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::future::{select_all, try_join_all};
use tokio::sync::watch;

pub use self::budget::BudgetScreen;
pub use self::fleet::FleetScreen;
pub use self::rollout::RolloutScreen;
use crate::app::App;
use crate::failure::Failure;
use crate::viewers::{Right, Viewer};

/// Changes come in bursts, which are sent as one.
const SHORTEST_FRAME: Duration = Duration::from_millis(200);
/// Even if nothing changes, the viewer's rights may have.
const LONGEST_FRAME: Duration = Duration::from_secs(5);
/// The page takes a longer silence for a lost connection.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// How many namespaces are asked about for one frame, so that the first rows do not wait for the last.
const QUESTIONS_PER_FRAME: usize = 20;

pub struct Frame {
    pub json: String,
    /// False while more is about to follow.
    pub is_whole: bool,
}

pub trait Screen: Send + 'static {
    /// With `is_update`, it may leave out what earlier frames have told.
    fn frame(
        &mut self,
        app: &App,
        viewer: &Viewer,
        is_update: bool,
    ) -> impl Future<Output = Result<Frame, Failure>> + Send;

    fn changes(&self, app: &App) -> Vec<watch::Receiver<()>>;
}

/// Waits until the screen is whole.
pub async fn once(app: &App, viewer: &Viewer, mut screen: impl Screen) -> Result<Response, Failure> {
    const PATIENCE: Duration = Duration::from_secs(60);
    let whole = async {
        loop {
            match screen.frame(app, viewer, false).await? {
                Frame { json, is_whole: true } => {
                    return Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response());
                }
                _ => tokio::time::sleep(SHORTEST_FRAME).await,
            }
        }
    };
    let late = |_| Failure::new(StatusCode::GATEWAY_TIMEOUT, "the cluster is still being read; try again");
    tokio::time::timeout(PATIENCE, whole).await.map_err(late)?
}

/// Server-sent events. A frame is made only once the last has been taken, so a slow viewer fills no buffer.
pub async fn stream(app: Arc<App>, viewer: Arc<Viewer>, mut screen: impl Screen) -> Result<Response, Failure> {
    let crowded = |_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, "too many pages are open");
    let (place, mut changes) = (app.streams.clone().try_acquire_owned().map_err(crowded)?, screen.changes(&app));
    changes.iter_mut().for_each(watch::Receiver::mark_unchanged);
    let first = screen.frame(&app, &viewer, false).await?;
    let opening = Event::default().data(&first.json);
    let later = futures::stream::unfold(Some((screen, changes, first, place)), move |state| {
        let (app, viewer) = (app.clone(), viewer.clone());
        async move {
            let (mut screen, mut changes, mut last, place) = state?;
            loop {
                tokio::time::sleep(SHORTEST_FRAME).await;
                if last.is_whole {
                    let any = select_all(changes.iter_mut().map(|it| Box::pin(it.changed())));
                    let _ = tokio::time::timeout(LONGEST_FRAME, any).await;
                }
                match screen.frame(&app, &viewer, true).await {
                    Ok(frame) if frame.json == last.json => last = frame,
                    Ok(frame) => {
                        return Some((Event::default().data(&frame.json), Some((screen, changes, frame, place))));
                    }
                    Err(failure) => {
                        return Some((Event::default().event("failure").data(failure.body().to_string()), None));
                    }
                }
            }
        }
    });
    let events = futures::StreamExt::chain(futures::stream::iter([opening]), later);
    Ok(Sse::new(futures::StreamExt::map(events, Ok::<_, Infallible>))
        .keep_alive(KeepAlive::new().interval(HEARTBEAT))
        .into_response())
}

/// Those of these namespaces in which the viewer has a right, and whether all have been asked about.
async fn allowed(
    viewer: &Viewer,
    right: Right,
    namespaces: BTreeSet<String>,
) -> Result<(HashSet<String>, bool), Failure> {
    if namespaces.is_empty() || viewer.ask(right, "").await? {
        return Ok((namespaces.into_iter().collect(), true));
    }
    let mut open: Vec<_> = namespaces
        .iter()
        .map(|it| (viewer.recall(right, it), it))
        .filter(|(it, _)| it.is_none_or(|(_, is_recent)| !is_recent))
        .collect();
    // A right that may have been withdrawn is asked about before one that may have been given.
    open.sort_by_key(|(answer, _)| answer.map_or(1, |(is_allowed, _)| if is_allowed { 0 } else { 2 }));
    try_join_all(open.iter().take(QUESTIONS_PER_FRAME).map(|(_, namespace)| viewer.ask(right, namespace))).await?;
    let is_whole = open.iter().skip(QUESTIONS_PER_FRAME).all(|(answer, _)| answer.is_some());
    Ok((
        namespaces
            .into_iter()
            .filter(|it| viewer.recall(right, it).is_some_and(|(is_allowed, _)| is_allowed))
            .collect(),
        is_whole,
    ))
}

fn encode(frame: &impl serde::Serialize, is_whole: bool) -> Result<Frame, Failure> {
    Ok(Frame { json: serde_json::to_string(frame).map_err(anyhow::Error::from)?, is_whole })
}
