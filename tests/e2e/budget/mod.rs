//! The budget's promise and the plugins' faults, judged by the API server's audit log.

mod faults;
mod fleet;
mod promise;
mod saturation;

use std::path::PathBuf;
use std::process::Command;

use rollweir_tests::{AuditLog, Bound, Controller, OrFail, Process, Request, Signal, World, binary, eventually};

const GATEWAY_API: &str = "rollweir-plugin-gateway-api";
const ISTIO: &str = "rollweir-plugin-istio";

/// A config with short waits for traffic. `plugins` holds the entries of the list; none means the bundled two.
fn config(total: Bound, plugins: &[&str]) -> String {
    let budget = format!("budget: {{qps: {}, burst: {}}}\n", total.qps, total.burst);
    let plugins = if plugins.is_empty() { String::new() } else { format!("plugins: [{}]\n", plugins.join(", ")) };
    format!("{budget}traffic: {{settle: 100ms, drain: 100ms}}\n{plugins}")
}

/// For setting a scene quickly.
const AMPLE: Bound = Bound { qps: 150.0, burst: 150.0 };

async fn stop(controller: Controller) {
    controller.signal(Signal::SIGTERM);
    controller.until_exit().await;
}

fn sidecar(world: &World, plugin: &str) -> (Process, PathBuf) {
    let socket = world.folder().join("socket");
    let mut command = Command::new(binary(plugin));
    command.arg("--socket").arg(&socket).arg("--kubeconfig").arg(&world.identity.kubeconfig);
    (world.spawn(plugin, &mut command), socket)
}

/// The requests of the controller and its plugins since it was opened.
struct Audit(parking_lot::Mutex<AuditLog>);

impl Audit {
    fn open(world: &World) -> Self {
        Self(world.audit().into())
    }

    fn all(&self) -> Vec<Request> {
        self.0.lock().requests().or_fail()
    }

    fn of(&self, process: &str) -> Vec<Request> {
        self.all().into_iter().filter(|request| request.process == process).collect()
    }

    async fn until(&self, what: &str, count: usize, counts: impl Fn(&Request) -> bool) {
        eventually(what, || async { (self.all().into_iter().filter(&counts).count() >= count).then_some(()) }).await;
    }
}
