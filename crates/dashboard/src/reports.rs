//! Polls the leading controller's reports, for as long as someone looks at them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;
use rollweir_access::{AdminPort, Cluster};
use rollweir_api::admin::{BudgetReport, Delivery};
use rollweir_releases::report::Report;
use serde::Serialize;
use tokio::sync::{Notify, watch};

const PERIOD: Duration = Duration::from_secs(2);
/// The charts' span. Polling goes on for this long after the last look, so that they have no gap for who comes back.
const SPAN: Duration = Duration::from_secs(600);

/// Where the controller is. With none of these, it is looked for by its Lease.
pub struct Controller {
    pub address: Option<String>,
    pub namespace: Option<String>,
    pub instance_id: Option<String>,
}

pub struct Reports {
    controller: Controller,
    cluster: Cluster,
    pub latest: Mutex<Latest>,
    /// Until when the budget is wanted, and the deliveries.
    wanted: Mutex<[Option<Instant>; 2]>,
    is_wanted: Notify,
    pub changes: watch::Sender<()>,
}

#[derive(Default)]
pub struct Latest {
    pub budget: Option<BudgetReport>,
    pub releases: Report,
    pub history: VecDeque<Sample>,
    pub deliveries: Option<Vec<Delivery>>,
    pub problem: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Sample {
    at: Timestamp,
    processes: Vec<Use>,
}

#[derive(Clone, Serialize)]
struct Use {
    name: String,
    grant: f64,
    used: f64,
    waiting: u64,
}

impl Reports {
    pub fn new(controller: Controller, cluster: Cluster) -> Self {
        Self {
            controller,
            cluster,
            latest: Mutex::default(),
            wanted: Mutex::default(),
            is_wanted: Notify::new(),
            changes: watch::Sender::new(()),
        }
    }

    pub fn want_budget(&self) {
        self.want(0, SPAN);
    }

    pub fn want_deliveries(&self) {
        self.want(1, SPAN / 20);
    }

    fn want(&self, index: usize, span: Duration) {
        self.wanted.lock()[index] = Some(Instant::now() + span);
        self.is_wanted.notify_one();
    }

    /// Never returns.
    pub async fn follow(&self) {
        let mut port = None;
        loop {
            let wanted = self.wanted.lock().map(|until| until.is_some_and(|until| Instant::now() < until));
            if wanted == [false; 2] {
                *self.latest.lock() = Latest::default();
                self.is_wanted.notified().await;
                continue;
            }
            let problem = self.poll(&mut port, wanted).await.err().map(|error| format!("{error:#}"));
            // Few may read the admin port, and they need not be refused every two seconds.
            let pause = if problem.is_some() { 5 * PERIOD } else { PERIOD };
            self.latest.lock().problem = problem;
            self.changes.send_replace(());
            tokio::time::sleep(pause).await;
        }
    }

    async fn poll(&self, port: &mut Option<AdminPort>, [wants_budget, wants_deliveries]: [bool; 2]) -> Result<()> {
        let Controller { address, namespace, instance_id } = &self.controller;
        let port = match (port.take(), address) {
            (Some(found), _) => port.insert(found),
            (None, Some(address)) => port.insert(AdminPort::direct(address)?),
            (None, None) => {
                port.insert(AdminPort::proxied(&self.cluster, namespace.as_deref(), instance_id.as_deref()).await?)
            }
        };
        if wants_budget {
            let (budget, releases) = tokio::try_join!(port.report(), port.releases())?;
            let (mut latest, at) = (self.latest.lock(), Timestamp::now());
            let processes = budget.processes.iter().map(|it| Use {
                name: it.name.clone(),
                grant: it.grant.as_ref().map_or(0.0, |grant| grant.qps),
                used: it.used_qps,
                waiting: it.waiting(),
            });
            latest.history.retain(|sample| sample.at + SPAN > at);
            latest.history.push_back(Sample { at, processes: processes.collect() });
            (latest.budget, latest.releases) = (Some(budget), releases);
        }
        if wants_deliveries {
            let deliveries = port.deliveries().await?;
            self.latest.lock().deliveries = Some(deliveries);
        }
        Ok(())
    }
}
