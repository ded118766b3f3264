//! What finished AnalysisRuns cost the live ones: a hundredth as many measure every 10 s, alone and then beside them.

use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rollweir_tests::{Endpoint, Request, Value, items, json, name_of};

use crate::bench::{Bench, seconds_between};
use crate::report::Report;
use crate::requests::count;

const INTERVAL: SignedDuration = SignedDuration::from_secs(10);
/// A run keeps ten measurements, and the window's must all be among them.
const WINDOW: Duration = Duration::from_secs(40);
/// Long enough for a round's results to be written under the default budget.
const WRITING: Duration = Duration::from_secs(7);
const SERVER_TIME: Duration = Duration::from_millis(1);
const LIVE: &str = "AnalysisRun?labelSelector=live";

/// One controller's time with the live runs.
struct Spell {
    median_late_ms: f64,
    p99_late_ms: f64,
    p99_gap_ms: f64,
    writes_per_measurement: f64,
    requests_for_finished: f64,
    resident_mib: f64,
    peak_mib: f64,
}

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let endpoint = Endpoint::start().await;
    let live = |index| live_run(bench, &endpoint, &format!("live-{index}"));
    bench.create_all(&(0..size.div_ceil(100)).map(live).collect::<Vec<_>>()).await?;
    let alone = observe(bench, &endpoint).await?;

    for start in (0..size).step_by(2000) {
        bench.say(&format!("creating finished runs: {start} of {size}"));
        let batch = (start..size.min(start + 2000)).map(|index| finished_run(bench, &endpoint, index));
        bench.create_all(&batch.collect::<Vec<_>>()).await?;
    }
    let beside = observe(bench, &endpoint).await?;
    endpoint.serve_in_turn(SERVER_TIME);
    let queued = observe(bench, &endpoint).await?;

    let mut report = Report::default();
    for (when, spell) in [("alone", &alone), ("beside the finished runs", &beside)] {
        report.add(format!("median lateness {when}, ms"), spell.median_late_ms);
        report.add(format!("99th percentile of lateness {when}, ms"), spell.p99_late_ms).at_most(100.0);
        report.add(format!("99th percentile of a gap's excess over the interval {when}, ms"), spell.p99_gap_ms);
        report.add(format!("writes per measurement {when}"), spell.writes_per_measurement).at_most(1.0);
        report.add(format!("memory {when}, MiB"), spell.resident_mib);
        report.add(format!("peak memory {when}, MiB"), spell.peak_mib);
    }
    report.add("99th percentile of lateness at a server that takes 1 ms for each in turn, ms", queued.p99_late_ms);
    report.add("requests for finished runs after the first list", beside.requests_for_finished).at_most(0.0);
    let added_kib = (beside.resident_mib - alone.resident_mib) * 1024.0;
    report.add("memory for each finished run, KiB", added_kib / size as f64).at_most(1.0);
    Ok(report)
}

/// All runs are due when the controller starts, so they measure in step: the hardest case for being on time.
async fn observe(bench: &Bench, endpoint: &Endpoint) -> Result<Spell> {
    bench.say("starting the controller");
    let (mut audit, launched) = (bench.world.audit(), Timestamp::now());
    let controller = bench.launch(bench.budget(), &[]).await?;
    let working = Timestamp::now();
    bench.say("measuring");
    tokio::time::sleep(WINDOW + WRITING).await;
    let (resident_mib, peak_mib) = (controller.resident_mib(), controller.peak_mib());
    drop(controller);

    let runs = bench.cluster.list(LIVE).await?;
    let starts = |run: &Value| -> Vec<Timestamp> {
        endpoint.hits(name_of(run)).into_iter().map(|hit| hit.at).filter(|at| *at > launched).collect()
    };
    // A run's first measurement was due while no controller ran.
    let lateness_of = |run| starts(run).into_iter().skip(1).map(move |start| lateness_ms(run, start));
    let lateness: Vec<f64> = runs.iter().flat_map(lateness_of).collect();
    let excess_ms = |pair: &[Timestamp]| seconds_between(pair[0] + INTERVAL, pair[1]) * 1000.0;
    let gaps: Vec<f64> = runs.iter().flat_map(|run| Vec::from_iter(starts(run).windows(2).map(excess_ms))).collect();

    let requests = audit.requests()?;
    let writes = count(&requests, |it| {
        it.is_write() && (it.resource == "analysisruns" || it.is_event() && it.at > working + INTERVAL)
    });
    let is_relist = |it: &Request| it.verb == "list" && it.resource == "analysisruns" && it.at > working;
    Ok(Spell {
        median_late_ms: percentile(lateness.clone(), 50),
        p99_late_ms: percentile(lateness, 99),
        p99_gap_ms: percentile(gaps, 99),
        writes_per_measurement: writes / runs.iter().map(|run| starts(run).len()).sum::<usize>() as f64,
        requests_for_finished: count(&requests, |it| it.name.starts_with("finished-") || is_relist(it)),
        resident_mib,
        peak_mib,
    })
}

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() * percent / 100).copied().unwrap_or(f64::NAN)
}

/// From one interval after the previous measurement's stored `finishedAt` to the request's arrival at the endpoint.
fn lateness_ms(run: &Value, start: Timestamp) -> f64 {
    let measurements = items(&run["status"]["metricResults"][0]["measurements"]).iter();
    let ends = measurements.filter_map(|measurement| measurement["finishedAt"].as_str()?.parse::<Timestamp>().ok());
    let due = ends.map(|end| end + INTERVAL).filter(|due| *due <= start).max();
    due.map_or(f64::INFINITY, |due| seconds_between(due, start) * 1000.0)
}

fn live_run(bench: &Bench, endpoint: &Endpoint, name: &str) -> Value {
    json!({
        "kind": "AnalysisRun",
        "metadata": {"name": name, "namespace": bench.world.namespace, "labels": {"live": "true"}},
        "spec": {"metrics": [endpoint.metric(name, json!({"interval": format!("{}s", INTERVAL.as_secs())}))]},
    })
}

/// As an operator keeps it: labelled, with ten measurements, and with a TTL of two months.
fn finished_run(bench: &Bench, endpoint: &Endpoint, index: usize) -> Value {
    let now = format!("{:.0}", Timestamp::now());
    let measurement = json!({"phase": "Successful", "value": "1", "startedAt": now, "finishedAt": now});
    let result = json!({"name": "m", "phase": "Successful", "count": 10, "successful": 10, "measurements": vec![measurement; 10]});
    json!({
        "kind": "AnalysisRun",
        "metadata": {
            "name": format!("finished-config-change-{index}"),
            "namespace": bench.world.namespace,
            "labels": {"app": "checkout", "change": index.to_string()},
        },
        "spec": {
            "metrics": [endpoint.metric("m", json!({"count": 10, "interval": "10s"}))],
            "ttlStrategy": {"secondsAfterCompletion": 60 * 24 * 3600},
        },
        "status": {"phase": "Successful", "startedAt": now, "completedAt": now, "metricResults": [result]},
    })
}
