//! Trying a template from one's own machine, and seeing what a release's analysis waits for.

use rollweir_tests::*;

use super::{assert_says, command, outcome, run};
use crate::analysis::vendor::{Vendor, datadog};

fn template(metrics: Value) -> Value {
    let spec = json!({"args": [{"name": "service", "value": "shop"}], "metrics": metrics});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AnalysisTemplate", "metadata": {"name": "check"}, "spec": spec})
}

#[tokio::test]
async fn a_template_is_measured_with_a_secret_from_the_cluster_or_from_a_file() {
    let (world, vendor) = (World::new("kubectl-measure").await, Vendor::start("right-api-key").await);
    world.create(vendor.secret("right-api-key")).await;
    let job = json!({"name": "load", "provider": {"job": {"spec": {}}}});
    let file =
        world.write("template.json", &template(json!([datadog("errors{service:{{args.service}}}"), job])).to_string());
    let line = format!("measure -f {} --controller-namespace {}", file.display(), world.namespace);
    let lines = [
        "Query: errors{service:cart}",
        "result: 1",
        "default(result, 1) == 1 is true",
        "Verdict: Successful",
        "a Job is not run",
    ];
    assert_says(&run(&world, &format!("{line} -a service=cart")).await, &lines);
    assert_says(&run(&world, &format!("{line} -a service=absent")).await, &["result: null", "Message: no data"]);
    assert!(world.list("AnalysisRun").await.is_empty() && world.list("Job").await.is_empty());

    let secret = world.write("secret.json", &vendor.secret("wrong-api-key").to_string());
    let offline = outcome(command("absent".as_ref(), &format!("{line} -f {}", secret.display()))).await;
    assert!(offline.code == 1 && offline.stdout.contains("***** is not valid"), "{}{}", offline.stdout, offline.stderr);
}

#[tokio::test]
async fn explain_says_that_a_provider_is_throttling() {
    let (world, vendor) = (World::new("kubectl-throttled").await, Vendor::start("right-api-key").await);
    vendor.state.lock().is_throttling = true;
    world.create(vendor.secret("right-api-key")).await;
    world.create(template(json!([datadog("errors")]))).await;
    let _controller = world.controller().start().await;
    world
        .deploy(&App::plain("app").replicas(1).steps(json!([{"analysis": {"templates": [{"templateName": "check"}]}}])))
        .await;
    world.set_image("app", "app:v2").await;
    let says =
        || async { run(&world, "explain app").await.contains("Delayed: waiting, because datadog says").then_some(()) };
    eventually("explain to name the wait", says).await;
    vendor.state.lock().is_throttling = false;
    world.until_promoted("app").await;
}
