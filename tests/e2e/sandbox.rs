//! The sandbox itself: its stand-ins, its audit log, and that it leaves nothing behind.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rollweir_sandbox::{GATEWAY, children_of, http_client};
use rollweir_tests::*;

/// The app's Services and route, with plain ReplicaSets in place of its Rollout: no controller is needed.
async fn serve_by_hand(world: &World, app: &App, versions: [&str; 2]) {
    let mut companions = app.objects(&world.namespace);
    let rollout = companions.pop().unwrap();
    for object in companions {
        world.create(object).await;
    }
    for (role, version) in ["stable", "canary"].into_iter().zip(versions) {
        let mut template = rollout["spec"]["template"].clone();
        template["metadata"]["labels"]["role"] = role.into();
        template["spec"]["containers"][0]["image"] = format!("app:{version}").into();
        let spec = json!({"replicas": 1, "selector": {"matchLabels": {"role": role}}, "template": template});
        world.create(json!({"kind": "ReplicaSet", "metadata": {"name": role}, "spec": spec})).await;
        world.patch(&format!("Service/app-{role}"), json!({"spec": {"selector": {"role": role}}})).await;
    }
}

async fn set_weights(world: &World, stable: u32, canary: u32) {
    let set = |index, weight| json!({"op": "add", "path": format!("/spec/rules/0/backendRefs/{index}/weight"), "value": weight});
    world.patch("HTTPRoute/app", json!([set(0, stable), set(1, canary)])).await;
}

#[tokio::test]
async fn requests_follow_weights_and_only_pods_answer() {
    let world = World::new("sandbox-traffic").await;
    serve_by_hand(&world, &App::gateway("app").pod_delays(0.2, 0.2), ["v1", "v2"]).await;
    set_weights(&world, 80, 20).await;
    let gateway = world.gateway("app");
    gateway.until_share("v2", 0.2).await;

    world.patch("ReplicaSet/canary", json!({"spec": {"replicas": 0}})).await;
    world.until_list("Pod?labelSelector=role=canary", "none left", |pods| pods.is_empty()).await;
    eventually("503s", || async { (gateway.get().await.status == 503).then_some(()) }).await;
}

#[tokio::test]
async fn grpc_calls_are_answered() {
    let world = World::new("sandbox-grpc").await;
    serve_by_hand(&world, &App::gateway("app").unserved(), ["v1", "v2"]).await;
    let gateway = world.gateway("grpc").path("/shop.Cart/Add");
    let spec = json!({
        "parentRefs": [{"name": GATEWAY, "namespace": GATEWAY}],
        "hostnames": [gateway.host],
        "rules": [{"backendRefs": [{"name": "app-canary", "port": SERVICE_PORT}]}],
    });
    world.create(json!({"kind": "GRPCRoute", "metadata": {"name": "grpc"}, "spec": spec})).await;
    eventually("an answer of v2", || async { (gateway.grpc().await.version == "v2").then_some(()) }).await;
}

#[tokio::test]
async fn prometheus_sees_the_errors_of_a_bad_version() {
    let world = World::new("sandbox-prometheus").await;
    serve_by_hand(&world, &App::gateway("app"), ["v2-bad", "v1"]).await;
    let gateway = world.gateway("app");
    eventually("a 500", || async { (gateway.get().await.status == 500).then_some(()) }).await;
    let answered = world.sandbox.answered(&world.namespace).await.unwrap();
    assert!(answered.iter().any(|it| (it.version.as_str(), it.code, it.count) == ("v2-bad", 500, 1)), "{answered:?}");

    let url = format!("{}/api/v1/query", world.sandbox.prometheus().await.unwrap());
    let query = format!("http_requests_total{{namespace='{}',code='500'}}", world.namespace);
    let scraped = || async {
        let reply = http_client().unwrap().get(&url).query(&[("query", &query)]).send().await.ok()?;
        reply.json::<Value>().await.ok()?["data"]["result"][0]["value"][1].as_str().map(str::to_owned)
    };
    assert_eq!(eventually("a scrape", scraped).await, "1");
}

