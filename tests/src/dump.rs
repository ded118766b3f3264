//! What a failed test prints: its objects, briefly, and the ends of its logs.

use std::path::Path;

use crate::{Cluster, Value, json, name_of};

const OBJECTS_PER_KIND: usize = 8;
const LOG_LINES: usize = 40;

/// The parts of each kind that explain a failure.
const SHOWN: &[(&str, &[&str])] = &[
    ("Rollout", &["/metadata/generation", "/status"]),
    ("ReplicaSet", &["/spec/replicas", "/status/availableReplicas", "/metadata/annotations"]),
    ("Service", &["/spec/selector"]),
    ("HTTPRoute", &["/metadata/generation", "/spec/rules", "/status/parents/0/conditions/0"]),
    ("VirtualService", &["/spec"]),
    ("DestinationRule", &["/spec/subsets"]),
    ("Ingress", &["/metadata/annotations", "/spec/rules"]),
    ("TraefikService", &["/spec"]),
    ("AnalysisRun", &["/status"]),
    ("Experiment", &["/status"]),
    ("Event?fieldSelector=type=Warning", &["/reason", "/message"]),
];

pub async fn report(cluster: &Cluster, folder: &Path) -> String {
    let mut lines = Vec::new();
    for (kind, pointers) in SHOWN {
        let mut objects = cluster.list(kind).await.unwrap_or_default();
        objects.sort_by_key(|object| object["status"]["phase"] == "Healthy");
        lines.extend(objects.iter().take(OBJECTS_PER_KIND).map(|object| describe(kind, object, pointers)));
    }
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.path().extension().is_some_and(|extension| extension == "log") {
            let log = std::fs::read_to_string(entry.path()).unwrap_or_default();
            lines.push(format!("---- {} ----", entry.file_name().display()));
            lines.extend(log.lines().skip(log.lines().count().saturating_sub(LOG_LINES)).map(str::to_owned));
        }
    }
    lines.join("\n")
}

fn describe(kind: &str, object: &Value, pointers: &[&str]) -> String {
    let part = |pointer: &&str| format!(" {}={}", &pointer[1..], object.pointer(pointer).unwrap_or(&json!(null)));
    let kind = kind.split('?').next().unwrap_or(kind);
    format!("{kind}/{}{}", name_of(object), pointers.iter().map(part).collect::<String>())
}
