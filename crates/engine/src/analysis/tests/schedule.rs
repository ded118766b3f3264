//! When measurements start, and what they cost.

use super::*;

#[test]
fn each_measurement_costs_one_write_and_no_kubernetes_event() {
    let mut bench = Bench::of(json!({"count": "3", "interval": "10s"}), &[]);
    assert_eq!(bench.finish(), ("Successful", ""));
    assert_eq!((&bench.measured_at[..], bench.writes.len()), (&[0, 10, 20][..], 3));
    assert_eq!(bench.status()["runSummary"], json!({"count": 1, "successful": 1}));
    assert_eq!(bench.status()["completedAt"], "2027-01-15T08:00:20Z");

    let mut failing = Bench::of(json!({}), &[Some(0.0)]);
    let probe = failing.begin().remove(0);
    failing.answer(&probe);
    let events = failing.plan().plan.actions.remove(0).events;
    assert!(events.len() == 2 && events.iter().all(|event| event.level == crate::plan::EventLevel::Detail));
}

#[test]
fn the_initial_delay_counts_from_the_start_and_an_error_is_retried_after_ten_seconds() {
    let mut bench = Bench::of(json!({"count": 2, "interval": "1m", "initialDelay": "5s"}), &[None]);
    bench.finish();
    assert_eq!(bench.measured_at, [5, 15, 75]);
    assert_eq!((&bench.result()["count"], &bench.result()["error"]), (&json!(2), &json!(1)));
}

#[test]
fn an_interval_below_a_second_does_not_spin() {
    let mut bench = Bench::of(json!({"count": 3, "interval": "0s"}), &[]);
    bench.finish();
    assert_eq!(bench.measured_at, [0, 1, 2]);
}

#[test]
fn a_restart_keeps_counts_and_schedule() {
    let mut bench = Bench::of(json!({"count": 4, "interval": "10s"}), &[]);
    bench.run_until(15);
    (bench.memory, bench.now) = (RunMemory::default(), START + SignedDuration::from_secs(17));
    bench.finish();
    assert_eq!((&bench.measured_at[..], &bench.result()["count"]), (&[0, 10, 20, 30][..], &json!(4)));
}

#[test]
fn measuring_goes_on_while_writes_wait_and_nothing_is_counted_twice() {
    let mut bench = Bench::of(json!({"interval": "10s"}), &[]);
    for _ in 0..15 {
        bench.begin().iter().for_each(|probe| bench.answer(probe));
        bench.now += SignedDuration::from_secs(10);
    }
    assert_eq!(bench.measured_at.len(), 10);
    // The write goes through, and we never hear that it did.
    let unaware = bench.memory.clone();
    bench.write();
    bench.memory = unaware;
    bench.write();
    assert_eq!((&bench.result()["count"], bench.writes.len()), (&json!(10), 1));
}

#[test]
fn only_the_latest_measurements_are_kept() {
    let metrics = ["few", "default"].map(|name| web(name, json!({"count": 12, "interval": "1s"})));
    let mut bench = Bench::new(json!({"metrics": metrics, "measurementRetention": [{"metricName": "^f", "limit": 3}]}));
    bench.finish();
    let kept = |index: usize| bench.status()["metricResults"][index]["measurements"].as_array().unwrap().len();
    assert_eq!((kept(0), kept(1), &bench.result()["count"]), (3, 10, &json!(12)));
}

#[test]
fn a_finished_run_expires_by_its_own_strategy_or_else_by_the_default() {
    let expiry = |patch: Value| {
        let mut bench = Bench::of(json!({}), &[]);
        let default_ttl = Some(SignedDuration::from_secs(1000));
        assert_eq!(expires_at(&bench.cached(), default_ttl), None);
        json_patch::merge(&mut bench.run, &patch);
        bench.finish();
        expires_at(&bench.cached(), default_ttl).map(|time| time.as_second() - START.as_second() - 1)
    };
    let strategy = |ttl: Value| json!({"spec": {"ttlStrategy": ttl}});
    assert_eq!(expiry(strategy(json!({"secondsAfterSuccess": 5, "secondsAfterCompletion": 9}))), Some(5));
    assert_eq!(expiry(strategy(json!({"secondsAfterFailure": 5, "secondsAfterCompletion": 9}))), Some(9));
    assert_eq!(expiry(strategy(json!({"secondsAfterFailure": 5}))), None);
    assert_eq!(expiry(json!({})), Some(1000));
    assert_eq!(expiry(json!({"metadata": {"ownerReferences": [{"kind": "StatefulSet"}]}})), None);
}
