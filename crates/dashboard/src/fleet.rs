//! A row for each Rollout, and the little of its objects that the row is made from.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rollweir_api::{ObjectMeta, Pod, Rollout};
use rollweir_views::summary::Summary;
use rollweir_views::{Family, Objects, actions, decode};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

/// A Rollout's namespace and name.
pub type Key = (String, String);

#[derive(Default)]
pub struct Fleet {
    families: HashMap<Key, Kept>,
    pub rows: BTreeMap<Key, Arc<Row>>,
    /// How often each kind's list has begun.
    lists: HashMap<&'static str, u64>,
}

/// By kind and name: the list that it was last seen in, and its trimmed JSON, which is far smaller than a `Value`.
type Kept = BTreeMap<(&'static str, String), (u64, Box<str>)>;

/// A [`Summary`] as JSON.
pub struct Row {
    pub plain: Box<RawValue>,
    /// For those who may see pods, if that makes a difference.
    pub with_pods: Option<Box<RawValue>>,
}

impl Fleet {
    /// Says whether a row has changed.
    pub fn take_in(&mut self, kind: &'static str, object: Value, exists: bool) -> bool {
        let metadata: ObjectMeta = decode(&object["metadata"]).unwrap_or_default();
        let Some(name) = rollout_of(kind, &metadata) else { return false };
        let (key, place) = ((metadata.namespace.to_string(), name.to_owned()), (kind, metadata.name.clone()));
        let (kept, list) =
            (self.families.entry(key.clone()).or_default(), self.lists.get(kind).copied().unwrap_or_default());
        let json = exists.then(|| trimmed(kind, object)).flatten().map(|it| it.to_string().into_boxed_str());
        let earlier = match &json {
            Some(json) => kept.insert(place, (list, json.clone())),
            None => kept.remove(&place),
        };
        (earlier.map(|(_, json)| json) != json || kept.is_empty()) && self.refresh(&key)
    }

    pub fn begin_list(&mut self, kind: &'static str) {
        *self.lists.entry(kind).or_default() += 1;
    }

    /// Drops what the list did not have.
    pub fn end_list(&mut self, kind: &'static str) {
        let list = self.lists.get(kind).copied();
        let mut changed = Vec::new();
        for (key, kept) in &mut self.families {
            let before = kept.len();
            kept.retain(|(other, _), (seen_in, _)| *other != kind || Some(*seen_in) == list);
            changed.extend((kept.len() < before).then(|| key.clone()));
        }
        changed.iter().for_each(|key| _ = self.refresh(key));
    }

    fn refresh(&mut self, key: &Key) -> bool {
        let kept = self.families.get(key).into_iter().flat_map(BTreeMap::values);
        let objects: Objects = kept.filter_map(|(_, json)| serde_json::from_str(json).ok()).collect();
        if self.families.get(key).is_some_and(Kept::is_empty) {
            self.families.remove(key);
        }
        let Some(row) = objects.named("Rollout", &key.1).and_then(|object| row(key, object, &objects)) else {
            return self.rows.remove(key).is_some();
        };
        let texts = |it: &Row| (it.plain.get().to_owned(), it.with_pods.as_ref().map(|it| it.get().to_owned()));
        let is_news = self.rows.get(key).map(|it| texts(it)) != Some(texts(&row));
        if is_news {
            self.rows.insert(key.clone(), Arc::new(row));
        }
        is_news
    }
}

fn row((namespace, name): &Key, object: &Value, objects: &Objects) -> Option<Row> {
    let mut summary = match decode(object) {
        Ok(rollout) => Summary {
            position: object["position"].as_str()?.to_owned(),
            ..Summary::of(&rollout, &Family::new(objects))
        },
        Err(error) => Summary::unreadable(namespace, name, error.root_cause().to_string()),
    };
    let plain = to_raw_value(&summary).ok()?;
    let with_pods = summary.pod_cause.take().and_then(|cause| to_raw_value(&Summary { cause, ..summary }).ok());
    Some(Row { plain, with_pods })
}

/// A ReplicaSet is named after its Rollout and its hash.
fn rollout_of<'a>(kind: &str, metadata: &'a ObjectMeta) -> Option<&'a str> {
    match (kind, metadata.controller()) {
        ("Rollout", _) => Some(&metadata.name),
        ("ReplicaSet", Some(owner)) if owner.kind == "Rollout" => Some(&owner.name),
        ("Pod", Some(owner)) => owner.name.strip_suffix(metadata.pod_template_hash()?)?.strip_suffix('-'),
        _ => None,
    }
}

/// None for what no row needs: ready pods, and ReplicaSets with no pods.
fn trimmed(kind: &str, mut object: Value) -> Option<Value> {
    match kind {
        "Pod" if decode(&object).is_ok_and(|pod: Pod| pod.is_ready()) => return None,
        "Pod" => object["spec"] = Value::Null,
        "ReplicaSet" if object["spec"]["replicas"] == 0 && object["status"]["replicas"] == 0 => return None,
        // This needs the whole pod template, which is about to go.
        "Rollout" => {
            object["position"] = decode(&object).map(|it: Rollout| actions::position(&it)).unwrap_or_default().into()
        }
        _ => {}
    }
    if let Some(template) = object.pointer_mut("/spec/template") {
        let containers = template["spec"]["containers"].as_array().into_iter().flatten();
        *template = json!({"spec": {"containers": Vec::from_iter(containers.map(|it| json!({"image": it["image"]})))}});
    }
    let metadata = object["metadata"].as_object_mut()?;
    metadata.remove("resourceVersion");
    if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
        annotations.retain(|key, _| key.starts_with("rollout.argoproj.io/"));
    }
    Some(object)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rollout(name: &str) -> Value {
        let template = json!({"spec": {"containers": [{"image": "web:1", "args": ["x".repeat(20_000)]}]}});
        json!({"kind": "Rollout", "metadata": {"namespace": "shop", "name": name}, "spec": {"template": template}})
    }

    #[test]
    fn it_keeps_no_template_and_nothing_that_a_new_list_lacks() {
        let mut fleet = Fleet::default();
        assert!(fleet.take_in("Rollout", rollout("a"), true) && fleet.take_in("Rollout", rollout("b"), true));
        assert!(fleet.families.values().flat_map(Kept::values).all(|(_, json)| json.len() < 300));
        fleet.begin_list("Rollout");
        assert!(!fleet.take_in("Rollout", rollout("b"), true));
        fleet.end_list("Rollout");
        assert_eq!(Vec::from_iter(fleet.rows.keys().map(|(_, name)| name)), ["b"]);
        assert!(fleet.take_in("Rollout", rollout("b"), false));
        assert!(fleet.rows.is_empty() && fleet.families.is_empty());
    }
}
