//! Measurements that take a provider several visits, that wait for it, or that find no data.

use super::*;

fn kayenta() -> Bench {
    Bench::of(json!({"provider": {"web": null, "kayenta": {"address": "http://kayenta"}}}), &[])
}

/// Has the provider say that it is at work, and returns the metadata with which it was asked.
fn still_at_work(bench: &mut Bench) -> Option<StringMap> {
    let probe = bench.begin().remove(0);
    let prepared = probe.prepare(Secrets::default(), bench.now).unwrap();
    bench.memory.finish(&probe, prepared.pending(&[("id", "7")].into(), SignedDuration::from_secs(15), bench.now));
    assert!(bench.plan().probes.is_empty());
    bench.write();
    bench.now = bench.plan().plan.wake_at.unwrap();
    let Request::Http(_, occasion) = prepared.request else { panic!("not a request") };
    occasion.resumed
}

#[test]
fn a_judgement_under_way_is_resumed_across_a_restart_and_counted_once() {
    let mut bench = kayenta();
    assert_eq!(still_at_work(&mut bench), None);
    assert_eq!(still_at_work(&mut bench).unwrap().get("id"), Some("7"));
    bench.memory = RunMemory::default();
    assert_eq!(still_at_work(&mut bench).unwrap().get("id"), Some("7"));
    assert_eq!(bench.finish().0, "Successful");
    let result = &bench.status()["metricResults"][0];
    assert_eq!((&result["count"], result["measurements"].as_array().unwrap().len()), (&json!(1), 1));
    assert_eq!(
        (&result["measurements"][0]["startedAt"], &bench.measured_at[..]),
        (&json!(crate::time::whole_seconds(START)), &[0, 15, 30, 45][..])
    );
}

#[test]
fn a_long_wait_shows_in_the_metrics_message_until_the_reply_comes() {
    let mut bench = Bench::of(json!({"count": 2, "interval": "1m"}), &[]);
    let probe = bench.begin().remove(0);
    bench.memory.waits(&probe, "waiting for web".to_owned());
    bench.write();
    assert_eq!(bench.status()["metricResults"][0]["message"], "waiting for web");
    bench.answer(&probe);
    bench.write();
    assert!(bench.status()["metricResults"][0]["message"].is_null());
}

#[test]
fn a_pass_on_no_data_says_so_and_can_be_foreseen() {
    let metric =
        |condition: &str| json!({"successCondition": condition, "provider": {"web": null, "datadog": {"query": "q"}}});
    let lenient = metric("default(result, 0) < 1");
    let prepared = Bench::of(lenient.clone(), &[]).begin()[0].prepare(Secrets::default(), START).unwrap();
    let nothing = Reading { lacks_data: true, ..MetricValue::Json(Value::Null.into()).into() };
    let Outcome::Measured(measured) = prepared.judge(&nothing, START) else { panic!("not measured") };
    assert_eq!((measured.phase.to_string().as_str(), measured.message.as_str()), ("Successful", MetricValue::NO_DATA));
    assert!(passes_without_data(&lenient));
    assert!(["result < 1", "default(result, 1) < 1", ""].into_iter().all(|it| !passes_without_data(&metric(it))));
}
