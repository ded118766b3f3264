//! Puts a snapshot's objects back into a cluster, as if Argo had stopped just now.

use std::collections::HashMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rollweir_tests::{Value, World, items, json};

/// Creation times have whole seconds, and ReplicaSets are told apart by them.
const BETWEEN_REPLICA_SETS: Duration = Duration::from_millis(1100);

pub async fn restore(world: &World, snapshot: &Value) {
    let story = snapshot["story"].as_str().unwrap();
    let taken_at: Timestamp = snapshot["takenAt"].as_str().unwrap().parse().unwrap();
    let mut objects = serde_json::from_str(&snapshot["objects"].to_string().replace(story, &world.namespace)).unwrap();
    shift_times(&mut objects, Timestamp::now().duration_since(taken_at));

    let mut waiting = items(&objects).to_vec();
    let mut new_uids = HashMap::new();
    while !waiting.is_empty() {
        let owners_exist = |object: &Value| {
            items(&object["metadata"]["ownerReferences"]).iter().all(|owner| new_uids.contains_key(&owner["uid"]))
        };
        let object = waiting.remove(waiting.iter().position(owners_exist).expect("an owner is missing"));
        let created = create(world, object.clone(), &new_uids).await;
        new_uids.insert(object["metadata"]["uid"].clone(), created["metadata"]["uid"].clone());
    }
    let is_available =
        |set: &&Value| set["status"]["availableReplicas"].as_u64().unwrap_or(0) == set["spec"]["replicas"];
    world.until_list("ReplicaSet", "all pods available", |sets| sets.iter().all(is_available)).await;
}

async fn create(world: &World, mut object: Value, new_uids: &HashMap<Value, Value>) -> Value {
    object["metadata"]["uid"] = Value::Null;
    for owner in object.pointer_mut("/metadata/ownerReferences").and_then(Value::as_array_mut).into_iter().flatten() {
        owner["uid"] = new_uids[&owner["uid"]].clone();
    }
    match object["kind"].as_str().unwrap() {
        "Service" => json_patch::merge(&mut object["spec"], &json!({"clusterIP": null, "clusterIPs": null})),
        "Job" => object["spec"]["manualSelector"] = true.into(),
        "ReplicaSet" => tokio::time::sleep(BETWEEN_REPLICA_SETS).await,
        _ => {}
    }
    let created = world.create(object.clone()).await;
    if object["kind"] == "Rollout" {
        object["status"]["observedGeneration"] = "1".into();
        world.patch_status("app", object["status"].take()).await;
    }
    created
}

fn shift_times(value: &mut Value, by: SignedDuration) {
    match value {
        Value::String(text) => {
            if let Ok(time) = text.parse::<Timestamp>() {
                *text = format!("{:.0}", time + by);
            }
        }
        Value::Array(elements) => elements.iter_mut().for_each(|element| shift_times(element, by)),
        Value::Object(fields) => fields.values_mut().for_each(|field| shift_times(field, by)),
        _ => {}
    }
}
