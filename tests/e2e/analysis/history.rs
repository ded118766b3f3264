//! Finished runs.

use jiff::Timestamp;
use rollweir_tests::{Endpoint, World, json, name_of};

use super::*;

#[tokio::test]
async fn finished_runs_cost_nothing_until_they_expire() {
    let (world, endpoint) = (World::new("history").await, Endpoint::start().await);
    let owner = world.create(json!({"kind": "ConfigMap", "metadata": {"name": "owner"}})).await;
    let owners = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["metadata"]["uid"]}]);
    let (long_ago, now) = ("2020-01-01T00:00:00Z".to_owned(), format!("{:.0}", Timestamp::now()));
    for (name, completed_at, more) in [
        ("old", &long_ago, json!({})),
        ("kept-recent", &now, json!({})),
        ("kept-owned", &long_ago, json!({"metadata": {"ownerReferences": owners}})),
        ("kept-by-strategy", &long_ago, json!({"spec": {"ttlStrategy": {"secondsAfterFailure": 1}}})),
    ] {
        let mut run = run_of(name, endpoint.metric("never", json!({})));
        run["status"] = json!({"phase": "Successful", "completedAt": completed_at});
        json_patch::merge(&mut run, &more);
        world.create(run).await;
    }
    let mut audit = world.audit();
    let controller = world.controller().args(&["--controllers=analysis"]).config("analysis: {}").start().await;

    let mut brief = run_of("brief", endpoint.metric("brief", json!({})));
    brief["spec"]["ttlStrategy"] = json!({"secondsAfterSuccess": 1});
    world.create(brief).await;
    world.until_gone("AnalysisRun/brief").await;
    assert_eq!(world.list("AnalysisRun").await.len(), 4, "the default TTL is off");

    world.write("config.yaml", "analysis: {defaultTTL: 24h}");
    let left = world.until_list("AnalysisRun", "three", |runs| runs.len() == 3).await;
    assert!(left.iter().all(|run| name_of(run).starts_with("kept-")));
    assert!(!audit.requests().unwrap().iter().any(|request| request.name.starts_with("kept-")));
    assert!(!controller.get("/metrics").await.contains("kept-") && endpoint.hits("never").is_empty());
}
