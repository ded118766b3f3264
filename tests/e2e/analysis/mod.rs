//! Analysis and experiments against a real API server, real Jobs and a real Prometheus.

mod experiments;
mod history;
mod lag;
mod limits;
mod prometheus;
mod providers;
mod rollouts;
mod runs;
mod secrets;
mod services;
pub mod vendor;

use rollweir_tests::{Controller, Value, World, json};

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn run_of(name: &str, metric: Value) -> Value {
    object("AnalysisRun", name, json!({"metrics": [metric]}))
}

fn template_of(name: &str, metric: Value) -> Value {
    object("AnalysisTemplate", name, json!({"metrics": [metric]}))
}

fn job_metric(image: &str, command: &str) -> Value {
    let pod =
        json!({"restartPolicy": "Never", "containers": [{"name": "check", "image": image, "command": [command]}]});
    json!({"name": "job", "provider": {"job": {"spec": {"backoffLimit": 0, "template": {"spec": pod}}}}})
}

async fn analysis_controller(world: &World) -> Controller {
    world.controller().args(&["--controllers=analysis"]).start().await
}

async fn full_controller(world: &World) -> Controller {
    world.controller().config("traffic: {settle: 100ms, drain: 100ms}").start().await
}

/// Waits until `Kind/name` has ended, which it must have done in `phase`, and returns its status.
async fn ends(world: &World, address: &str, phase: &str) -> Value {
    let is_final =
        |it: &Value| it["status"]["phase"].as_str().is_some_and(|now| !["Pending", "Running"].contains(&now));
    let status = world.until(address, "to end", is_final).await["status"].take();
    assert_eq!(status["phase"], phase, "{address}: {status}");
    status
}

fn first_result(run: &Value) -> &Value {
    &run["status"]["metricResults"][0]
}

#[track_caller]
fn assert_says(text: &Value, expected: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(expected)), "{text} does not say {expected:?}");
}