#[tokio::test]
async fn jobs_end_as_their_commands_say() {
    let world = World::new("sandbox-jobs").await;
    for (command, outcome) in [("true", "Complete"), ("false", "Failed")] {
        let pod =
            json!({"restartPolicy": "Never", "containers": [{"name": "job", "image": "job", "command": [command]}]});
        let spec = json!({"backoffLimit": 0, "template": {"spec": pod}});
        world.create(json!({"kind": "Job", "metadata": {"name": command}, "spec": spec})).await;
        world.until(&format!("Job/{command}"), outcome, |job| condition(job, outcome)["status"] == "True").await;
    }
}

#[tokio::test]
async fn a_disruption_budget_refuses_an_eviction() {
    let world = World::new("sandbox-eviction").await;
    serve_by_hand(&world, &App::gateway("app").unserved(), ["v1", "v2"]).await;
    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"role": "stable"}}});
    world.create(json!({"kind": "PodDisruptionBudget", "metadata": {"name": "app"}, "spec": spec})).await;
    world.until("PodDisruptionBudget/app", "to count", |budget| budget["status"]["currentHealthy"] == 1).await;

    let pod = name_of(&world.list("Pod?labelSelector=role=stable").await[0]).to_owned();
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    assert_eq!(world.cluster.post(&format!("Pod/{pod}/eviction"), &eviction).await.unwrap_err().status(), Some(429));
}

#[tokio::test]
async fn the_audit_log_holds_one_users_requests_and_a_webhook_delays_them() {
    let world = World::new("sandbox-audit").await;
    let delay = Duration::from_millis(300);
    world.sandbox.slow_webhook(&world.namespace, "CREATE", "configmaps", delay).await.unwrap();
    let delayed = || async {
        let start = Instant::now();
        world.create(json!({"kind": "ConfigMap", "metadata": {"generateName": "slow-"}})).await;
        (start.elapsed() >= delay).then_some(())
    };
    eventually("a slow create", delayed).await;

    let mut audit = world.audit();
    let user = world.cluster.with_token(&world.identity.token);
    for _ in 0..30 {
        assert!(user.find("ConfigMap/absent").await.unwrap().is_none());
        world.list("ConfigMap").await;
    }
    let requests = audit.requests().unwrap();
    assert_eq!(requests.len(), 30);
    assert!(Bound { qps: 0.001, burst: 30.0 }.check(&requests).is_ok());
    assert!(Bound { qps: 0.001, burst: 29.0 }.check(&requests).is_err());
}

#[tokio::test]
async fn a_sandbox_whose_owner_is_killed_leaves_nothing_behind() {
    let world = World::new("sandbox-orphan").await;
    // The owner is `sleep`, which holds the sandbox's input as a test process does.
    let script = r#"mkfifo input; "$0" --supervised --no-gateway <input & exec sleep 600 >input"#;
    let mut command = Command::new("sh");
    command.args(["-c", script]).arg(binary("rollweir-sandbox")).current_dir(world.folder());
    let mut owner = world.spawn("owner", &mut command);
    let processes_in_folder = |folder: &Path| {
        let folders =
            std::fs::read_dir("/proc").unwrap().flatten().filter_map(|it| it.path().join("cwd").read_link().ok());
        folders.filter(|cwd| cwd.to_string_lossy().starts_with(&*folder.to_string_lossy())).count()
    };
    let folder = eventually("etcd and the API server", || async {
        let programs = children_of(owner.pid()).into_iter().flat_map(children_of);
        let mut folders = programs.filter_map(|pid| std::fs::read_link(format!("/proc/{pid}/cwd")).ok());
        folders.find(|cwd| cwd != world.folder() && processes_in_folder(cwd) >= 2)
    });
    let folder = folder.await;

    owner.signal(Signal::SIGKILL);
    eventually("its end", || async { (processes_in_folder(&folder) == 0 && !folder.exists()).then_some(()) }).await;
}
