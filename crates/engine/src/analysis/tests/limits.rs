//! No spec, reply or refused write makes a run costly or endless.

use std::time::Duration;

use super::*;

fn many(count: usize, settings: &Value) -> Vec<Value> {
    (0..count).map(|index| web(&format!("success-rate-{index}"), settings.clone())).collect()
}

fn problem(spec: Value) -> Option<String> {
    validate_run(&serde_json::from_value(spec).unwrap()).err().map(|problem| problem.to_string())
}

fn rules(patterns: impl IntoIterator<Item = String>) -> Vec<Value> {
    patterns.into_iter().map(|pattern| json!({"metricName": pattern, "limit": 1})).collect()
}

#[test]
fn patterns_have_gos_classes_and_a_bound_on_their_cost() {
    let with = |count, patterns: Vec<String>| {
        let rules = rules(patterns);
        problem(json!({"metrics": many(count, &json!({})), "dryRun": rules, "measurementRetention": rules}))
    };
    assert_eq!(with(200, (150..153).map(|most| format!(r"^[\w-]{{1,{most}}}$")).collect()), None);
    assert_eq!(with(200, (0..200).map(|index| format!("success-rate-{index}")).collect()), None);
    for costly in [vec![r"^[\w-]{1,150}$".to_owned(); 1000], vec![format!("(?i)s|{}", r"\pL".repeat(20))]] {
        assert!(with(1, costly).unwrap().contains("too many or too complex"));
    }
    assert!(with(1, vec![r"\pL{999}".to_owned()]).unwrap().contains("too large"));
    let accented = json!({"metrics": [web("é", json!({}))], "dryRun": rules([r"\w".to_owned()])});
    assert!(problem(accented).unwrap().contains("didn't match"));
}

#[test]
fn a_spec_is_read_once_and_again_when_it_changes() {
    let mut bench = Bench::of(json!({"interval": "1s"}), &[]);
    let reading = |bench: &Bench| bench.memory.reading_of(&bench.cached().live.unwrap().spec);
    let first = reading(bench.run_until(1));
    assert!(Arc::ptr_eq(&first, &reading(bench.run_until(5))));
    bench.run["spec"]["metrics"][0]["count"] = 7.into();
    assert_eq!(bench.finish().0, "Successful");
}

#[test]
fn arguments_cannot_multiply_a_spec() {
    let args = [json!({"name": "a", "value": "x".repeat(10_000)})];
    let metrics = many(200, &json!({"provider": {"web": {"url": "http://x/{{args.a}}"}}}));
    assert!(problem(json!({"metrics": metrics, "args": args})).unwrap().contains("limit of 1 MiB"));
    assert!(problem(json!({"metrics": [web(&"m".repeat(257), json!({}))]})).unwrap().contains("at most 256 bytes"));
}

#[test]
fn the_status_of_many_metrics_with_long_texts_can_be_stored() {
    let provider = json!({"web": null, "prometheus": {"query": "<".repeat(300)}});
    let settings = json!({"interval": "1s", "successCondition": "true", "provider": provider});
    let mut bench = Bench::new(json!({"metrics": many(200, &settings)}));
    let page = "<p>\"\u{1}".repeat(1200);
    for _ in 0..3 {
        for probe in bench.begin() {
            let prepared = probe.prepare(Secrets::default(), bench.now).unwrap();
            let outcome = prepared.judge(
                &Reading { metadata: [("warnings", &page)].into(), ..MetricValue::Text(page.clone()).into() },
                bench.now,
            );
            bench.memory.finish(&probe, outcome);
        }
        bench.write();
        bench.now += Duration::from_secs(1);
    }
    let stored = bench.status().to_string().replace(['<', '>'], "\\u003c");
    assert!(stored.len() < 500_000, "{} bytes", stored.len());
    assert_eq!(bench.result()["count"], 3);
    assert!(bench.result()["measurements"][0]["value"].as_str().unwrap().starts_with("<p>"));
}

fn refuse_if(is_refused: bool, error: WriteError) -> Result<(), WriteError> {
    if is_refused { Err(error) } else { Ok(()) }
}

#[test]
fn a_status_that_is_too_large_all_the_same_is_made_smaller() {
    let mut bench = Bench::of(json!({"interval": "1s", "count": 9}), &[]);
    bench.admission = |run| {
        refuse_if(
            run["status"].to_string().len() > 600,
            WriteError::Unavailable("etcdserver: request is too large".into()),
        )
    };
    assert_eq!(bench.finish(), ("Successful", ""));
    assert_eq!(bench.result()["count"], 9);
}

#[test]
fn a_run_whose_results_are_refused_ends_with_its_verdict_or_else_with_the_cause() {
    for (settings, terminate, phase) in [
        (json!({"successCondition": "false"}), false, "Failed"),
        (json!({"interval": "1m"}), true, "Successful"),
        (json!({"interval": "1m"}), false, "Error"),
    ] {
        let mut bench = Bench::of(settings, &[]);
        bench.admission = |run| refuse_if(run["status"]["metricResults"].is_array(), WriteError::Refused("no".into()));
        bench.run_until(0).run["spec"]["terminate"] = terminate.into();
        let (ended, message) = bench.finish();
        assert!(ended == phase && message.ends_with("cannot be saved in full: no"), "{ended}: {message}");
    }
}

#[test]
fn an_outage_that_refuses_every_write_ends_nothing() {
    for seconds in [0, 1, 3, 7, 100] {
        let mut bench = Bench::of(json!({"interval": "1s", "count": 20}), &[]);
        bench.admission = |_| Err(WriteError::Refused("forbidden".into()));
        bench.run_until(seconds).admission = |_| Ok(());
        assert_eq!(bench.finish(), ("Successful", ""), "after {seconds} s");
    }
}

#[test]
fn a_write_that_does_not_stick_is_tried_ever_more_rarely() {
    let undoings: [Admission; 2] = [
        |run| {
            run["status"] = json!({});
            Ok(())
        },
        |run| {
            run["status"]["phase"] = "Running".into();
            Ok(())
        },
    ];
    for admission in undoings {
        let mut bench = Bench { admission, ..Bench::of(json!({}), &[]) };
        bench.run_until(600);
        assert!((10..80).contains(&bench.writes.len()), "{} writes", bench.writes.len());
        bench.admission = |_| Ok(());
        assert_eq!(bench.finish().0, "Successful");
    }
}

#[test]
fn a_run_whose_results_are_wiped_ends_with_the_cause() {
    let mut bench = Bench::of(json!({"interval": "1h"}), &[]);
    bench.admission = |run| {
        run["status"]["metricResults"] = json!([]);
        Ok(())
    };
    let (phase, message) = bench.finish();
    assert!(phase == "Error" && message.contains("does not stick"), "{phase}: {message}");
}
