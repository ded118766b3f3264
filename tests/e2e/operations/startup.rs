//! What an operator is told when the controller cannot start, or starts with Argo's flags.

use std::process::Command;

use rollweir_tests::{App, Launcher, OrFail, Value, World, binary};

/// The last line of a controller that gives up.
async fn refusal(launcher: Launcher<'_>) -> String {
    let controller = launcher.spawn();
    assert_eq!(controller.until_exit().await.code(), Some(1));
    controller.log().lines().last().unwrap_or_default().to_owned()
}

#[tokio::test]
async fn each_obstacle_gets_one_plain_line() {
    let world = World::new("obstacles").await;
    let relay = world.relay().await;
    relay.cut();
    let powerless = world.sandbox.service_account(&world.namespace, "powerless").await.or_fail();

    for (launcher, expected) in [
        (world.controller().kubeconfig(&relay.kubeconfig), "cannot reach the Kubernetes API server at https://127."),
        (world.controller().args(&["--token=wrong"]), "refuses these credentials"),
        (world.controller().kubeconfig(&powerless.kubeconfig), "cannot use the Lease"),
        (world.controller().env("POD_NAMESPACE", "absent"), "namespace absent does not exist"),
        (world.controller().config("budget: {qsp: 5}"), "config.yaml: budget.qsp: unknown key"),
        (world.controller().args(&["--qps", "-1"]), "--qps"),
        (world.controller().args(&["--leader-election-renew-deadline=15s"]), "must be in this order"),
    ] {
        let line = refusal(launcher).await;
        assert!(line.contains(expected), "{expected:?} is not in {line:?}");
    }
}

#[test]
fn config_check_fails_on_a_bad_file_and_prints_a_good_one() {
    let file = tempfile::NamedTempFile::new().or_fail();
    let check = |text: &str| {
        std::fs::write(&file, text).or_fail();
        let output = Command::new(binary("rollweir")).args(["config", "check"]).arg(file.path()).output().or_fail();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).or_fail())
    };
    let (passed, printed) = check("\u{feff}budget:\r\n  qps: \"12.5\"\r\n");
    assert!(passed && printed.contains("qps: 12.5"), "{printed}");

    let (passed, printed) = check("plugins: [{name: a, command: [no-such-plugin]}, {name: b, command: [sh]}]");
    assert!(passed && printed.contains("plugins[0].command: cannot find no-such-plugin"), "{printed}");
    assert!(!printed.contains("plugins[1].command"), "{printed}");

    let (passed, printed) = check("budget: {qps: 10}\nplugins: [{name: a, command: [a], budget: {minQps: 10}}]");
    let expected = format!("{}: plugins[0].budget.minQps: ", file.path().display());
    assert!(!passed && printed.contains(&expected) && printed.contains("raise budget.qps"), "{printed}");
}

#[tokio::test]
async fn json_logs_name_the_object_and_each_flag_that_has_no_effect() {
    let world = World::new("json-logs").await;
    let flags = ["--logformat", "json", "--rollout-threads", "20", "--leader-elect=false"];
    let controller = world.controller().args(&flags).start().await;
    world.deploy(&App::plain("cart").replicas(1)).await;
    controller.until_logged("NewReplicaSetCreated").await;

    let log = controller.log();
    let whole_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let lines: Vec<Value> = whole_lines.map(|line| serde_json::from_str(line).expect(line)).collect();
    let created = lines.iter().find(|line| line["reason"] == "NewReplicaSetCreated").unwrap();
    assert_eq!(created["span"]["object"], "cart");
    assert_eq!(created["span"]["namespace"], world.namespace);
    assert_eq!(log.matches("--rollout-threads has no effect").count(), 1);
    assert!(world.list("Lease").await.is_empty());
}
