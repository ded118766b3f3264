//! `process.priority`, with the privilege where the tests have it, and always without.

use std::collections::BTreeSet;
use std::process::Command;

use rollweir_tests::{OrFail, World, binary, eventually};

use super::{LOOPBACK_PORTS, output_of};

const CONFIG: &str = "
process: {priority: high}
plugins:
  - {name: istio, command: [rollweir-plugin-istio], process: {priority: above-normal}}
";

fn may_raise_priority() -> bool {
    output_of(Command::new("nice").args(["-n", "-30", "nice"])).trim() == "-20"
}

/// The niceness of each thread.
fn niceness(pid: u32) -> BTreeSet<i32> {
    let of_thread = |thread: std::fs::DirEntry| {
        let stat = std::fs::read_to_string(thread.path().join("stat")).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').nth(16)?.parse().ok()
    };
    std::fs::read_dir(format!("/proc/{pid}/task")).or_fail().flatten().filter_map(of_thread).collect()
}

async fn until_niceness(pid: u32, wanted: i32) {
    eventually(&format!("niceness {wanted}"), || async { (niceness(pid) == [wanted].into()).then_some(()) }).await;
}

#[tokio::test]
async fn each_process_sets_all_its_threads_or_warns_once() {
    let world = World::new("priority").await;
    let mut unprivileged = Command::new("env");
    if may_raise_priority() {
        let controller = world.controller().config(CONFIG).args(&["--leader-elect=false"]).start().await;
        until_niceness(controller.pid(), -10).await;
        until_niceness(controller.plugin_pid("rollweir-plugin-istio").await, -5).await;
        world.write("config.yaml", &CONFIG.replace("high", "normal"));
        until_niceness(controller.pid(), 0).await;
        unprivileged.args(["prlimit", "--nice=0", "setpriv", "--bounding-set=-sys_nice", "--inh-caps=-sys_nice"]);
    }

    let config = world.write("config.yaml", CONFIG);
    unprivileged.arg(binary("rollweir")).args(LOOPBACK_PORTS).args(["--namespaced", "--leader-elect=false"]);
    unprivileged.arg("--config").arg(config).arg("--kubeconfig").arg(&world.identity.kubeconfig);
    let controller = world.spawn("unprivileged", &mut unprivileged);
    let warnings = || controller.log().matches("lacks CAP_SYS_NICE").count();
    eventually("a warning from each process", || async { (warnings() >= 2).then_some(()) }).await;

    world.write("config.yaml", &CONFIG.replace("high", "above-normal"));
    eventually("a reload", || async { controller.log().contains("new config is in force").then_some(()) }).await;
    assert_eq!(warnings(), 2);
}
