//! The two apps of the demo, and the analysis that guards one of them.

use rollweir_tests::{App, Inbox, Value, World, json, stock_notifications};

pub const ON_GATEWAY: &str = "shop";
pub const ON_ISTIO: &str = "cart";
/// The sandbox answers 500 for an image that ends in `bad`.
pub const BAD_VERSION: &str = "v3-bad";

pub async fn deploy(world: &World, prometheus: &str) {
    world.create(success_rate(prometheus, &world.namespace)).await;
    let pause = json!({"pause": {"duration": "3s"}});
    let analysis = json!({"analysis": {
        "templates": [{"templateName": "success-rate"}],
        "args": [{"name": "hash", "valueFrom": {"podTemplateHashValue": "Latest"}}],
    }});
    let steps = |check: &Value| json!([{"setWeight": 20}, check, {"setWeight": 50}, pause]);
    let shop = App::gateway(ON_GATEWAY).steps(steps(&analysis)).pod_delays(0.5, 1.0);
    let cart = App::istio_subset(ON_ISTIO).steps(steps(&pause)).pod_delays(0.5, 1.0);
    tokio::join!(world.deploy(&shop), world.deploy(&cart));
    world.gateway(ON_GATEWAY).until_share("v1", 1.0).await;
}

/// The stock config, with a webhook that hears how each release begins and ends.
pub fn notifications(inbox: &Inbox) -> Value {
    let triggers = ["on-rollout-updated", "on-rollout-completed", "on-analysis-run-failed", "on-rollout-aborted"];
    let mut data = stock_notifications();
    data["service.webhook.team"] = inbox.webhook("team").into();
    data["subscriptions"] = json!([{"recipients": ["team"], "triggers": triggers}]).to_string().into();
    data
}

fn success_rate(prometheus: &str, namespace: &str) -> Value {
    let canary = format!(r#"namespace="{namespace}",hash="{{{{args.hash}}}}""#);
    let query = format!(
        r#"(sum(http_requests_total{{{canary},code="200"}}) or vector(0)) / sum(http_requests_total{{{canary}}})"#
    );
    let metric = json!({
        "name": "success-rate",
        "initialDelay": "3s",
        "interval": "1s",
        "count": 3,
        // Until the first scrape of the canary there is no data, which is an error and never a pass.
        "consecutiveErrorLimit": 30,
        "successCondition": "result[0] >= 0.95",
        "provider": {"prometheus": {"address": prometheus, "query": query}},
    });
    let spec = json!({"args": [{"name": "hash"}], "metrics": [metric]});
    json!({"kind": "AnalysisTemplate", "metadata": {"name": "success-rate"}, "spec": spec})
}
