//! The proxy that meters plugins, with the check behind it. That records each request, and can hold requests back or cut watches.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use http::{Method, Request, StatusCode};
use parking_lot::Mutex;
use rollweir_metering::{Answer, Identity, Refusal, Upstream, streamed};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::metering::refusal;

#[derive(Clone)]
pub struct Seen {
    pub at: Instant,
    pub method: Method,
    pub path: String,
    pub is_write: bool,
}

pub struct Proxy {
    shared: Arc<Shared>,
    pub server: Arc<rollweir_metering::Proxy>,
}

struct Shared {
    client: kube::Client,
    seen: Mutex<Vec<Seen>>,
    holding: watch::Sender<bool>,
    cut: Mutex<CancellationToken>,
}

impl Proxy {
    pub async fn start(client: kube::Client, namespace: &str) -> Result<Self> {
        let shared = Arc::new(Shared {
            client,
            seen: Mutex::default(),
            holding: watch::Sender::new(false),
            cut: Mutex::default(),
        });
        let (identity, folder) = (Identity::new()?, std::env::temp_dir());
        let server = rollweir_metering::Proxy::start(&identity, shared.clone(), &folder, namespace).await?.into();
        Ok(Self { shared, server })
    }

    pub fn requests_since(&self, start: Instant) -> Vec<Seen> {
        self.shared.seen.lock().iter().filter(|seen| seen.at >= start).cloned().collect()
    }

    pub fn writes_since(&self, start: Instant) -> Vec<Seen> {
        self.requests_since(start).into_iter().filter(|seen| seen.is_write).collect()
    }

    /// New requests wait until [`Self::resume`].
    pub fn hold(&self) {
        self.shared.holding.send_replace(true);
    }

    /// Lets the waiting reads through, and answers the waiting writes with a conflict, which invites another try.
    pub fn resume(&self) {
        self.shared.holding.send_replace(false);
    }

    /// Ends the open watches, which invites new ones.
    pub fn cut_watches(&self) {
        std::mem::take(&mut *self.shared.cut.lock()).cancel();
    }
}

impl Upstream for Shared {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Answer, Refusal>> {
        let (method, uri) = (request.method().clone(), request.uri());
        let is_write = !method.is_safe() && !uri.query().is_some_and(|query| query.contains("dryRun=All"));
        self.seen.lock().push(Seen { at: Instant::now(), method, path: uri.path().to_owned(), is_write });
        Box::pin(async move {
            if *self.holding.borrow() {
                self.holding.subscribe().wait_for(|holding| !holding).map(drop).await;
                if is_write {
                    return Err(Refusal::new(StatusCode::CONFLICT, "the check held this write back"));
                }
            }
            let answer = streamed(self.client.send(request.map(Into::into)).await.map_err(refusal)?);
            let cut = self.cut.lock().clone().cancelled_owned();
            Ok(answer.map(|body| body.take_until(cut).boxed()))
        })
    }
}
