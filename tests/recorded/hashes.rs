//! Our hashes and template equality against what real versions of Argo computed and left in clusters.

use std::fs;

use rollweir_api::{ArgoVersion, PodTemplate, ReplicaSet, Rollout};
use rollweir_tests::{Value, items, json, reference_data};

const VERSIONS: [(&str, ArgoVersion); 2] = [("v1.9", ArgoVersion::Current), ("v1.8", ArgoVersion::V1_8)];

fn vectors(section: &str) -> Vec<Value> {
    let all: Value = serde_json::from_slice(&fs::read(reference_data("argo/hashes.json")).unwrap()).unwrap();
    assert!(!items(&all[section]).is_empty());
    items(&all[section]).to_vec()
}

#[test]
fn every_template_hash_matches() {
    for vector in vectors("templates") {
        let template = PodTemplate::from(&vector["template"]);
        let collision_count = serde_json::from_value(vector["collisionCount"].clone()).unwrap();
        for (name, version) in VERSIONS {
            assert_eq!(
                template.hash_in(version, collision_count),
                vector["hash"][name],
                "{} in {name}",
                vector["name"]
            );
        }
    }
}

#[test]
fn every_step_hash_matches() {
    for vector in vectors("steps") {
        let rollout = json!({"spec": {"strategy": {"canary": {"steps": vector["steps"]}}}});
        let spec = serde_json::from_value::<Rollout>(rollout).unwrap().spec;
        assert_eq!(spec.unreadable, []);
        for (name, version) in VERSIONS {
            assert_eq!(spec.step_hash_in(version), vector["hash"][name], "{} in {name}", vector["name"]);
        }
    }
}

#[test]
fn in_every_snapshot_both_the_hash_and_the_template_single_out_the_current_replica_set() {
    for file in fs::read_dir(reference_data("argo/snapshots")).unwrap().map(|entry| entry.unwrap().path()) {
        let snapshot: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let of_kind = |kind| items(&snapshot["objects"]).iter().filter(move |object| object["kind"] == kind).cloned();
        let Rollout { metadata, spec, status } = serde_json::from_value(of_kind("Rollout").next().unwrap()).unwrap();
        assert!(spec.has_step_hash(&status.current_step_hash), "{file:?}");

        let replica_sets = of_kind("ReplicaSet").map(|object| serde_json::from_value::<ReplicaSet>(object).unwrap());
        let owned: Vec<_> = replica_sets.filter(|it| it.metadata.controller().unwrap().name == metadata.name).collect();
        assert!(!owned.is_empty(), "{file:?}");
        for replica_set in owned {
            let is_current = replica_set.hash() == status.current_pod_hash;
            assert_eq!(spec.template.has_hash(replica_set.hash(), status.collision_count), is_current, "{file:?}");
            assert_eq!(replica_set.runs(&spec.template), is_current, "{file:?}");
        }
    }
}

/// The API server is the judge of its own defaults: each template that it accepts must equal what it makes of it.
#[tokio::test]
async fn a_template_equals_the_api_servers_copy_of_it() {
    let world = rollweir_tests::World::new("template-defaults").await;
    let mut accepted = 0;
    // The API server drops the fields of features that are switched off.
    let is_gated =
        |vector: &Value| ["clusterTrustBundle", "podCertificate"].iter().any(|it| vector.to_string().contains(it));
    for vector in vectors("templates").into_iter().filter(|vector| !is_gated(vector)) {
        let template = &vector["template"];
        let spec =
            json!({"replicas": 0, "selector": {"matchLabels": template["metadata"]["labels"]}, "template": template});
        let object = json!({"kind": "ReplicaSet", "metadata": {"name": vector["name"]}, "spec": spec});
        if let Ok(stored) = world.cluster.create(&object).await {
            let replica_set: ReplicaSet = serde_json::from_value(stored).unwrap();
            let is_equal = replica_set.runs(&PodTemplate::from(template));
            assert!(is_equal, "{}:\n{template}\n{:?}", vector["name"], replica_set.spec.template);
            accepted += 1;
        }
    }
    assert!(accepted >= 20, "the API server accepted only {accepted} templates");
}
