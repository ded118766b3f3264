//! The web dashboard: its rights and its JSON, and its screens in a real browser.

mod access;
mod screens;

use rollweir_tests::*;

fn pausing(name: &str) -> App {
    App::plain(name).replicas(2).steps(json!([{"setWeight": 50}, {"pause": {}}]))
}

async fn deploy_all(world: &World, apps: &[App]) {
    for app in apps {
        world.create_app(app).await;
    }
    for app in apps {
        world.until_finished(&app.name).await;
    }
}

/// With the world's own rights, on its namespace.
async fn local(world: &World, arguments: &[&str]) -> Dashboard {
    Dashboard::start(world, &world.identity.kubeconfig, &[&["-n", &world.namespace], arguments].concat()).await
}

/// Gives a user, or a group, these verbs on Rollouts in the world's namespace.
async fn grant(world: &World, kind: &str, subject: &str, verbs: &[&str]) {
    let metadata = json!({"name": format!("role-{}", fastrand::u32(..))});
    let rule = json!({"apiGroups": ["argoproj.io"], "resources": ["rollouts", "rollouts/status"], "verbs": verbs});
    world.create(json!({"kind": "Role", "metadata": metadata, "rules": [rule]})).await;
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": metadata["name"]});
    world.create(json!({"kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": [{"kind": kind, "name": subject}]})).await;
    let attributes =
        json!({"namespace": world.namespace, "verb": verbs.last(), "group": "argoproj.io", "resource": "rollouts"});
    let review = json!({"kind": "SubjectAccessReview", "spec": {"user": subject, "groups": [subject], "resourceAttributes": attributes}});
    eventually("the role", || async {
        (world.create(review.clone()).await["status"]["allowed"] == true).then_some(())
    })
    .await;
}
