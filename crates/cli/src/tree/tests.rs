//! A whole tree, as a user sees it.

use serde_json::json;

use super::*;

fn object(kind: &str, name: &str, owner: &str, revision: &str, mut rest: Value) -> Value {
    rest["kind"] = kind.into();
    rest["metadata"] = json!({
        "name": name, "uid": name, "namespace": "shop", "generation": 1, "creationTimestamp": "2025-01-01T00:00:00Z",
        "labels": {names::HASH_LABEL: name},
        "annotations": {names::REVISION_ANNOTATION: revision},
        "ownerReferences": [{"uid": owner, "controller": true}],
    });
    rest
}

#[test]
fn a_canary_shows_its_revisions_newest_first() {
    let rollout = object(
        "Rollout",
        "web",
        "",
        "2",
        json!({
            "spec": {"strategy": {"canary": {"steps": [{"setWeight": 20}, {"pause": {}}]}}},
            "status": {
                "observedGeneration": "1", "phase": "Paused", "message": "CanaryPauseStep", "currentStepIndex": 1,
                "stableRS": "web-a", "currentPodHash": "web-b",
            },
        }),
    );
    let running = |image, available| {
        let template = json!({"spec": {"containers": [{"image": image}]}});
        json!({"spec": {"replicas": 1, "template": template}, "status": {"availableReplicas": available}})
    };
    let stuck = json!({"status": {"containerStatuses": [{"state": {"waiting": {"reason": "ErrImagePull"}}}]}});
    let metric = json!({"name": "errors", "phase": "Running", "successful": 2, "measurements": [{"value": "[0.1]"}]});
    let objects = Objects::from_iter([
        object("ReplicaSet", "web-a", "web", "1", running("web:1", 1)),
        object("ReplicaSet", "web-b", "web", "2", running("web:2", 0)),
        object("ReplicaSet", "other-a", "other", "1", running("other:1", 1)),
        object("Pod", "web-b-x", "web-b", "", stuck),
        object(
            "AnalysisRun",
            "web-b-2",
            "web",
            "2",
            json!({"status": {"phase": "Running", "metricResults": [metric]}}),
        ),
    ]);
    let text = render(ResourceKind::Rollout, &rollout, &objects, "2025-01-01T00:01:30Z".parse().unwrap()).unwrap();
    let expected = "\
Name:       web
Namespace:  shop
Status:     Paused
Message:    CanaryPauseStep
Strategy:   Canary
Step:       1/2
Weight:     0 (set to 20)
Images:     web:1 (stable); web:2 (canary)
Replicas:   1 desired, 0 current, 0 updated, 0 ready, 0 available

NAME              KIND         STATUS        AGE    INFO
web               Rollout      Paused        1m30s
├─ revision 2
│  ├─ web-b       ReplicaSet   Progressing   1m30s  canary, 0/1 available
│  │  └─ web-b-x  Pod          ErrImagePull  1m30s
│  └─ web-b-2     AnalysisRun  Running       1m30s
│     └─ errors   Metric       Running              2 successful, last value [0.1]
└─ revision 1
   └─ web-a       ReplicaSet   Healthy       1m30s  stable, 1/1 available
";
    assert_eq!(anstream::adapter::strip_str(&text).to_string(), expected);
}
