//! Our CRDs against Argo's: applying ours over them must lose no field and move no hash.

use std::fs;

use rollweir_api::PodTemplate;
use rollweir_sandbox::boot::KUBECTL;
use rollweir_tests::{OrFail, Value, World, eventually, from_yaml, items, json, reference_data};

const KEEP_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

/// Each of Argo's definitions, with ours of the same name.
fn pairs() -> Vec<(Value, Value)> {
    let files = fs::read_dir(reference_data("crds/argo")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    let argos: Vec<Value> = files.flat_map(|path| from_yaml(&fs::read_to_string(path).unwrap())).collect();
    assert_eq!(argos.len(), rollweir_api::crds().len());
    let with_argos = |ours: Value| {
        (argos.iter().find(|argos| argos["metadata"]["name"] == ours["metadata"]["name"]).unwrap().clone(), ours)
    };
    rollweir_api::crds().into_iter().map(with_argos).collect()
}

fn compare(argos: &Value, ours: &Value, path: &str, faults: &mut Vec<String>) {
    // An empty name is left out of what is hashed, so that default changes nothing.
    let is_harmless = |default: &Value| path.ends_with(".name") && (default.is_null() || default == "");
    let defaults_agree =
        argos["default"] == ours["default"] || [argos, ours].iter().all(|it| is_harmless(&it["default"]));
    let checks = [
        (argos["type"] == ours["type"] || argos["type"].is_null(), "has another type"),
        (defaults_agree, "has another default"),
        (items(&ours["required"]).iter().all(|name| items(&argos["required"]).contains(name)), "requires more"),
        (argos["x-kubernetes-list-map-keys"] == ours["x-kubernetes-list-map-keys"], "merges by other keys"),
        (argos[KEEP_UNKNOWN] != true || keeps_everything(ours), "prunes what Argo's keeps"),
    ];
    faults.extend(checks.iter().filter(|(holds, _)| !holds).map(|(_, fault)| format!("{path} {fault}")));

    let properties = argos["properties"].as_object().into_iter().flatten();
    let properties = properties.map(|(name, argos)| (format!("{path}.{name}"), argos, &ours["properties"][name]));
    let elements = ["items", "additionalProperties"].map(|key| (format!("{path}[]"), &argos[key], &ours[key]));
    for (path, argos_child, our_child) in properties.chain(elements).filter(|(_, argos, _)| !argos.is_null()) {
        if !our_child.is_null() {
            compare(argos_child, our_child, &path, faults);
        } else if ours[KEEP_UNKNOWN] != true {
            faults.push(format!("{path} is dropped"));
        }
    }
}

fn keeps_everything(schema: &Value) -> bool {
    match schema["type"].as_str() {
        Some("array") => keeps_everything(&schema["items"]),
        Some("object") if schema["additionalProperties"].is_object() => {
            keeps_everything(&schema["additionalProperties"])
        }
        Some("object") => {
            let mut properties = schema["properties"].as_object().into_iter().flatten();
            schema[KEEP_UNKNOWN] == true && properties.all(|(_, property)| keeps_everything(property))
        }
        _ => true,
    }
}

#[test]
fn our_schemas_store_all_that_argos_do() {
    let mut faults = Vec::new();
    for (argos, ours) in pairs() {
        let schema = |definition: &Value| definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"].clone();
        compare(&schema(&argos), &schema(&ours), ours["spec"]["names"]["kind"].as_str().unwrap(), &mut faults);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn names_subresources_and_columns_are_argos() {
    let outline = |definition: &Value| {
        let (spec, version) = (&definition["spec"], &definition["spec"]["versions"][0]);
        let columns = items(&version["additionalPrinterColumns"]).iter();
        let columns: Vec<_> = columns.map(|it| [&it["name"], &it["type"], &it["jsonPath"]]).collect();
        let subresources = [&version["subresources"]["status"], &version["subresources"]["scale"]];
        json!([spec["group"], spec["names"], spec["scope"], version["name"], subresources, columns])
    };
    for (argos, ours) in pairs() {
        assert_eq!(outline(&ours), outline(&argos));
    }
}

/// On a real API server, under an API group of the test's own so that other tests are not disturbed.
#[tokio::test]
async fn applying_ours_over_argos_keeps_stored_objects_and_hashes() {
    // Checking makes kubectl download every schema of the cluster, which is slow.
    const UNCHECKED: &str = "--validate=false";
    let world = World::new("crd-swap").await;
    let group = format!("{}.test", world.namespace);
    let program = KUBECTL.locate().await.or_fail();
    let kubectl = async |verb: &[&str], objects: Vec<Value>| {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
        let file = world.write("objects.json", &list.replace("argoproj.io", &group));
        let mut command = tokio::process::Command::new(&program);
        command.args(verb).args(["-n", &world.namespace, "-f"]).arg(file).arg("--cache-dir").arg(world.folder());
        let output = command.env("KUBECONFIG", world.sandbox.kubeconfig()).output().await.or_fail();
        let printed = serde_json::from_slice(&output.stdout).unwrap_or(Value::Null);
        if output.status.success() { Ok(printed) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
    };
    let rollout = |name: &str, spec: Value| {
        vec![
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": {"generateName": name}, "spec": spec}),
        ]
    };
    let (argos, ours): (Vec<_>, Vec<_>) = pairs().into_iter().unzip();
    let vectors: Value = serde_json::from_slice(&fs::read(reference_data("argo/hashes.json")).unwrap()).unwrap();
    let vector = items(&vectors["templates"]).iter().find(|it| it["hashAfterCrdDefaults"].is_object()).unwrap();
    let canary = json!({
        "trafficRouting": {"nginx": {"stableIngress": "web"}, "alb": {"servicePort": 80}},
        "steps": [{"plugin": {"name": "example/step", "config": {"any": ["thing"]}}}],
    });
    let stored = rollout("stored", json!({"template": vector["template"], "strategy": {"canary": canary}}));

    kubectl(&["create", UNCHECKED], argos.into_iter().filter(|it| it["spec"]["names"]["kind"] == "Rollout").collect())
        .await
        .or_fail();
    let create = async |objects| kubectl(&["create", UNCHECKED, "-o", "json"], objects).await.ok();
    let before = eventually("Argo's CRD to be served", || create(stored.clone())).await;
    kubectl(&["apply", UNCHECKED], ours.clone()).await.or_fail();

    let newer = rollout("newer", json!({"template": {"spec": {"fieldOfTheFuture": true}}}));
    let is_kept = || async { create(newer.clone()).await.filter(|created| created["spec"] == newer[0]["spec"]) };
    eventually("our CRD to keep a field that Argo's prunes", is_kept).await;
    assert_eq!(kubectl(&["get", "-o", "json"], vec![before.clone()]).await.or_fail()["spec"], before["spec"]);
    let defaulted = create(stored).await.unwrap();
    assert_eq!(PodTemplate::from(&defaulted["spec"]["template"]).hash(None), vector["hashAfterCrdDefaults"]["v1.9"]);
    kubectl(&["delete", "--wait=false"], ours).await.or_fail();
}
