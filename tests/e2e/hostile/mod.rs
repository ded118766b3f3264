//! Objects, webhooks and neighbours that must not stop the controller or hurt another release (rule L).

mod aborts;
mod arbitrary;
mod fleet;
mod generator;
mod objects;
mod together;
mod webhooks;

use std::time::Duration;

use rollweir_tests::{App, AuditLog, Launcher, OrFail, Value, World, canary_weight, condition, eventually, json};

/// For tests that send no traffic.
fn hasty(world: &World) -> Launcher<'_> {
    world.controller().config("traffic: {settle: 100ms, drain: 100ms}")
}

/// Leaves a canary of two replicas on an HTTPRoute paused at 50%.
async fn pause_a_canary(world: &World, name: &str) {
    world.deploy(&App::gateway(name).unserved().replicas(2).steps(json!([{"setWeight": 50}, {"pause": {}}]))).await;
    world.set_image(name, "app:v2").await;
    world.until_paused_at(name, 1).await;
}

async fn abort_and_see_it_land(world: &World, name: &str) {
    world.abort(name).await;
    world.until(&format!("HTTPRoute/{name}"), "to lose its weight", |route| canary_weight(route) == 0).await;
    world.until_phase(name, "Degraded").await;
}

/// The message of a condition, once it has this text in it.
async fn until_condition(world: &World, name: &str, kind: &str, text: &str) -> Value {
    let says_it = |it: &Value| condition(it, kind)["message"].as_str().is_some_and(|message| message.contains(text));
    world.until(&format!("Rollout/{name}"), &format!("to have {kind} with {text:?}"), says_it).await
}

/// Waits until the Lease has been renewed three times with no other request between.
async fn until_silent(audit: AuditLog) {
    let audit = parking_lot::Mutex::new(audit);
    let is_silent = || async {
        let requests = audit.lock().requests().or_fail();
        let quiet = requests.iter().rev().take_while(|request| request.is_upkeep());
        (quiet.filter(|request| request.is_write()).count() > 3).then_some(())
    };
    eventually("silence", is_silent).await;
}

/// Holds every update of a ReplicaSet in the namespace, of which `replica_set` must be one.
async fn hold_replica_set_updates(world: &World, replica_set: &str, delay: Duration) {
    world.sandbox.slow_webhook(&world.namespace, "UPDATE", "replicasets", delay).await.or_fail();
    let (address, patch) =
        (format!("ReplicaSet/{replica_set}?dryRun=All"), json!({"metadata": {"labels": {"a": "b"}}}));
    let is_held = || async {
        tokio::time::timeout(delay.min(Duration::from_secs(2)), world.patch(&address, patch.clone())).await.err()
    };
    eventually("the webhook to take effect", is_held).await;
}
