//! The binaries as a user has them: side by side in a folder outside the checkout, with no config.

use std::path::PathBuf;
use std::process::Command;

use rollweir_tests::{App, World, binary, canary_weight, json};

use super::{LOOPBACK_PORTS, output_of};

/// Set by `deploy/check-install.sh` to the folder that it installed into.
const INSTALLED: &str = "ROLLWEIR_INSTALLED";

fn installed_folder(world: &World) -> PathBuf {
    std::env::var_os(INSTALLED).map(PathBuf::from).unwrap_or_else(|| {
        for name in [
            "rollweir",
            "rollweir-plugin-argo",
            "rollweir-plugin-gateway-api",
            "rollweir-plugin-ingress",
            "rollweir-plugin-istio",
            "kubectl-rollweir",
        ] {
            // By another process, or a test that forks meanwhile would hold the copy open for writing.
            output_of(Command::new("cp").arg(binary(name)).arg(world.folder()));
        }
        world.folder().to_owned()
    })
}

#[tokio::test]
async fn installed_binaries_complete_a_canary_through_both_plugins() {
    let world = World::new("install").await;
    let folder = installed_folder(&world);
    let command = |name: &str| {
        let mut command = Command::new(folder.join(name));
        command.env_clear().current_dir("/").env("KUBECONFIG", &world.identity.kubeconfig);
        command
    };
    let mut rollweir = command("rollweir");
    let _controller = world
        .spawn("installed", rollweir.args(LOOPBACK_PORTS).arg("--namespaced").env("POD_NAMESPACE", &world.namespace));

    let steps = json!([{"setWeight": 50}, {"pause": {}}]);
    let apps = [(App::gateway("web").unserved(), "HTTPRoute/web"), (App::istio_subset("api"), "VirtualService/api")];
    let canaries = apps.map(async |(app, route)| {
        let name = app.name.clone();
        world.deploy(&app.replicas(2).steps(steps.clone())).await;
        output_of(command("kubectl-rollweir").args(["set", "image", &name, "app=app:v2"]));
        world.until_paused_at(&name, 1).await;
        assert_eq!(canary_weight(&world.get(route).await), 50);
        output_of(command("kubectl-rollweir").args(["promote", &name]));
        world.until_promoted(&name).await;
    });
    futures::future::join_all(canaries).await;
}
