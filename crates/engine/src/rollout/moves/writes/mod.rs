//! The writes that bring each kind of object in line. All are patches of the fields we own (rule E).

mod anti_affinity;
pub mod history;
pub mod pod_metadata;
pub mod replica_sets;
pub mod restart;
pub mod rollout_metadata;
pub mod services;
pub mod workload;

use rollweir_api::{ObjectMeta, StringMap};
use serde_json::{Value, json};

use crate::plan::Verb;

/// A merge patch that grows field by field.
#[derive(Default)]
struct Patch(Value);

impl Patch {
    /// Leaves alone a part of a user's template that is not an object, for the API server to refuse.
    fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        let field = path
            .iter()
            .try_fold(&mut self.0, |parent, key| (parent.is_object() || parent.is_null()).then(|| &mut parent[*key]));
        if let Some(field) = field {
            *field = value.into();
        }
    }

    /// Sets or removes one key of the map at `path`, unless `current` shows it is already so.
    fn ensure(&mut self, path: &[&str], current: &StringMap, key: &str, wanted: Option<&str>) {
        if current.get(key) != wanted {
            self.set(&[path, &[key]].concat(), wanted);
        }
    }

    fn annotate(&mut self, object: &ObjectMeta, key: &str, wanted: Option<&str>) {
        self.ensure(&["metadata", "annotations"], &object.annotations, key, wanted);
    }

    fn is_empty(&self) -> bool {
        self.0.is_null()
    }

    /// Guards by UID alone, as Kubernetes' controllers move these objects' versions with every status they write.
    fn for_object(mut self, object: &ObjectMeta) -> Option<Verb> {
        (!self.is_empty()).then(|| {
            self.set(&["metadata", "uid"], json!(object.uid));
            Verb::Patch(self.0)
        })
    }
}
