//! What a user does to a Rollout, sent as Argo's kubectl plugin sends it.

use jiff::Timestamp;

use crate::{OrFail, Value, World, json};

impl World {
    pub async fn set_image(&self, rollout: &str, image: &str) {
        let patch = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": image}]);
        self.patch(&format!("Rollout/{rollout}"), patch).await;
    }

    pub async fn scale(&self, rollout: &str, replicas: u32) {
        self.patch_spec(rollout, json!({"replicas": replicas})).await;
    }

    /// Ends the pause that the Rollout is in.
    pub async fn promote(&self, rollout: &str) {
        self.patch_status(rollout, json!({"pauseConditions": null})).await;
    }

    pub async fn promote_full(&self, rollout: &str) {
        self.patch_status(rollout, json!({"promoteFull": true})).await;
    }

    pub async fn abort(&self, rollout: &str) {
        self.patch_status(rollout, json!({"abort": true})).await;
    }

    pub async fn retry(&self, rollout: &str) {
        self.patch_status(rollout, json!({"abort": false})).await;
    }

    /// Returns the `restartAt` that it set.
    pub async fn restart(&self, rollout: &str) -> String {
        // Timestamps are whole seconds, and only pods made before `restartAt` go.
        let restart_at = Timestamp::from_second(Timestamp::now().as_second() + 1).or_fail().to_string();
        self.patch_spec(rollout, json!({"restartAt": restart_at})).await;
        restart_at
    }

    pub async fn patch_spec(&self, rollout: &str, spec: Value) {
        self.patch(&format!("Rollout/{rollout}"), json!({"spec": spec})).await;
    }

    pub async fn patch_status(&self, rollout: &str, status: Value) {
        self.patch(&format!("Rollout/{rollout}/status"), json!({"status": status})).await;
    }
}
