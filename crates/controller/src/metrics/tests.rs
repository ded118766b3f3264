//! The text of a scrape, line by line as dashboards made for Argo query it.

use rollweir_api::Rollout;
use rollweir_api::admin::BudgetReport;
use serde_json::json;

use super::*;

fn assert_has(metrics: &Metrics, lines: &[&str]) {
    let text = metrics.scrape(BudgetReport::default(), &[]);
    for line in lines {
        assert!(text.lines().any(|found| found.trim_end_matches(".0") == *line), "{line} is not in\n{text}");
    }
}

#[test]
fn a_rollouts_labels_follow_the_reasons_of_its_conditions() {
    let rollout: Rollout = serde_json::from_value(json!({
        "metadata": {"namespace": "shop", "name": "cart"},
        "spec": {"replicas": 5, "strategy": {"canary": {"trafficRouting": {"istio": {}}}}},
        "status": {
            "phase": "Degraded", "replicas": 6, "availableReplicas": 4,
            "conditions": [
                {"type": "Progressing", "status": "False", "reason": "RolloutAborted"},
                {"type": "Waiting", "status": "True", "reason": "TrafficRouting"},
            ],
        },
    }))
    .unwrap();
    let (metrics, rollout) = (Metrics::default(), Arc::new(rollout));
    metrics.list_rollouts_with(move || vec![rollout.clone()]);
    assert_has(
        &metrics,
        &[
            r#"rollout_info{name="cart",namespace="shop",phase="Abort",strategy="canary",traffic_router="Istio"} 1"#,
            r#"rollout_phase{name="cart",namespace="shop",phase="Abort",strategy="canary"} 1"#,
            r#"rollout_phase{name="cart",namespace="shop",phase="Progressing",strategy="canary"} 0"#,
            r#"rollout_info_replicas_desired{name="cart",namespace="shop"} 5"#,
            r#"rollout_info_replicas_unavailable{name="cart",namespace="shop"} 2"#,
            r#"rollweir_rollout_waiting{name="cart",namespace="shop",reason="TrafficRouting"} 1"#,
        ],
    );
}

#[test]
fn an_objects_series_have_argos_names_and_go_with_it() {
    let (metrics, key) = (Metrics::default(), Key::new("shop", "cart"));
    metrics.pass(Driven::Rollout, &key, Duration::from_millis(10));
    metrics.pass(Driven::Rollout, &key, Duration::from_secs(3));
    metrics.pass_failed(Driven::Rollout, &key);
    metrics.event(Driven::Rollout, &key, true, "Odd \"reason\"");
    // Not counted.
    metrics.event(Driven::Experiment, &key, true, "Odd \"reason\"");
    assert_has(
        &metrics,
        &[
            r#"rollout_reconcile_bucket{name="cart",namespace="shop",le="0.01"} 1"#,
            r#"rollout_reconcile_bucket{name="cart",namespace="shop",le="+Inf"} 2"#,
            r#"rollout_reconcile_error{name="cart",namespace="shop"} 1"#,
            r#"rollout_events_total{name="cart",namespace="shop",reason="Odd \"reason\"",type="Warning"} 1"#,
            r#"workqueue_retries_total{name="Rollouts"} 1"#,
            r#"workqueue_work_duration_seconds_count{name="Rollouts"} 2"#,
        ],
    );
    metrics.forget(Driven::Rollout, &key);
    metrics.forget(Driven::Experiment, &key);
    assert!(!metrics.scrape(BudgetReport::default(), &[]).contains("cart"));
}

#[test]
fn requests_queues_and_updates_are_counted() {
    let metrics = Metrics::default();
    metrics.0.requests.add("replicasets", "shop", "patch", Some(200));
    metrics.queue(Driven::AnalysisRun).read_load_with(|| QueueLoad { depth: 7, ..QueueLoad::default() });
    let finished = serde_json::from_value(json!({
        "rolloutStartedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:01:40Z",
        "totalManualPauseDurationSeconds": 70, "completionStatus": "Promoted",
    }))
    .unwrap();
    metrics.duration_changed(None, &finished);
    metrics.duration_changed(Some(&finished), &finished);
    assert_has(
        &metrics,
        &[
            r#"controller_clientset_k8s_request_total{kind="replicasets",name="N/A",namespace="shop",status_code="200",verb="Patch"} 1"#,
            r#"workqueue_depth{name="AnalysisRuns"} 7"#,
            r#"rollout_progression_duration_seconds_sum{status="Promoted"} 30"#,
            concat!("argo_rollouts_controller_info{version=\"", env!("CARGO_PKG_VERSION"), "\"} 1"),
        ],
    );
}
