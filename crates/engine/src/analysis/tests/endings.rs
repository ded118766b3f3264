//! Conditions, limits, and the ways in which a run ends.

use super::*;

const PASS: Option<f64> = Some(1.0);
const FAIL: Option<f64> = Some(0.0);
const NEITHER: Option<f64> = Some(0.5);

#[test]
fn conditions_combine_as_in_argo() {
    for (success, failure, expected) in [
        ("", "", "Successful"),
        ("true", "", "Successful"),
        ("false", "", "Failed"),
        ("", "true", "Failed"),
        ("", "false", "Successful"),
        ("true", "true", "Failed"),
        ("false", "false", "Inconclusive"),
        ("result + 1", "", "Error"),
        ("true", "nonsense", "Error"),
    ] {
        let mut bench = Bench::of(json!({"successCondition": success, "failureCondition": failure}), &[]);
        assert_eq!(bench.finish().0, expected, "{success:?} and {failure:?}");
    }
}

#[test]
fn a_limit_trips_when_it_is_exceeded() {
    let ending = |limits: Value, replies: &[Option<f64>]| {
        let mut settings = json!({"interval": "1s", "count": 4, "failureCondition": "result == 0"});
        json_patch::merge(&mut settings, &limits);
        let mut bench = Bench::of(settings, replies);
        let (phase, message) = bench.finish();
        format!("{phase} {}", message.split(" due to ").nth(1).unwrap_or_default()).trim().to_owned()
    };
    assert_eq!(ending(json!({"failureLimit": 1}), &[FAIL]), "Successful");
    assert_eq!(ending(json!({"failureLimit": 1}), &[FAIL, PASS, FAIL]), "Failed failed (2) > failureLimit (1)");
    assert_eq!(ending(json!({}), &[NEITHER]), "Inconclusive inconclusive (1) > inconclusiveLimit (0)");
    assert_eq!(ending(json!({}), &[None, None, None, None, PASS, None]), "Successful");
    assert_eq!(
        ending(json!({}), &[None; 5]),
        "Error consecutiveErrors (5) > consecutiveErrorLimit (4): \"Error Message: refused\""
    );
    let streak = |failure_limit: i32| json!({"consecutiveSuccessLimit": 2, "failureLimit": failure_limit});
    assert_eq!(ending(streak(-1), &[FAIL, PASS, PASS, FAIL]), "Successful");
    assert_eq!(
        ending(streak(-1), &[PASS, FAIL, PASS, FAIL]),
        "Failed consecutiveSuccess (0) < consecutiveSuccessLimit (2)"
    );
    assert!(ending(streak(2), &[PASS, FAIL, FAIL, PASS]).starts_with("Inconclusive"));
}

#[test]
fn a_measurement_that_fails_on_nan_says_so() {
    let mut bench = Bench::of(json!({}), &[Some(f64::NAN)]);
    assert!(bench.finish().1.contains("NaN"));
}

#[test]
fn one_bad_metric_ends_the_run_and_a_dry_run_metric_does_not() {
    let metrics = [web("trial", json!({})), web("endless", json!({"interval": "5s"}))];
    let mut bench = Bench { replies: [FAIL].into(), ..Bench::new(json!({"metrics": metrics})) };
    assert_eq!(bench.finish().0, "Failed");
    assert_eq!(bench.status()["metricResults"][1]["phase"], "Successful");

    let spec = json!({"metrics": metrics, "dryRun": [{"metricName": "ria"}]});
    let mut bench = Bench { replies: [FAIL].into(), ..Bench::new(spec) };
    assert_eq!(bench.run_until(20).status()["phase"], "Running");
    assert_eq!(bench.status()["dryRunSummary"], json!({"count": 1, "failed": 1}));
}

#[test]
fn a_verdict_waits_for_a_reply_that_could_be_worse_and_a_failure_does_not() {
    let metrics = ["fast", "slow"].map(|name| web(name, json!({"failureCondition": "result == 0"})));
    for (first, after_a_wait) in [(NEITHER, "Running"), (FAIL, "Failed")] {
        let mut bench = Bench { replies: [first, FAIL].into(), ..Bench::new(json!({"metrics": metrics})) };
        let probes = bench.begin();
        bench.answer(&probes[0]);
        assert_eq!(bench.run_until(60).status()["phase"], after_a_wait);
        bench.answer(&probes[1]);
        assert_eq!(bench.finish().0, "Failed");
    }
}

#[test]
fn a_terminated_run_is_successful_but_passes_only_if_a_user_ended_it() {
    for by_us in [false, true] {
        let mut bench = Bench::of(json!({"interval": "5s"}), &[]);
        bench.run_until(7);
        match by_us {
            true => bench.apply(cut_short(Kind::AnalysisRun, &bench.cached().metadata)),
            false => bench.run["spec"]["terminate"] = true.into(),
        }
        assert_eq!(bench.finish(), ("Successful", "Run Terminated"));
        assert_eq!((bench.measured_at.len(), bench.cached().passed()), (2, !by_us));
    }
}

#[test]
fn an_invalid_run_ends_as_error_with_the_cause() {
    for (metric, cause) in [
        (json!({"count": 2}), "interval must be specified"),
        (json!({"count": "many"}), "count must be a whole number"),
        (json!({"interval": "5"}), "invalid interval"),
        (json!({"inconclusiveLimit": -1}), "inconclusiveLimit must be >= 0"),
        (json!({"failureLimit": -1}), "cannot both be disabled"),
        (json!({"count": 1, "failureLimit": 2}), "must be >= failureLimit"),
        (json!({"provider": {"web": null}}), "no provider"),
        (json!({"provider": {"prometheus": {}}}), "multiple providers"),
        (json!({"provider": {"web": {"retries": 2}}}), "metrics[0].provider.web.retries: unknown field"),
        (json!({"provider": {"web": {"url": "{{host}}"}}}), "failed to resolve {{host}}"),
        (json!({"provider": {"web": null, "acme": {"query": "q"}}}), "the provider acme"),
        (json!({"provider": {"web": null, "plugin": {"acme/x": {}}}}), "the metric plugin acme/x"),
    ] {
        let mut bench = Bench::of(metric, &[]);
        let (phase, message) = bench.finish();
        assert!(phase == "Error" && message.contains(cause), "{phase}: {message}");
        assert!(bench.measured_at.is_empty() && bench.status()["completedAt"].is_string());
    }
    let metric = web("m", json!({}));
    for (spec, cause) in [
        (json!({"metrics": []}), "no metrics"),
        (json!({"metrics": [metric, metric]}), "duplicate name"),
        (json!({"metrics": [metric], "dryRun": [{"metricName": "other"}]}), "didn't match"),
        (json!({"metrics": [metric], "args": [{"name": "open"}]}), "was not supplied"),
    ] {
        assert!(Bench::new(spec).finish().1.contains(cause), "{cause}");
    }
}

#[test]
fn a_rollouts_run_that_needs_a_provider_we_lack_waits_instead_of_aborting_it() {
    let mut bench = Bench::of(json!({"provider": {"web": null, "plugin": {"acme/x": {}}}}), &[]);
    bench.serves_rollout = true;
    let (phase, message) = bench.finish();
    assert!(phase == "Pending" && message.contains("acme/x"));
}
