//! The promise: whatever the demand, delays, crashes and grants, no interval holds more than `burst + qps × t`.

use std::time::Duration;

use fastrand::Rng;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::{PLUGIN_LANES, Server, any_terms, seconds};
use crate::{Account, Lane, MAX_UNANSWERED, Meter, Mode, Pool, Priority, Rate, Terms};

/// The audit log's allowance for jitter.
const JITTER: f64 = 0.25;

/// One simulated process.
#[derive(Clone)]
struct Process {
    index: usize,
    server: Server,
    random: Rng,
}

impl Process {
    fn fork(&mut self) -> Self {
        Self { random: self.random.fork(), ..self.clone() }
    }

    /// Sends bursts of requests, between idle spells long enough for any bucket to fill.
    async fn work(mut self, meter: Meter) {
        let mut requests = JoinSet::new();
        loop {
            let frozen_for = if self.random.u8(..4) == 0 { self.random.f64() * 8.0 } else { 0.0 };
            let thaw = Instant::now() + Duration::from_secs_f64(frozen_for);
            for _ in 0..self.random.usize(1..60) {
                requests.spawn(self.fork().request(meter.clone(), thaw));
            }
            seconds(self.random.f64() * 10.0).await;
            if self.random.bool() {
                requests.abort_all();
                seconds(self.random.f64() * 10.0).await;
            }
        }
    }

    async fn request(mut self, meter: Meter, thaw: Instant) {
        let priority = Priority { lane: PLUGIN_LANES[self.random.usize(..4)], rank: self.random.u64(..5) };
        loop {
            let mut permit = meter.acquire(priority).await;
            sleep_until(thaw).await;
            seconds(self.random.f64().powi(4) * 0.3).await;
            if self.random.u8(..10) == 0 {
                return;
            }
            if !permit.has_expired() {
                permit.spend();
                self.server.receive(self.index, priority);
                return seconds(self.random.f64().powi(4) * 2.0).await;
            }
        }
    }

    /// A plugin that is admitted, works, crashes and is admitted again, without end.
    async fn crash_loop(mut self, account: Account, terms: Terms) {
        loop {
            let admission = account.admit(terms).await;
            let meter = match terms.grant.mode {
                Mode::Pooled | Mode::Metered => admission.meter(),
                Mode::Reserved => Pool::full(terms.grant.rate).meter(),
            };
            let lifetime = self.random.f64().powi(2) * 20.0;
            tokio::select! {
                () = self.fork().work(meter) => {}
                () = seconds(lifetime) => {}
            }
            seconds(0.001).await;
            drop(admission);
            seconds(self.random.f64().powi(4) * 5.0).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_total_and_each_ceiling_hold_under_any_demand_delay_and_crashes() {
    for seed in 0..30 {
        let mut random = Rng::with_seed(seed);
        let total = Rate { qps: 0.5 + random.f64() * 30.0, burst: random.u32(4..60) };
        let terms = any_terms(&mut random, total, &[Mode::Pooled, Mode::Reserved]);
        let mut controller = Process { index: 0, server: Server::default(), random };
        for _restart in 0..2 {
            let (pool, mut processes) = (Pool::new(total), JoinSet::new());
            processes.spawn(controller.fork().work(pool.meter()));
            for (index, terms) in terms.iter().enumerate() {
                let plugin = Process { index: index + 1, ..controller.fork() };
                processes.spawn(plugin.crash_loop(pool.account("plugin"), *terms));
            }
            seconds(20.0 + controller.random.f64() * 30.0).await;
            processes.shutdown().await;
        }
        let server = controller.server;
        assert!(server.arrivals(|_| true).len() > 10, "seed {seed} sent next to nothing");
        assert!(server.excess(total, JITTER, |_| true) <= 0.0, "seed {seed}: {total:?} {terms:?}");
        for (index, terms) in terms.iter().enumerate() {
            let excess = server.excess(terms.grant.rate, JITTER, |arrival| arrival.process == index + 1);
            assert!(excess <= 0.0, "seed {seed}: {terms:?} is exceeded by {excess}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn requests_held_up_on_the_way_arrive_within_the_bound_without_any_allowance() {
    let total = Rate { qps: 20.0, burst: 40 };
    let (pool, server, mut requests) = (Pool::full(total), Server::default(), JoinSet::new());
    let stall_ends = Instant::now() + Duration::from_secs(5);
    for _ in 0..200 {
        let (meter, server) = (pool.meter(), server.clone());
        requests.spawn(async move {
            let mut permit = meter.acquire(Lane::Progress.into()).await;
            permit.spend();
            sleep_until(stall_ends).await;
            server.receive(0, permit.priority());
        });
    }
    seconds(4.0).await;
    let mut aborts = Vec::new();
    while pool.report().accounts[0].unanswered < MAX_UNANSWERED {
        aborts.push(pool.meter().acquire(Lane::Recovery.into()).await);
    }
    assert_eq!(aborts.len(), 4, "stuck steps leave room for aborts");
    pool.meter().acquire(Lane::Lease.into()).await;
    assert!(Instant::now() < stall_ends, "the lease waited behind the cap");
    drop(aborts);
    requests.join_all().await;
    assert!(server.excess(total, 0.0, |_| true) <= 0.0);
}

#[tokio::test(start_paused = true)]
async fn stalls_of_under_a_second_bunch_nothing_however_small_the_burst() {
    for seed in 0..15 {
        let mut random = Rng::with_seed(seed);
        let total = Rate { qps: 5.0 + random.f64() * 60.0, burst: random.u32(1..12) };
        let (pool, server, began) = (Pool::new(total), Server::default(), Instant::now());
        let request = |_| {
            let (permit, server) = (pool.meter().acquire(Lane::Progress.into()), server.clone());
            async move {
                let mut permit = permit.await;
                permit.spend();
                // The way to the server is shut for the first 0.9 s of every 3.
                seconds((0.9 - began.elapsed().as_secs_f64() % 3.0).max(0.01)).await;
                server.receive(0, permit.priority());
            }
        };
        (0..400).map(request).collect::<JoinSet<_>>().join_all().await;
        assert!(server.excess(total, JITTER, |_| true) <= 0.0, "seed {seed}: {total:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn changing_the_total_back_and_forth_mints_nothing() {
    let (small, large) = (Rate { qps: 10.0, burst: 5 }, Rate { qps: 10.0, burst: 500 });
    let (pool, server) = (Pool::new(small), Server::default());
    let _work = super::shares::saturate(&server, 0, pool.meter(), &[Lane::Progress.into()]);
    for total in [large, small].repeat(50) {
        pool.reconfigure(total);
        seconds(0.1).await;
    }
    assert!((99..=100).contains(&server.arrivals(|_| true).len()));
}
