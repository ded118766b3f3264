//! Finding out, in one command, that a plugin waits on its own budget.

use rollweir_tests::*;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::{assert_says, command, outcome, run, run_for_json};

const FLEET: usize = 6;
const LIMIT: &str = "plugins[argoproj-labs/gatewayAPI].budget.maxQps";

fn config(max_qps: u32) -> String {
    let budget = json!({"minQps": 1, "maxQps": max_qps, "burst": 1});
    let plugin =
        json!({"name": "argoproj-labs/gatewayAPI", "command": ["rollweir-plugin-gateway-api"], "budget": budget});
    json!({"plugins": [plugin], "traffic": {"settle": "0s"}}).to_string()
}

#[tokio::test]
async fn explain_and_top_name_the_budget_of_a_plugin_capped_at_one_request_a_second() {
    let world = World::new("kubectl-budget").await;
    let controller = world.controller().config(&config(1)).start().await;
    let address = controller.address("metrics").unwrap();
    let names: Vec<String> = (0..FLEET).map(|index| format!("app-{index}")).collect();
    // Enough weights to keep the plugin busy for a minute, however slow the machine.
    let steps: Vec<Value> = (1..=9).map(|step| json!({"setWeight": step * 10})).collect();
    for name in &names {
        world.create_app(&App::gateway(name).unserved().replicas(1).steps(json!(steps))).await;
    }
    for name in &names {
        world.until_promoted(name).await;
    }
    for name in &names {
        world.set_image(name, "app:v2").await;
    }

    let names_the_limit = async |line: String| Some(run(&world, &line).await).filter(|output| output.contains(LIMIT));
    let top = eventually("top to name the limit", || names_the_limit(format!("top --address {address}"))).await;
    assert_says(&top, &["argoproj-labs/gatewayAPI ready pooled 1/s 1", "Plugin argoproj-labs/gatewayAPI is waiting"]);
    let explain = format!("explain {} --address {address}", names[FLEET - 1]);
    let is_the_cause =
        |output: &String| output.lines().any(|line| line.starts_with("Waiting:") && line.contains(LIMIT));
    let explained = || async { names_the_limit(explain.clone()).await.filter(is_the_cause) };
    let explanation = eventually("explain to name the limit", explained).await;
    assert_says(&explanation, &["Since: 2", "Budget: Plugin argoproj-labs/gatewayAPI is waiting"]);

    world.write("config.yaml", &config(30));
    for name in &names {
        world.until_promoted(name).await;
    }
    let is_clear = |plugin: &Value| plugin["grant"]["qps"] == 30.0 && plugin["limitedBy"].is_null();
    let top = format!("top --address {address}");
    let cleared = || async { Some(run_for_json(&world, &top).await["processes"][1].take()).filter(is_clear) };
    assert_eq!(eventually("the wait to clear", cleared).await["plugin"]["restarts"], 0);
}

/// A real API server will not proxy to a loopback address, so a stand-in serves the Lease and the proxy's path.
#[tokio::test]
async fn top_reaches_the_leader_through_its_lease_and_the_api_servers_proxy() {
    let lease = json!({
        "metadata": {"name": "argo-rollouts-controller-lock", "namespace": "ops", "annotations": {"rollweir.io/admin-port": "9090"}},
        "spec": {"holderIdentity": "rollweir-abc_1234"},
    });
    let answer = move |path: &str| match path.split('?').next() {
        Some("/apis/coordination.k8s.io/v1/leases") => json!({"metadata": {}, "items": [lease]}),
        Some("/apis/coordination.k8s.io/v1/namespaces/ops/leases/argo-rollouts-controller-lock") => lease.clone(),
        Some("/api/v1/namespaces/ops/pods/rollweir-abc:9090/proxy/v1/budget") => {
            json!({"leader": true, "qps": 12.5, "burst": 25})
        }
        _ => json!({"metadata": {}, "items": []}),
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
    let server = format!("http://{}", listener.local_addr().or_fail());
    tokio::spawn(serve(listener, answer));

    let kubeconfig = tempfile::NamedTempFile::new().or_fail();
    let contents = json!({
        "current-context": "stand-in",
        "contexts": [{"name": "stand-in", "context": {"cluster": "stand-in"}}],
        "clusters": [{"name": "stand-in", "cluster": {"server": server}}],
    });
    std::fs::write(&kubeconfig, contents.to_string()).or_fail();
    assert_says(&outcome(command(kubeconfig.path(), "top")).await.succeeded(), &["Budget: 12.5 qps, burst 25"]);
}

async fn serve(listener: TcpListener, answer: impl Fn(&str) -> Value) {
    while let Ok((mut connection, _)) = listener.accept().await {
        let mut lines = BufReader::new(&mut connection).lines();
        let request = lines.next_line().await.or_fail().unwrap_or_default();
        while lines.next_line().await.or_fail().is_some_and(|header| !header.is_empty()) {}
        let body = answer(request.split(' ').nth(1).unwrap_or_default());
        connection.write_all(format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}").as_bytes()).await.or_fail();
    }
}
