//! Stands in the pool's queue on a pooled plugin's behalf.

use std::collections::HashMap;

use futures::future::{AbortHandle, Abortable, BoxFuture, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use rollweir_budget::{Meter, Permit};
use rollweir_protocol::{unix_micros_after, v1};

use crate::loss::Loss;

const MOST_OPEN: usize = 20_000;

enum Request {
    Waiting(AbortHandle),
    Granted(Permit),
}

pub(crate) struct Permits {
    meter: Meter,
    open: HashMap<u64, Request>,
    waiting: FuturesUnordered<Abortable<BoxFuture<'static, (u64, Permit)>>>,
}

impl Permits {
    pub fn new(meter: Meter) -> Self {
        Self { meter, open: HashMap::new(), waiting: FuturesUnordered::new() }
    }

    pub fn ask(&mut self, request: v1::PermitRequest) -> Result<(), Loss> {
        let id = request.id;
        if self.open.len() >= MOST_OPEN {
            return Err(Loss::Violation("it has over 20,000 permit requests open"));
        }
        if self.open.contains_key(&id) {
            return Err(Loss::Violation("it used a permit request's id twice"));
        }
        let permit = self.meter.acquire(request.priority.unwrap_or_default().into());
        let (permit, cancel) = abortable(permit.map(move |permit| (id, permit)).boxed());
        self.waiting.push(permit);
        self.open.insert(id, Request::Waiting(cancel));
        Ok(())
    }

    pub fn done(&mut self, done: v1::PermitDone) {
        match self.open.remove(&done.id) {
            Some(Request::Waiting(cancel)) => cancel.abort(),
            Some(Request::Granted(mut permit)) if !done.unused => permit.spend(),
            _ => {}
        }
    }

    /// The next permit to pass on. Safe to cancel.
    pub async fn granted(&mut self) -> v1::Permit {
        while let Some(outcome) = self.waiting.next().await {
            if let Ok((id, permit)) = outcome {
                let expires_unix_micros = unix_micros_after(permit.time_left());
                self.open.insert(id, Request::Granted(permit));
                return v1::Permit { id, expires_unix_micros };
            }
        }
        std::future::pending().await
    }
}

impl Drop for Permits {
    /// A plugin that has died may have used any permit that it held.
    fn drop(&mut self) {
        for request in self.open.values_mut() {
            if let Request::Granted(permit) = request {
                permit.spend();
            }
        }
    }
}
