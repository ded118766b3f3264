//! Joins the pool's accounts and the plugins' states into one [`BudgetReport`].

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rollweir_api::admin::{BudgetReport, GrantReport, LaneReport, OWN_LIMITER, PluginReport, ProcessReport};
use rollweir_budget::{AccountReport, CONTROLLER, LaneUsage};
use tokio::time::{Instant, sleep};

use super::Sources;

const SAMPLE_PERIOD: Duration = Duration::from_secs(2);

/// Rates are taken over the last 4 to 6 seconds.
const SAMPLES_KEPT: usize = 3;

pub struct Reporter {
    sources: Sources,
    started: Instant,
    samples: Mutex<VecDeque<Sample>>,
}

/// Each process's requests so far.
struct Sample {
    at: Instant,
    requests: HashMap<String, u64>,
}

impl Reporter {
    pub fn start(sources: Sources) -> Arc<Self> {
        let reporter = Arc::new(Self { sources, started: Instant::now(), samples: Mutex::default() });
        let sampler = reporter.clone();
        tokio::spawn(async move {
            loop {
                sampler.sample();
                sleep(SAMPLE_PERIOD).await;
            }
        });
        reporter
    }

    pub fn report(&self) -> BudgetReport {
        let pool = self.sources.pool.report();
        let mut processes: Vec<_> = pool.accounts.iter().map(|account| self.process(account)).collect();
        for plugin in self.sources.host.report() {
            let state = plugin.state.as_str().to_owned();
            let status = Some(PluginReport { state, message: plugin.message, restarts: plugin.restarts });
            match processes.iter_mut().skip(1).find(|process| process.name == plugin.name) {
                Some(process) => {
                    process.plugin = status;
                    process.limited_by =
                        plugin.at_own_limiter.then(|| OWN_LIMITER.to_owned()).or(process.limited_by.take());
                }
                None => processes.push(ProcessReport { name: plugin.name, plugin: status, ..Default::default() }),
            }
        }
        BudgetReport {
            leader: self.sources.validity.borrow().is_some_and(|until| Instant::now() < until),
            uptime_seconds: self.started.elapsed().as_secs_f64(),
            qps: pool.total.qps,
            burst: pool.total.burst,
            effective_qps: pool.effective_qps,
            throttled: pool.throttled,
            config_refused: self.sources.metrics.config_refusal(),
            processes,
        }
    }

    fn process(&self, account: &AccountReport) -> ProcessReport {
        let limit = match account.at_own_limit && account.name != CONTROLLER {
            true => format!("plugins[{}].budget.maxQps", account.name),
            false => "budget.qps".to_owned(),
        };
        ProcessReport {
            name: account.name.clone(),
            plugin: None,
            grant: account.grant.map(|grant| GrantReport {
                mode: grant.mode.as_str().to_owned(),
                qps: grant.rate.qps,
                burst: grant.rate.burst,
            }),
            usage_unreported: account.unreported,
            used_qps: self.recent_rate(account),
            limited_by: (account.waiting() > 0).then_some(limit),
            lanes: account.lanes.iter().map(lane).collect(),
        }
    }

    fn recent_rate(&self, account: &AccountReport) -> f64 {
        let samples = self.samples.lock();
        let Some(oldest) = samples.front() else { return 0. };
        let before = oldest.requests.get(&account.name).copied().unwrap_or(0);
        requests(account).saturating_sub(before) as f64 / oldest.at.elapsed().max(SAMPLE_PERIOD).as_secs_f64()
    }

    fn sample(&self) {
        let accounts = self.sources.pool.report().accounts;
        let requests = accounts.iter().map(|account| (account.name.clone(), requests(account))).collect();
        let mut samples = self.samples.lock();
        samples.push_back(Sample { at: Instant::now(), requests });
        if samples.len() > SAMPLES_KEPT {
            samples.pop_front();
        }
    }
}

fn requests(account: &AccountReport) -> u64 {
    account.lanes.iter().map(|lane| lane.requests).sum()
}

fn lane(usage: &LaneUsage) -> LaneReport {
    LaneReport {
        lane: usage.lane.as_str().to_owned(),
        requests: usage.requests,
        waited_seconds: usage.waited.as_secs_f64(),
        waiting: usage.waiting,
    }
}
