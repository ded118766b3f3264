//! Each rule, by the field that it names.

use serde_json::{Value, json};

use crate::{Rollout, Workload, validate};

/// A valid Rollout, with these fields of its spec replaced.
fn rollout(fields: &Value) -> Rollout {
    let mut spec = json!({
        "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web"}]}},
        "strategy": {"canary": {}},
    });
    spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(json!({"metadata": {"name": "web"}, "spec": spec})).unwrap()
}

/// Each case is some fields and the path of the first error below `prefix`, or "" if they are valid.
fn assert_verdicts(prefix: &str, into_spec: impl Fn(&Value) -> Value, cases: Value) {
    for case in cases.as_array().unwrap() {
        let errors = validate(&rollout(&into_spec(&case[0])), None);
        let expected = case[1].as_str().filter(|path| !path.is_empty()).map(|path| format!("{prefix}{path}"));
        assert_eq!(errors.first().map(|error| error.path.clone()), expected, "{case}: {errors:?}");
    }
}

fn canary(fields: &Value) -> Value {
    json!({"strategy": {"canary": fields}})
}

#[test]
fn basics() {
    let expression =
        |operator, values| json!({"matchExpressions": [{"key": "app", "operator": operator, "values": values}]});
    let cases = json!([
        [{}, ""],
        [{"replicas": 0, "paused": null}, ""],
        [{"replicas": -1}, "replicas"],
        [{"replicas": "3"}, "replicas"],
        [{"replica": 3}, "replica"],
        [{"minReadySeconds": -1}, "minReadySeconds"],
        [{"revisionHistoryLimit": -1}, "revisionHistoryLimit"],
        [{"minReadySeconds": 600}, "progressDeadlineSeconds"],
        [{"selector": null}, "selector"],
        [{"selector": {}}, "selector"],
        [{"selector": {"matchLabels": {"app": "a b"}}}, "selector.matchLabels"],
        [{"selector": expression("In", json!(["web"]))}, ""],
        [{"selector": expression("In", json!([]))}, "selector.matchExpressions[0].values"],
        [{"selector": expression("Like", json!([]))}, "selector.matchExpressions[0].operator"],
        [{"selector": {"matchLabels": {"example.com/app": "web"}}}, "template.metadata.labels"],
        [{"template": null}, "template"],
        [{"strategy": {}}, "strategy"],
        [{"strategy": {"canary": {}, "blueGreen": {"activeService": "a"}}}, "strategy"],
    ]);
    assert_verdicts("spec.", Value::clone, cases);
}

#[test]
fn workload_references() {
    let workload: Workload = serde_json::from_value(json!({"spec": {
        "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}},
    }}))
    .unwrap();
    let first_error = |kind: &str, template: Value, workload| {
        let reference = json!({"apiVersion": "apps/v1", "kind": kind, "name": "web"});
        let rollout = rollout(&json!({"workloadRef": reference, "selector": null, "template": template}));
        validate(&rollout, workload).first().map(ToString::to_string).unwrap_or_default()
    };
    assert_eq!(first_error("Deployment", json!({"spec": {"containers": []}}), Some(&workload)), "");
    assert_eq!(first_error("Deployment", Value::Null, None), "spec.workloadRef: Deployment \"web\" not found");
    assert!(first_error("StatefulSet", Value::Null, None).starts_with("spec.workloadRef: Invalid value"));
    let inline = json!({"metadata": {"labels": {"app": "web"}}});
    assert!(first_error("Deployment", inline, Some(&workload)).starts_with("spec.template: Forbidden"));
}

#[test]
fn blue_green() {
    let cases = json!([
        [{"activeService": "a"}, ""],
        [{}, "activeService"],
        [{"activeService": "a", "previewService": "a"}, "activeService"],
        [{"activeService": "a", "scaleDownDelayRevisionLimit": 11}, "scaleDownDelayRevisionLimit"],
        [{"activeService": "a", "antiAffinity": {}}, "antiAffinity"],
    ]);
    assert_verdicts("spec.strategy.blueGreen.", |fields| json!({"strategy": {"blueGreen": fields}}), cases);
}

