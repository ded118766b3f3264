//! The fleet's rows: all at first, and then those that have changed or gone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;
use tokio::sync::watch;

use super::{Frame, Screen, allowed, encode};
use crate::app::App;
use crate::failure::Failure;
use crate::fleet::{Key, Row};
use crate::viewers::{SEE_PODS, SEE_ROLLOUTS, Viewer};

/// Each row that was sent, and whether with its pods.
#[derive(Default)]
pub struct FleetScreen(BTreeMap<Key, (Arc<Row>, bool)>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rows<'a> {
    rollouts: Vec<&'a RawValue>,
    removed: Vec<String>,
    is_whole: bool,
    /// Whether the viewer may list all the Rollouts that are served.
    sees_all: bool,
    outage: Option<String>,
}

impl Screen for FleetScreen {
    async fn frame(&mut self, app: &App, viewer: &Viewer, is_update: bool) -> Result<Frame, Failure> {
        let namespaces = |test: fn(&Row) -> bool| -> BTreeSet<String> {
            let fleet = app.fleet.lock();
            let borrowed: BTreeSet<_> =
                fleet.rows.iter().filter(|(_, row)| test(row)).map(|((namespace, _), _)| namespace).collect();
            borrowed.into_iter().cloned().collect()
        };
        let (is_listed, sees_all) =
            (app.feeds.has_rollouts(), viewer.may(SEE_ROLLOUTS, app.cluster.namespace()).await?);
        let (visible, is_asked) = allowed(viewer, SEE_ROLLOUTS, namespaces(|_| true)).await?;
        let troubled =
            namespaces(|row| row.with_pods.is_some()).into_iter().filter(|it| visible.contains(it)).collect();
        let (with_pods, _) = allowed(viewer, SEE_PODS, troubled).await?;

        if !is_update {
            self.0.clear();
        }
        let (fleet, mut rollouts) = (app.fleet.lock(), Vec::new());
        let gone = self.0.extract_if(.., |key, _| !visible.contains(&key.0) || !fleet.rows.contains_key(key));
        let removed = gone.map(|((namespace, name), _)| format!("{namespace}/{name}")).collect();
        for (key, row) in fleet.rows.iter().filter(|((namespace, _), _)| visible.contains(namespace)) {
            let closer = row.with_pods.as_deref().filter(|_| with_pods.contains(&key.0));
            if self.0.get(key).is_none_or(|(sent, had_pods)| !Arc::ptr_eq(sent, row) || *had_pods != closer.is_some()) {
                self.0.insert(key.clone(), (row.clone(), closer.is_some()));
                rollouts.push(closer.unwrap_or(&row.plain));
            }
        }
        let is_whole = is_listed && is_asked;
        encode(&Rows { rollouts, removed, is_whole, sees_all, outage: app.feeds.outage() }, is_whole)
    }

    fn changes(&self, app: &App) -> Vec<watch::Receiver<()>> {
        vec![app.feeds.changes.subscribe()]
    }
}
