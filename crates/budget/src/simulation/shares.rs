//! Who gets what under contention: minimums, weights, lanes and ranks, and what a 429 changes.

use std::time::Duration;

use fastrand::Rng;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::{PLUGIN_LANES, Server, any_terms, seconds};
use crate::{Account, Admission, Grant, Lane, Meter, Mode, Pool, Priority, Rate, Terms};

const TOTAL: Rate = Rate { qps: 20.0, burst: 40 };

/// Keeps requests waiting at each priority, until the result is dropped.
pub fn saturate(server: &Server, process: usize, meter: Meter, priorities: &[Priority]) -> JoinSet<()> {
    let sender = |priority| {
        let (server, meter) = (server.clone(), meter.clone());
        async move {
            loop {
                let mut permit = meter.acquire(priority).await;
                permit.spend();
                server.receive(process, priority);
                seconds(0.02).await;
            }
        }
    };
    priorities.repeat(8).into_iter().map(sender).collect()
}

async fn admit(pool: &Pool, terms: Terms) -> (Admission, Account) {
    let account = pool.account("plugin");
    (account.admit(terms).await, account)
}

fn uncapped(weight: f64) -> Terms {
    Terms { grant: Grant { mode: Mode::Pooled, rate: TOTAL }, min_qps: 1.0, weight }
}

fn progress(rank: u64) -> [Priority; 1] {
    [Priority { lane: Lane::Progress, rank }]
}

impl Server {
    fn count(&self, process: usize) -> f64 {
        self.arrivals(|arrival| arrival.process == process).len() as f64
    }
}

#[tokio::test(start_paused = true)]
async fn everyone_gets_their_minimum_no_lane_starves_and_nothing_is_wasted() {
    for seed in 0..20 {
        let mut random = Rng::with_seed(seed);
        let total = Rate { qps: 1.0 + random.f64() * 40.0, burst: random.u32(2..60) };
        let (pool, server) = (Pool::new(total), Server::default());
        let mut any_priorities = {
            let mut random = random.fork();
            move || -> Vec<_> {
                let count = random.usize(1..=4);
                let lanes = random.choose_multiple(PLUGIN_LANES, count);
                lanes.into_iter().map(|lane| Priority { lane, rank: random.u64(..) }).collect()
            }
        };
        let (mut processes, mut held) = (vec![(pool.meter(), total.controller_minimum().qps)], Vec::new());
        for terms in any_terms(&mut random, total, &[Mode::Pooled]) {
            let plugin = admit(&pool, terms).await;
            processes.push((plugin.0.meter(), terms.min_qps));
            held.push(plugin);
        }
        let demands: Vec<_> = processes.iter().map(|_| any_priorities()).collect();
        let _work: Vec<_> =
            (0..processes.len()).map(|i| saturate(&server, i, processes[i].0.clone(), &demands[i])).collect();

        let duration = 2000.0 / total.qps;
        seconds(duration).await;
        assert!(server.arrivals(|_| true).len() >= 1980, "seed {seed} wasted budget");
        for (process, (_, min_qps)) in processes.iter().enumerate() {
            let (got, owed) = (server.count(process), min_qps * duration);
            assert!(got >= owed * 0.99 - 2.0, "seed {seed}: {got} of {owed}");
            for Priority { lane, .. } in &demands[process] {
                let served = server.arrivals(|arrival| (arrival.process, arrival.lane) == (process, *lane)).len();
                assert!(served as f64 >= (got / 50.0).floor(), "seed {seed}: {lane:?} of {process} got {served}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_saturated_plugin_alone_gets_all_but_the_lease() {
    let (pool, server) = (Pool::new(TOTAL), Server::default());
    let plugin = admit(&pool, uncapped(1.0)).await;
    let _work = saturate(&server, 1, plugin.0.meter(), &[Lane::Recovery.into()]);
    for _ in 0..30 {
        let asked = Instant::now();
        pool.meter().acquire(Lane::Lease.into()).await.spend();
        assert!(asked.elapsed().as_secs_f64() <= 1.1 / TOTAL.qps);
        tokio::time::sleep_until(asked + Duration::from_secs(2)).await;
    }
    assert!(server.count(1) >= 0.97 * 60.0 * TOTAL.qps);
}

#[tokio::test(start_paused = true)]
async fn beyond_the_minimums_shares_follow_weights_whatever_the_ranks() {
    let (pool, server) = (Pool::new(TOTAL), Server::default());
    let (light, heavy) = (admit(&pool, uncapped(1.0)).await, admit(&pool, uncapped(2.0)).await);
    let _light = saturate(&server, 1, light.0.meter(), &progress(1));
    let _heavy = saturate(&server, 2, heavy.0.meter(), &progress(2));
    seconds(100.0).await;
    assert!((server.count(1) - 700.0).abs() < 10.0 && (server.count(2) - 1300.0).abs() < 10.0);
}

#[tokio::test(start_paused = true)]
async fn lanes_and_then_ranks_order_requests_across_processes() {
    let (pool, server) = (Pool::new(TOTAL), Server::default());
    let plugin = admit(&pool, Terms { min_qps: 0.0, ..uncapped(1.0) }).await;
    let other = admit(&pool, Terms { min_qps: 0.0, ..uncapped(1.0) }).await;
    let asks = [(&plugin, Lane::Bulk, 4), (&other, Lane::Progress, 3), (&plugin, Lane::Progress, 2)];
    let asks = asks.into_iter().chain([(&other, Lane::Progress, 1), (&plugin, Lane::Recovery, 9)]);
    let requests = asks.map(|(account, lane, rank)| {
        let (permit, server) = (account.0.meter().acquire(Priority { lane, rank }), server.clone());
        async move {
            let mut permit = permit.await;
            permit.spend();
            server.receive(1, permit.priority());
        }
    });
    requests.collect::<JoinSet<_>>().join_all().await;
    assert_eq!(server.arrivals(|_| true).iter().map(|arrival| arrival.rank).collect::<Vec<_>>(), [9, 1, 2, 3, 4]);
}

#[tokio::test(start_paused = true)]
async fn a_frozen_plugin_does_not_drain_the_pool() {
    let (pool, server) = (Pool::new(TOTAL), Server::default());
    let frozen = admit(&pool, uncapped(1.0)).await;
    let _never_answered: Vec<_> = (0..1000).map(|_| frozen.0.meter().acquire(Lane::Recovery.into())).collect();
    let _work = saturate(&server, 0, pool.meter(), &progress(0));
    seconds(30.0).await;
    assert!(server.count(0) >= 30.0 * TOTAL.qps - f64::from(crate::MAX_UNANSWERED) - 1.0);
}

#[tokio::test(start_paused = true)]
async fn a_429_pauses_all_but_the_lease_and_the_rate_climbs_back() {
    let (pool, server) = (Pool::new(TOTAL), Server::default());
    for _refused_together in 0..10 {
        pool.throttled(Duration::from_secs(3));
    }
    assert_eq!(pool.report().effective_qps, 10.0);
    let _work = saturate(&server, 0, pool.meter(), &progress(0));
    pool.meter().acquire(Lane::Lease.into()).await.spend();
    seconds(2.9).await;
    assert_eq!(server.count(0), 0.0);
    seconds(1.05).await;
    assert!((10.0..=12.0).contains(&server.count(0)), "{}", server.count(0));
    seconds(5.0).await;
    assert_eq!(pool.report().effective_qps, TOTAL.qps);
}