#[test]
fn canary_settings() {
    let plugin = json!({"plugins": {"example/router": {}}});
    let subsets = json!({"destinationRule": {"name": "web"}});
    let pair = json!({"pingService": "a", "pongService": "b"});
    let preferred = "preferredDuringSchedulingIgnoredDuringExecution";
    let cases = json!([
        [{"maxSurge": 0}, ""],
        [{"maxSurge": "0%", "maxUnavailable": 0}, "maxSurge"],
        [{"maxUnavailable": "half"}, "maxUnavailable"],
        [{"stableService": "a", "canaryService": "a"}, "stableService"],
        [{"trafficRouting": plugin}, ""],
        [{"trafficRouting": {"istio": subsets}}, ""],
        [{"trafficRouting": {"istio": {}}, "stableService": "a"}, "canaryService"],
        [{"trafficRouting": {"istio": {}}, "pingPong": pair}, ""],
        [{"trafficRouting": {"alb": {}}, "pingPong": pair}, "trafficRouting.alb.rootService"],
        [{"trafficRouting": {"smi": {}}, "pingPong": pair, "stableService": "c", "canaryService": "d"}, "pingPong"],
        [{"pingPong": {"pingService": "a", "pongService": "a"}}, "pingPong.pingService"],
        [{"scaleDownDelaySeconds": 0}, "scaleDownDelaySeconds"],
        [{"dynamicStableScale": true}, "dynamicStableScale"],
        [{"trafficRouting": plugin, "dynamicStableScale": true, "scaleDownDelaySeconds": 5}, "dynamicStableScale"],
        [{"trafficRouting": {"istio": subsets, "maxTrafficWeight": 100}}, "trafficRouting.maxTrafficWeight"],
        [{"trafficRouting": {"plugins": {"a": {}}, "maxTrafficWeight": 1000}, "steps": [{"setWeight": 999}]}, ""],
        [{"antiAffinity": {preferred: {"weight": 0}}}, format!("antiAffinity.{preferred}.weight")],
        [{"steps": [{"setCanaryScale": {"replicas": 1}}]}, "steps[0].setCanaryScale"],
        [{"steps": [{"setHeaderRoute": {"name": "a"}}]}, "steps[0].setHeaderRoute"],
        [{"steps": [{"setMirrorRoute": {"name": "a"}}]}, "steps[0].setMirrorRoute"],
        [
            {"steps": [{"experiment": {"templates": [{"name": "a", "specRef": "canary", "weight": 5}]}}]},
            "steps[0].experiment.templates[0].weight"
        ],
    ]);
    assert_verdicts("spec.strategy.canary.", canary, cases);
}

#[test]
fn steps() {
    let routing = json!({"plugins": {"example/router": {}}, "managedRoutes": [{"name": "beta"}]});
    let header =
        |value| json!({"setHeaderRoute": {"name": "beta", "match": [{"headerName": "x", "headerValue": value}]}});
    let argument =
        |path| json!({"analysis": {"args": [{"name": "a", "valueFrom": {"fieldRef": {"fieldPath": path}}}]}});
    let cases = json!([
        [{"setWeight": 10, "setCanaryScale": {"weight": 50}}, ""],
        [{"pause": null}, "[0]"],
        [{"setWeight": 10, "pause": {}}, "[0]"],
        [{"setWeight": 101}, "[0].setWeight"],
        [{"setWeigth": 10}, "[0].setWeigth"],
        [{"pause": {"duration": "90"}}, ""],
        [{"pause": {"duration": "1d"}}, "[0].pause.duration"],
        [{"pause": {"duration": -1}}, "[0].pause.duration"],
        [{"plugin": {"name": ""}}, "[0].plugin.name"],
        [header(json!({"exact": "1"})), ""],
        [header(json!({"exact": "1", "regex": "2"})), "[0].setHeaderRoute.match[0].headerValue"],
        [{"setHeaderRoute": {"name": "gamma"}}, "[0].setHeaderRoute.name"],
        [{"setMirrorRoute": {"name": "beta", "match": [{"path": {}}]}}, "[0].setMirrorRoute.match[0].path"],
        [argument("metadata.labels['app']"), ""],
        [argument("spec.replicas"), ""],
        [argument("metadata.labels.app"), "[0].analysis.args[0].valueFrom.fieldRef.fieldPath"],
        [{"analysis": {"startingStep": 1}}, "[0].analysis.startingStep"],
    ]);
    let into_spec = |step: &Value| canary(&json!({"trafficRouting": routing, "steps": [step]}));
    assert_verdicts("spec.strategy.canary.steps", into_spec, cases);
}

#[test]
fn the_condition_names_the_rollout_the_field_and_the_value() {
    let errors = validate(&rollout(&canary(&json!({"steps": [{"setWeight": 150}]}))), None);
    assert_eq!(
        errors[0].condition_message("web"),
        "The Rollout \"web\" is invalid: spec.strategy.canary.steps[0].setWeight: Invalid value: 150: must be between 0 and 100"
    );
}

#[test]
fn what_would_loop_or_stall_is_refused() {
    let plugins: serde_json::Map<_, _> = (0..17).map(|n| (n.to_string(), json!({}))).collect();
    let istio = json!({"destinationRule": {}});
    let cases = json!([
        [{"stableMetadata": {"labels": {"app": "web", "role": "stable"}}}, ""],
        [{"stableMetadata": {"labels": {"app": "other"}}}, "stableMetadata.labels"],
        [{"canaryMetadata": {"labels": {"rollouts-pod-template-hash": "x"}}}, "canaryMetadata.labels"],
        [{"trafficRouting": {"istio": istio, "plugins": {"istio": {}}}}, "trafficRouting.plugins.istio"],
        [{"trafficRouting": {"plugins": plugins}}, "trafficRouting"],
        [{"steps": vec![json!({"pause": {}}); 1001]}, "steps"],
    ]);
    assert_verdicts("spec.strategy.canary.", canary, cases);

    let selector = json!({"matchExpressions": [{"key": "role", "operator": "DoesNotExist"}]});
    let blue_green = json!({"activeService": "web", "previewMetadata": {"labels": {"role": "preview"}}});
    let case = json!({"selector": selector, "strategy": {"blueGreen": blue_green}});
    assert_verdicts("spec.strategy.", Value::clone, json!([[case, "blueGreen.previewMetadata.labels"]]));
}
