//! What others do around a Rollout: its Deployment, orphaned ReplicaSets, and webhooks that undo writes.

use rollweir_engine::plan::{Kind, Verb};
use serde_json::json;

use crate::story::pick;
use crate::world::World;

impl World {
    /// Creates the Rollout, and the Deployment that holds its template if it has a `workloadRef`.
    pub fn create_rollout(&mut self) {
        let mut spec = self.story.spec.clone();
        if spec.get("workloadRef").is_some() {
            let template = spec.as_object_mut().unwrap().remove("template");
            let deployment = json!({"replicas": spec["replicas"], "selector": spec["selector"], "template": template});
            self.create(Kind::Deployment, "app", deployment);
        }
        self.create(Kind::Rollout, "app", spec);
    }

    pub fn orphan_a_replica_set(&mut self) {
        let names: Vec<_> = self.cluster.replica_sets().map(|set| set.metadata.name.clone()).collect();
        let Some(name) = self.rng.choice(names) else { return };
        self.note(|| format!("USER orphans {name}"));
        self.write(Kind::ReplicaSet, &name, Verb::Patch(json!({"metadata": {"name": name, "ownerReferences": null}})));
    }

    pub fn begin_undoing_patches(&mut self) {
        let kind = pick(&mut self.rng, &[Kind::ReplicaSet, Kind::Service, Kind::Pod]);
        self.note(|| format!("a webhook undoes patches of each {kind:?}"));
        self.undone = Some(kind);
        self.within(500..20_000, |world| world.undone = None);
    }
}
