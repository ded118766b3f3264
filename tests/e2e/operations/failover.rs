//! A leader and a standby, judged by the audit log: they never write in turn.

use rollweir_tests::{App, AuditLog, Controller, Launcher, OrFail, Request, Signal, World, eventually, items};

use super::budget_report;
use super::fleet::{FAST_TRAFFIC, Fleet};

const LEASE: &str = "Lease/argo-rollouts-controller-lock";
const HOUR_LONG_LEASE: [&str; 2] = ["--leader-election-lease-duration=1h", "--leader-election-renew-deadline=30m"];

/// Slow enough that the fleet is far from done when the leader goes.
fn contender(world: &World) -> Launcher<'_> {
    world.controller().config(FAST_TRAFFIC).budget(20.0, 2).args(&[
        "--leader-elect",
        "true",
        "--leader-election-lease-duration=4s",
        "--leader-election-renew-deadline=3s",
        "--leader-election-retry-period=500ms",
    ])
}

struct Handover {
    standby: Controller,
    leaders_requests: AuditLog,
    standbys_requests: AuditLog,
}

impl Handover {
    /// The standby has an identity of its own, so that the audit log tells the two apart.
    async fn prepare(world: &World) -> Self {
        let identity = world.sandbox.identity(&world.namespace, "standby").await.or_fail();
        let (leaders_requests, standbys_requests) = (world.audit(), world.sandbox.audit_log(&identity.user).or_fail());
        let standby = contender(world).kubeconfig(&identity.kubeconfig).start().await;
        standby.until_logged("standing by").await;
        Self { standby, leaders_requests, standbys_requests }
    }

    async fn until_taken_over(&self) {
        self.standby.until_logged("leading as").await;
    }

    fn assert_clean(mut self) {
        let (old, new) = (self.leaders_requests.requests().or_fail(), self.standbys_requests.requests().or_fail());
        let is_work = |request: &&Request| request.is_write() && request.resource != "leases";
        let takeover = new.iter().find(|request| request.is_write() && request.code == Some(200)).unwrap();
        assert_eq!(takeover.resource, "leases");

        let late = old.iter().filter(is_work).find(|request| request.at >= takeover.at);
        assert!(late.is_none(), "the old leader wrote after {takeover}: {late:?}");
        let mut before = new.iter().filter(|request| request.at < takeover.at);
        let eager = before.find(|request| request.resource != "leases" && !request.resource.is_empty());
        assert!(eager.is_none(), "the standby did more than poll the Lease: {eager:?}");
        let routed = new.iter().filter(is_work).any(|request| request.process.starts_with("rollweir-plugin"));
        assert!(routed, "the standby was left no traffic to move");
    }
}

#[tokio::test]
async fn the_standby_finishes_the_fleet_of_a_killed_leader() {
    let world = World::new("failover-kill").await;
    let leader = contender(&world).start().await;
    let fleet = Fleet::deploy(&world, 2).await;
    let handover = Handover::prepare(&world).await;

    fleet.begin_update().await;
    leader.signal(Signal::SIGKILL);

    fleet.finish().await;
    handover.assert_clean();
}

#[tokio::test]
async fn a_leader_that_was_cut_off_writes_nothing_when_it_is_back() {
    let world = World::new("failover-cut").await;
    let relay = world.relay().await;
    let leader = contender(&world).kubeconfig(&relay.kubeconfig).start().await;
    let fleet = Fleet::deploy(&world, 2).await;
    let handover = Handover::prepare(&world).await;

    fleet.begin_update().await;
    relay.cut();
    handover.until_taken_over().await;
    relay.restore();

    assert!(!leader.until_exit().await.success());
    assert!(leader.log().contains("lost the Lease to"));
    fleet.finish().await;
    handover.assert_clean();
}

/// It wakes with its connections open, two updates to start and no word yet that it has been replaced.
#[tokio::test]
async fn a_leader_that_was_frozen_writes_nothing_when_it_wakes() {
    let world = World::new("failover-freeze").await;
    let leader = contender(&world).start().await;
    let fleet = Fleet::deploy(&world, 2).await;
    let handover = Handover::prepare(&world).await;

    leader.signal(Signal::SIGSTOP);
    fleet.set_images().await;
    handover.until_taken_over().await;
    leader.signal(Signal::SIGCONT);

    assert!(!leader.until_exit().await.success());
    fleet.finish().await;
    handover.assert_clean();
}

#[tokio::test]
async fn sigterm_releases_a_lease_that_would_last_an_hour() {
    let world = World::new("failover-term").await;
    let leader = contender(&world).args(&HOUR_LONG_LEASE).start().await;
    let fleet = Fleet::deploy(&world, 2).await;
    let handover = Handover::prepare(&world).await;

    fleet.begin_update().await;
    leader.signal(Signal::SIGTERM);

    assert!(leader.until_exit().await.success());
    fleet.finish().await;
    assert_eq!(world.get(LEASE).await["spec"]["leaseTransitions"], 1);
    handover.assert_clean();
}

#[tokio::test]
async fn renewals_pass_a_backlog_and_cost_one_request_each() {
    let world = World::new("lease-backlog").await;
    for index in 0..30 {
        world.create_app(&App::plain(&format!("app-{index}")).replicas(0)).await;
    }
    // However slow the server is, no renewal is then given up and followed by a read.
    let launcher = world.controller().args(&HOUR_LONG_LEASE).args(&["--leader-election-retry-period=250ms"]);
    let leader = launcher.budget(7.0, 1).start().await;
    let waiting = || async {
        let report = budget_report(&leader).await;
        items(&report["processes"][0]["lanes"]).iter().filter_map(|lane| lane["waiting"].as_u64()).sum::<u64>()
    };
    eventually("a backlog", || async { (waiting().await > 10).then_some(()) }).await;

    let mut audit = world.audit();
    let mut renewals =
        || audit.requests().or_fail().into_iter().filter(|it| it.resource == "leases").collect::<Vec<_>>();
    let enough = || std::future::ready(Some(renewals()).filter(|renewals| renewals.len() >= 5));
    let renewals = eventually("five renewals", enough).await;

    assert!(waiting().await > 0, "the renewals waited for the backlog to clear");
    assert!(renewals.iter().all(|request| request.verb == "update"), "{renewals:?}");
}
