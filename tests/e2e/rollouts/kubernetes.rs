//! Rollouts among Kubernetes' own controllers and objects.

use rollweir_tests::{App, Value, World, json};

use super::{HASH, hasty_controller, image_of, until_sizes};

#[tokio::test]
async fn an_autoscaler_resizes_a_rollout_through_its_scale_subresource() {
    let world = World::new("hpa").await;
    let _controller = hasty_controller(&world).await;
    world.deploy(&App::plain("app").replicas(1)).await;
    let target = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "app"});
    let spec = json!({"scaleTargetRef": target, "minReplicas": 3, "maxReplicas": 4});
    let kind = "HorizontalPodAutoscaler";
    world
        .create(json!({"apiVersion": "autoscaling/v2", "kind": kind, "metadata": {"name": "app"}, "spec": spec}))
        .await;

    until_sizes(&world, &[("app:v1", 3)]).await;
    world.until_rollout("app", "to report three pods", |it| it["status"]["HPAReplicas"] == 3).await;
    assert_eq!(world.get("Rollout/app/scale").await["status"], json!({"replicas": 3, "selector": "app=app"}));
}

#[tokio::test]
async fn an_orphaned_replica_set_is_adopted_and_not_made_again() {
    let world = World::new("adopt").await;
    let _controller = hasty_controller(&world).await;
    let app = App::plain("app").replicas(2);
    world.create(replica_set("left-behind", &app, "orphan")).await;
    world.deploy(&app).await;

    let (rollout, sets) = (world.get("Rollout/app").await, world.list("ReplicaSet").await);
    assert_eq!(sets.len(), 1);
    assert_eq!(sets[0]["metadata"]["ownerReferences"][0]["uid"], rollout["metadata"]["uid"]);
    assert_eq!(rollout["status"]["stableRS"], "orphan");
}

#[tokio::test]
async fn a_taken_name_counts_as_a_hash_collision() {
    let world = World::new("collision").await;
    let _controller = hasty_controller(&world).await;
    let app = App::plain("app").replicas(1);
    // The hash does not depend on the Rollout's name, so a twin tells it.
    world.deploy(&App { name: "twin".to_owned(), ..app.clone().replicas(0).metadata(json!({"name": "twin"})) }).await;
    let hash = world.get("Rollout/twin").await["status"]["stableRS"].as_str().unwrap().to_owned();
    let mut stranger = replica_set(&format!("app-{hash}"), &App::plain("stranger").replicas(0), "");
    stranger["metadata"]["labels"] = Value::Null;
    world.create(stranger).await;
    world.deploy(&app).await;

    let status = world.get("Rollout/app").await["status"].take();
    assert_eq!(status["collisionCount"], 1);
    assert_ne!(status["stableRS"], *hash);
    let stranger = world.get(&format!("ReplicaSet/app-{hash}")).await;
    assert_eq!(
        (&stranger["metadata"]["generation"], &stranger["metadata"]["ownerReferences"]),
        (&json!(1), &Value::Null)
    );
}

#[tokio::test]
async fn old_replica_sets_beyond_the_history_limit_are_deleted() {
    let world = World::new("history").await;
    let _controller = hasty_controller(&world).await;
    world.deploy(&App::plain("app").replicas(1).spec(json!({"revisionHistoryLimit": 1}))).await;
    for image in ["app:v2", "app:v3", "app:v4"] {
        world.set_image("app", image).await;
        world.until_finished("app").await;
    }
    let kept = world.until_list("ReplicaSet", "two to remain", |sets| sets.len() == 2).await;
    assert!(kept.iter().all(|set| ["app:v3", "app:v4"].contains(&image_of(set))));
}

fn replica_set(name: &str, app: &App, hash: &str) -> Value {
    let mut template = app.rollout["spec"]["template"].clone();
    template["metadata"]["labels"][HASH] = hash.into();
    let labels = template["metadata"]["labels"].clone();
    let spec =
        json!({"replicas": app.rollout["spec"]["replicas"], "selector": {"matchLabels": labels}, "template": template});
    json!({"kind": "ReplicaSet", "metadata": {"name": name, "labels": labels}, "spec": spec})
}
