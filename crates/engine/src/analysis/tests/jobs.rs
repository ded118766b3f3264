//! Measurements that are Jobs.

use super::*;

fn job_run(settings: Value) -> Bench {
    let mut metric = json!({"name": "load", "provider": {"job": {"spec": {"template": {"spec": {}}}}}});
    json_patch::merge(&mut metric, &settings);
    Bench::new(json!({"metrics": [metric], "measurementRetention": [{"metricName": "load", "limit": 2}]}))
}

impl Bench {
    fn end_job(&mut self, condition: &str) {
        self.jobs.last_mut().unwrap()["status"] = json!({"conditions": [{"type": condition, "status": "True"}]});
    }

    fn job_names(&self) -> Vec<&str> {
        self.jobs.iter().map(|job| job["metadata"]["name"].as_str().unwrap()).collect()
    }
}

#[test]
fn each_measurement_has_its_job_and_surplus_jobs_are_deleted() {
    let mut bench = job_run(json!({"count": 3, "interval": "5s", "failureLimit": 1}));
    for condition in ["Complete", "Failed", "Complete"] {
        assert_eq!(bench.finish().0, "Running");
        bench.end_job(condition);
    }
    assert_eq!(bench.finish().0, "Successful");
    assert_eq!((bench.job_names(), &bench.result()["failed"]), (vec!["u.load.2", "u.load.3"], &json!(1)));
    let job = &bench.jobs[0];
    assert_eq!(job["metadata"]["ownerReferences"][0]["uid"], "u");
    assert_eq!(job["spec"]["template"]["metadata"]["labels"]["analysisrun.argoproj.io/uid"], "u");
}

#[test]
fn a_job_made_just_before_a_crash_is_not_made_again() {
    let mut bench = job_run(json!({}));
    let probe = bench.begin().remove(0);
    bench.answer(&probe);
    bench.memory = RunMemory::default();
    bench.finish();
    assert_eq!(bench.job_names(), ["u.load.1"]);
    assert_eq!(bench.result()["measurements"][0]["metadata"]["job-name"], "u.load.1");
}

#[test]
fn terminating_deletes_the_job_and_is_inconclusive() {
    let mut bench = job_run(json!({}));
    bench.finish();
    bench.run["spec"]["terminate"] = true.into();
    assert_eq!(bench.finish().0, "Inconclusive");
    assert!(bench.jobs.is_empty());
}

#[test]
fn a_job_that_vanishes_is_an_error_and_is_tried_again() {
    let mut bench = job_run(json!({}));
    bench.finish();
    bench.jobs.clear();
    bench.finish();
    assert_eq!((bench.job_names(), &bench.result()["error"]), (vec!["u.load.2"], &json!(1)));
}

#[test]
fn a_pod_without_its_image_is_inconclusive() {
    let mut bench = job_run(json!({}));
    bench.finish();
    bench.jobs[0]["metadata"]["uid"] = "j".into();
    let pod = json!({
        "metadata": {"name": "p", "ownerReferences": [{"uid": "j", "controller": true}]},
        "status": {"initContainerStatuses": [{"state": {"waiting": {"reason": "ImagePullBackOff"}}}]},
    });
    bench.pods.push(serde_json::from_value(pod).unwrap());
    let (phase, message) = bench.finish();
    assert!(phase == "Inconclusive" && message.contains("ImagePullBackOff"), "{message}");
}

#[test]
fn a_job_that_cannot_be_deleted_does_not_keep_its_run_from_ending() {
    let mut bench = job_run(json!({}));
    bench.run_until(0).run["spec"]["terminate"] = true.into();
    for _ in 0..5 {
        let Effect::Write(deletion) = bench.plan().plan.actions.remove(0).effect else { panic!("not a write") };
        assert_eq!(deletion.kind, Kind::Job);
        bench.now += SignedDuration::from_secs(10);
        bench.memory.record(&deletion, &Err(WriteError::Refused("no".into())), bench.now);
        bench.now = bench.write().unwrap_or(bench.now);
    }
    assert_eq!((bench.status()["phase"].as_str(), bench.jobs.len()), (Some("Inconclusive"), 1));
}
