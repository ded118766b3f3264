//! Which templates count as the same revision.

use serde_json::{Value, json};

use crate::{ArgoVersion, PodTemplate, ReplicaSet, names};

fn as_written() -> Value {
    json!({
        "metadata": {"labels": {"app": "web"}},
        "spec": {
            "serviceAccount": "web",
            "volumes": [{"name": "scratch"}],
            "containers": [{
                "name": "web",
                "image": "localhost:5000/web",
                "args": [],
                "readinessProbe": {"httpGet": {"port": 80}},
                "resources": {"limits": {"cpu": 0.5}},
            }],
        },
    })
}

/// What the API server stores once a controller has added its labels and anti-affinity.
fn as_stored() -> ReplicaSet {
    let stable = json!({"matchExpressions": [{"key": names::HASH_LABEL, "operator": "In", "values": ["old"]}]});
    let term = json!({"labelSelector": stable, "namespaces": ["shop"], "topologyKey": names::HOSTNAME_TOPOLOGY});
    let probe = json!({
        "httpGet": {"port": 80, "path": "/", "scheme": "HTTP"},
        "timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3,
    });
    let template = json!({
        "metadata": {"creationTimestamp": null, "labels": {"app": "web", "role": "canary", names::HASH_LABEL: "new"}},
        "spec": {
            "affinity": {"podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}],
            }},
            "serviceAccount": "web", "serviceAccountName": "web", "securityContext": {},
            "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
            "terminationGracePeriodSeconds": 30,
            "volumes": [{"name": "scratch", "emptyDir": {}}],
            "containers": [{
                "name": "web", "image": "localhost:5000/web", "imagePullPolicy": "Always",
                "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
                "readinessProbe": probe,
                "resources": {"limits": {"cpu": "500m"}},
            }],
        },
    });
    let annotations = json!({names::EPHEMERAL_METADATA_ANNOTATION: r#"{"labels":{"role":"canary"}}"#});
    serde_json::from_value(json!({"metadata": {"annotations": annotations}, "spec": {"template": template}})).unwrap()
}

fn edited(edit: impl FnOnce(&mut Value)) -> PodTemplate {
    let mut template = as_written();
    edit(&mut template);
    PodTemplate::from(&template)
}

#[test]
fn a_replica_set_runs_the_template_it_was_made_from() {
    assert!(as_stored().runs(&edited(|_| {})));
    assert!(as_stored().runs(&edited(|template| template["metadata"]["labels"]["role"] = "overridden".into())));
}

#[test]
fn an_undo_finds_the_replica_set_again_whether_or_not_it_cleans_the_template() {
    let stored = as_stored();
    let source = stored.source_template();
    assert_eq!(source["metadata"]["labels"], json!({"app": "web"}));
    assert_eq!(source["spec"].get("affinity"), None);
    assert!(stored.runs(&PodTemplate::from(&source)));
    assert!(stored.runs(&stored.spec.template));
}

#[test]
fn any_real_change_is_another_revision() {
    let edits: [fn(&mut Value); 7] = [
        |template| template["metadata"]["labels"]["tier"] = "front".into(),
        |template| template["metadata"]["annotations"] = json!({"checksum": "1"}),
        |template| template["spec"]["serviceAccount"] = "admin".into(),
        |template| template["spec"]["terminationGracePeriodSeconds"] = 0.into(),
        |template| template["spec"]["containers"][0]["resources"]["limits"]["cpu"] = "501m".into(),
        |template| template["spec"]["containers"][0]["fieldOfTheFuture"] = false.into(),
        |template| template["spec"]["fieldOfTheFuture"] = json!({}),
    ];
    for edit in edits {
        let changed = edited(edit);
        assert!(!as_stored().runs(&changed), "{changed:?}");
        assert_ne!(changed.hash(None), edited(|_| {}).hash(None), "{changed:?}");
    }
}

#[test]
fn a_v1_8_hash_does_not_hide_a_field_that_v1_8_ignored() {
    let label = edited(|_| {}).hash_in(ArgoVersion::V1_8, None);
    assert!(edited(|_| {}).has_hash(&label, None));
    let changed = edited(|template| template["spec"]["hostnameOverride"] = "web".into());
    assert_eq!(changed.hash_in(ArgoVersion::V1_8, None), label);
    assert!(!changed.has_hash(&label, None));
}

#[test]
fn a_template_of_the_wrong_shape_still_hashes_and_compares() {
    for template in [json!("text"), json!({"spec": []}), json!({"metadata": 1, "spec": {"containers": [null, 2]}})] {
        let template = PodTemplate::from(&template);
        assert!(!template.hash(None).is_empty());
        assert!(!as_stored().runs(&template));
    }
}

#[test]
fn a_field_that_the_server_drops_is_no_change_and_one_that_it_keeps_is() {
    let volume = |item| json!([{"name": "a", "secret": {"secretName": "a", "items": [item]}}]);
    let plain = edited(|template| template["spec"]["volumes"] = volume(json!({"key": "a", "path": "a"})));
    let odd =
        edited(|template| template["spec"]["volumes"] = volume(json!({"key": "a", "path": "a", "optional": true})));
    assert_eq!((plain.has_unknown_fields(), odd.has_unknown_fields()), (false, true));
    assert_eq!(odd.without_dropped_fields(|_, _| false), (plain, vec!["KeyToPath.optional".to_owned()]));
    assert_eq!(odd.without_dropped_fields(|parent, field| (parent, field) == ("KeyToPath", "optional")), (odd, vec![]));
}
