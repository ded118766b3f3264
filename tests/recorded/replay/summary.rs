//! Sums up objects in the terms that stories are recorded in.

use std::collections::{BTreeMap, BTreeSet};

use rollweir_tests::{HASH_LABEL, Value, items, json, name_of};

/// Fields of the Rollout's status, and `Kind/name` for the other objects.
pub type State = BTreeMap<String, Value>;

const ROLLOUT_FIELDS: &[(&str, &str)] = &[
    ("HPAReplicas", "/status/HPAReplicas"),
    ("abort", "/status/abort"),
    ("activeSelector", "/status/blueGreen/activeSelector"),
    ("availableReplicas", "/status/availableReplicas"),
    ("canaryWeight", "/status/canary/weights/canary/weight"),
    ("controllerPause", "/status/controllerPause"),
    ("currentPodHash", "/status/currentPodHash"),
    ("currentStepIndex", "/status/currentStepIndex"),
    ("phase", "/status/phase"),
    ("previewSelector", "/status/blueGreen/previewSelector"),
    ("promoteFull", "/status/promoteFull"),
    ("replicas", "/status/replicas"),
    ("revision", "/metadata/annotations/rollout.argoproj.io~1revision"),
    ("stablePingPong", "/status/canary/stablePingPong"),
    ("stableRS", "/status/stableRS"),
    ("updatedReplicas", "/status/updatedReplicas"),
];

pub fn summarise(kind: &str, object: &Value) -> State {
    let (metadata, spec) = (&object["metadata"], &object["spec"]);
    let summary = match kind {
        "Rollout" => return rollout(object),
        "ReplicaSet" if metadata["labels"][HASH_LABEL].is_null() => return State::new(),
        "ReplicaSet" => without_blanks(json!({
            "replicas": spec["replicas"],
            "revision": metadata["annotations"]["rollout.argoproj.io/revision"],
            // Argo, too, leaves a spent deadline on an Experiment's empty ReplicaSet.
            "deadline": metadata["annotations"]["scale-down-deadline"].is_string() && spec["replicas"] != 0,
            "role": spec["template"]["metadata"]["labels"]["role"],
            "affinity": spec["template"]["spec"]["affinity"],
        })),
        "Service" => spec["selector"].get(HASH_LABEL).cloned().unwrap_or(json!("any")),
        "Deployment" => spec["replicas"].clone(),
        "Experiment" => object["status"]["phase"].clone(),
        "AnalysisRun" => analysis_run(object),
        _ => without_blanks(json!({
            "rules": spec["rules"],
            "http": without_experiment_ports(&spec["http"]),
            "tls": without_experiment_ports(&spec["tls"]),
            "tcp": without_experiment_ports(&spec["tcp"]),
            "subsets": spec["subsets"],
            "labels": metadata["labels"],
        })),
    };
    State::from([(format!("{kind}/{}", name_of(object)), summary)])
}

/// We name the port of an Experiment's destination, which follows the stable and the canary one. Argo does not.
fn without_experiment_ports(routes: &Value) -> Value {
    let mut routes = routes.clone();
    for destinations in routes.as_array_mut().into_iter().flatten().filter_map(|it| it.get_mut("route")?.as_array_mut())
    {
        for added in destinations.iter_mut().skip(2).filter_map(|it| it.get_mut("destination")?.as_object_mut()) {
            added.remove("port");
        }
    }
    routes
}

fn rollout(rollout: &Value) -> State {
    let status = &rollout["status"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let field =
        |&(key, pointer): &(&str, &str)| (key.to_owned(), rollout.pointer(pointer).cloned().unwrap_or_default());
    let mut state: State = ROLLOUT_FIELDS.iter().map(field).collect();
    state.insert("message".to_owned(), text(&status["message"]).split(':').next().into());
    let pauses = items(&status["pauseConditions"]).iter().map(|pause| pause["reason"].clone());
    state.insert("pauseConditions".to_owned(), pauses.collect());
    for condition in items(&status["conditions"]) {
        let summary = format!("{} {}", text(&condition["status"]), text(&condition["reason"]));
        state.insert(text(&condition["type"]), summary.into());
    }
    state.retain(|_, value| !is_blank(value));
    state
}

fn analysis_run(run: &Value) -> Value {
    let (spec, status) = (&run["spec"], &run["status"]);
    let mut summary =
        without_blanks(json!({"phase": status["phase"], "terminate": spec["terminate"], "args": spec["args"]}));
    // The counts of a run that goes on, or was cut short, depend on timing.
    if status["phase"] != "Running" && spec["terminate"] != true {
        let metric = |result: &Value| {
            let counts = ["phase", "count", "successful", "failed", "inconclusive", "error"];
            let counts = counts.into_iter().map(|key| (key, result[key].clone())).collect();
            (result["name"].as_str().unwrap_or_default().to_owned(), without_blanks(counts))
        };
        summary["metrics"] = items(&status["metricResults"]).iter().map(metric).collect();
    }
    summary
}

fn is_blank(value: &Value) -> bool {
    [json!(null), json!(false), json!(""), json!([]), json!({})].contains(value)
}

fn without_blanks(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|_, value| !is_blank(value));
    object
}

/// A line for each key that differs, apart from the `open` ones and the conditions that are always free to.
pub fn differences(expected: &State, actual: &State, open: &[String]) -> Vec<String> {
    let is_free =
        |key: &String| open.contains(key) || key == "Waiting" || (key == "Paused" && expected.contains_key("abort"));
    let show = |value: Option<&Value>| value.map_or("nothing".to_owned(), Value::to_string);
    let keys: BTreeSet<_> = expected.keys().chain(actual.keys()).collect();
    keys.into_iter()
        .filter(|&key| !is_free(key) && expected.get(key) != actual.get(key))
        .map(|key| format!("  {key}\n    Argo: {}\n    ours: {}", show(expected.get(key)), show(actual.get(key))))
        .collect()
}
