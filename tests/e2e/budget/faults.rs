//! A frozen, missing or incompatible plugin affects only its own Rollouts, and their status says so.

use std::path::{Path, PathBuf};

use rollweir_protocol::SOCKET_VARIABLE;
use rollweir_tests::{App, Controller, OrFail, Signal, Value, World, binary, condition, eventually, is_promoted, json};

use super::fleet::Fleet;
use super::{AMPLE, Audit, GATEWAY_API, ISTIO, config, sidecar};

fn spawned_istio() -> String {
    format!("{{name: istio, command: [{ISTIO}]}}")
}

async fn until_waiting_for(world: &World, rollout: &str, cause: &str) {
    let names_it = |it: &Value| condition(it, "Waiting")["message"].as_str().is_some_and(|text| text.contains(cause));
    world.until(&format!("Rollout/{rollout}"), &format!("to say {cause:?}"), names_it).await;
}

/// It is a sidecar, which the controller cannot replace, so it stays frozen for as long as the test likes.
#[tokio::test]
async fn istio_rollouts_finish_while_the_gateway_api_plugin_is_frozen() {
    let world = World::new("frozen").await;
    let (mut frozen, socket) = sidecar(&world, GATEWAY_API);
    let gateway = format!("{{name: argoproj-labs/gatewayAPI, socket: {socket:?}}}");
    let audit = Audit::open(&world);
    let _controller = world.controller().config(&config(AMPLE, &[&gateway, &spawned_istio()])).start().await;
    let fleet = Fleet::deploy(&world, 3).await;

    frozen.signal(Signal::SIGSTOP);
    fleet.update("app:v2").await;
    fleet.until_finished("istio").await;
    until_waiting_for(&world, "gateway-0", "argoproj-labs/gatewayAPI is unavailable: it does not answer").await;
    assert!(!is_promoted(&world.get("Rollout/gateway-0").await));

    frozen.signal(Signal::SIGCONT);
    fleet.until_finished("").await;
    AMPLE.check(&audit.all()).or_fail();
}

#[tokio::test]
async fn a_hung_plugin_is_replaced_and_none_outlives_its_controller() {
    let world = World::new("hung").await;
    let controller = world.controller().config(&config(AMPLE, &[&spawned_istio()])).start().await;
    world.deploy(&App::istio_subset("app").replicas(1).steps(json!([{"setWeight": 50}]))).await;

    let hung = controller.signal_plugin(ISTIO, Signal::SIGSTOP).await;
    world.set_image("app", "app:v2").await;
    world.until_promoted("app").await;
    let successor = controller.signal_plugin(ISTIO, Signal::SIGSTOP).await;
    assert_ne!(successor, hung);

    controller.signal(Signal::SIGKILL);
    let has_ended = |pid| std::fs::read_link(format!("/proc/{pid}/exe")).is_err();
    eventually("both plugins to end", || async { [hung, successor].into_iter().all(has_ended).then_some(()) }).await;
}

/// A controller, and the folder of its plugin's socket.
async fn with_socket_folder(world: &World) -> (Controller, PathBuf) {
    let launcher = world.controller().config(&config(AMPLE, &[&spawned_istio()]));
    let controller = launcher.args(&["--leader-elect=false"]).start().await;
    let environment =
        std::fs::read_to_string(format!("/proc/{}/environ", controller.plugin_pid(ISTIO).await)).or_fail();
    let socket = environment.split('\0').find_map(|it| it.strip_prefix(SOCKET_VARIABLE)?.strip_prefix('=')).unwrap();
    (controller, Path::new(socket).parent().unwrap().to_owned())
}

#[tokio::test]
async fn the_next_controller_removes_the_socket_folder_of_a_killed_one_and_no_other() {
    let world = World::new("folders").await;
    let (_live, in_use) = with_socket_folder(&world).await;
    let (killed, left) = with_socket_folder(&world).await;
    assert!(left.is_dir());
    killed.signal(Signal::SIGKILL);
    killed.until_exit().await;

    let _next = with_socket_folder(&world).await;
    eventually("the folder to go", || async { (!left.exists()).then_some(()) }).await;
    assert!(in_use.is_dir());
}

#[tokio::test]
async fn a_missing_crashing_or_incompatible_plugin_is_named_by_its_own_rollouts_only() {
    let world = World::new("faulty").await;
    let faults = [
        ("missing", json!({"command": ["rollweir-plugin-absent"]}), "rollweir-plugin-absent was not found"),
        ("crashing", json!({"command": ["sh", "-c", "exit 3"]}), "it exited (exit status: 3)"),
        ("away", json!({"socket": world.folder().join("socket")}), "nothing listens on its socket"),
        ("alien", json!({"command": [binary("rollweir-test-plugin"), "wrong-version"]}), "speaks protocol version"),
    ];
    let mut plugins = vec![spawned_istio()];
    for (name, mut plugin, _) in faults.clone() {
        let router = format!("test/{name}");
        let routing = json!({"trafficRouting": {"plugins": {&router: {"configMap": name}}}});
        world.create_app(&App::plain(name).replicas(1).strategy(routing)).await;
        plugin["name"] = router.into();
        plugins.push(plugin.to_string());
    }
    let plugins: Vec<_> = plugins.iter().map(String::as_str).collect();
    let _controller = world.controller().config(&config(AMPLE, &plugins)).start().await;

    world.deploy(&App::istio_subset("sound").replicas(1)).await;
    for (name, _, cause) in faults {
        until_waiting_for(&world, name, cause).await;
    }
    assert_eq!(condition(&world.get("Rollout/sound").await, "Waiting"), &Value::Null);
}
