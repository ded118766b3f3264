//! The ReplicaSet and the Service of one template.

use std::collections::BTreeSet;

use rollweir_api::experiment::{Experiment, ExperimentTemplate};
use rollweir_api::{ObjectMeta, PodTemplate, ReplicaSet, ReplicaSetSpec, StringMap, names};
use serde_json::{Value, json};

use crate::plan::{Kind, Write};
use crate::write::{create, owned_by};

pub(super) fn is_of_template(metadata: &ObjectMeta, experiment: &Experiment, template: &str) -> bool {
    metadata.is_controlled_by(&experiment.metadata)
        && metadata.annotations.get(names::EXPERIMENT_TEMPLATE_ANNOTATION) == Some(template)
}

pub(super) fn new_replica_set(
    experiment: &Experiment,
    template: &ExperimentTemplate,
    collisions: Option<i32>,
) -> Write {
    let with_hash = |hash: Option<&str>| {
        let mut pod = template.template.to_value();
        json_patch::merge(&mut pod, &json!({"metadata": {"labels": {names::HASH_LABEL: hash}}}));
        PodTemplate::from(&pod)
    };
    // A hash of its own keeps these pods out of the Services of the revision that they copy.
    let hash = with_hash(None).hash(collisions);
    let spec = ReplicaSetSpec {
        replicas: template.replicas(),
        min_ready_seconds: template.min_ready_seconds,
        selector: template.selector.with_label(names::HASH_LABEL, &hash),
        template: with_hash(Some(&hash)),
    };
    let name = format!("{}-{}", experiment.metadata.name, template.name);
    let metadata = ObjectMeta { labels: spec.template.labels().clone(), ..metadata(experiment, template, name) };
    create(Kind::ReplicaSet, metadata, spec)
}

/// None if no container has a port.
pub(super) fn new_service(experiment: &Experiment, template: &ExperimentTemplate, pods: &ReplicaSet) -> Option<Write> {
    let ports = Some(service_ports(&pods.spec.template.to_value())).filter(|ports| !ports.is_empty())?;
    let chosen = template.service.as_ref().map(|service| &service.name).filter(|name| !name.is_empty());
    let metadata = metadata(experiment, template, chosen.cloned().unwrap_or_else(|| service_name(pods)));
    Some(create(Kind::Service, metadata, json!({"selector": pods.metadata.labels, "ports": ports})))
}

/// The ReplicaSet's name, if a Service may have it: one has at most 63 characters and no dot, and begins with a letter.
fn service_name(pods: &ReplicaSet) -> String {
    const MAX_LENGTH: usize = 63;
    let name = &pods.metadata.name;
    if name.len() <= MAX_LENGTH && !name.contains('.') && name.starts_with(|first: char| first.is_ascii_lowercase()) {
        return name.clone();
    }
    // The whole name decides the ending, so that two which begin alike stay apart.
    let ending = rollweir_api::short_hash(name);
    let letter = if name.starts_with(|first: char| first.is_ascii_digit()) { "x" } else { "" };
    let beginning = format!("{letter}{}", name.replace('.', "-"));
    format!("{}-{ending}", &beginning[..beginning.len().min(MAX_LENGTH - 1 - ending.len())])
}

fn service_ports(pod: &Value) -> Vec<Value> {
    let containers = pod["spec"]["containers"].as_array().into_iter().flatten();
    let declared = containers.flat_map(|container| container["ports"].as_array().into_iter().flatten());
    let mut seen = BTreeSet::new();
    let ports: Vec<_> = declared
        .map(|port| (port["containerPort"].as_i64(), port["protocol"].as_str().unwrap_or("TCP"), port["name"].as_str()))
        .filter(|(number, protocol, _)| seen.insert((*number, *protocol)))
        .collect();
    let port = |&(number, protocol, name): &(Option<i64>, &str, Option<&str>)| {
        // A Service with several ports must name them all.
        let made_up = (ports.len() > 1).then(|| format!("port-{}-{}", number.unwrap_or(0), protocol.to_lowercase()));
        json!({"name": name.or(made_up.as_deref()).unwrap_or(""), "protocol": protocol, "port": number, "targetPort": number})
    };
    ports.iter().map(port).collect()
}

fn metadata(experiment: &Experiment, template: &ExperimentTemplate, name: String) -> ObjectMeta {
    let annotations = StringMap::from([
        (names::EXPERIMENT_NAME_ANNOTATION, &experiment.metadata.name),
        (names::EXPERIMENT_TEMPLATE_ANNOTATION, &template.name),
    ]);
    ObjectMeta { annotations, ..owned_by("Experiment", &experiment.metadata, &name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_gets_its_replica_set_s_name_or_else_one_that_it_may_have() {
        let named = |name: &str| service_name(&serde_json::from_value(json!({"metadata": {"name": name}})).unwrap());
        assert_eq!(named(&"a".repeat(63)), "a".repeat(63));
        let long = "a".repeat(63);
        let names =
            [format!("{long}-1"), format!("{long}-2"), "a.b".into(), "a-b".into(), "1a".into()].map(|it| named(&it));
        assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
        for name in names {
            assert!(name.len() <= 63 && !name.contains('.') && name.starts_with(char::is_alphabetic), "{name}");
        }
    }
}
