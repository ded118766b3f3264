//! Running the real `rollweir` binary.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use rollweir_sandbox::{children_of, http_client};

use crate::{OrFail, Process, Signal, Value, World, binary, eventually};

/// A controller that is yet to start. By default it serves only the world's namespace, as the world's identity.
pub struct Launcher<'a> {
    world: &'a World,
    arguments: Vec<String>,
    environment: Vec<(String, String)>,
    kubeconfig: PathBuf,
    namespaced: bool,
}

/// A running controller. Dropping it kills it and its plugins.
pub struct Controller {
    process: Mutex<Process>,
    address_file: PathBuf,
}

impl World {
    pub fn controller(&self) -> Launcher<'_> {
        let kubeconfig = self.identity.kubeconfig.clone();
        Launcher { world: self, arguments: Vec::new(), environment: Vec::new(), kubeconfig, namespaced: true }
    }

    /// Starts any other process, such as a sidecar. Its log is shown if the test fails.
    pub fn spawn(&self, label: &str, command: &mut Command) -> Process {
        // A process that is killed leaves its temporary files, so they go where the sandbox clears up.
        command.env("TMPDIR", self.sandbox.folder()).env("NO_PROXY", "*");
        Process::spawn(command, &self.folder().join(format!("{label}.log"))).or_fail()
    }
}

impl Launcher<'_> {
    pub fn args(mut self, arguments: &[&str]) -> Self {
        self.arguments.extend(arguments.iter().map(|&argument| argument.to_owned()));
        self
    }

    pub fn budget(self, qps: f64, burst: u32) -> Self {
        self.args(&["--qps", &qps.to_string(), "--burst", &burst.to_string()])
    }

    /// Passes `text` as the config file, which is `config.yaml` in the world's folder.
    pub fn config(self, text: &str) -> Self {
        let path = self.world.write("config.yaml", text);
        self.args(&["--config", &path.to_string_lossy()])
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn kubeconfig(self, path: &Path) -> Self {
        Self { kubeconfig: path.to_owned(), ..self }
    }

    /// Serves all namespaces. In the shared sandbox that needs an `--instance-id`, or it takes other tests' Rollouts.
    pub fn cluster_wide(self) -> Self {
        Self { namespaced: false, ..self }
    }

    /// Starts it, and waits until it is ready.
    pub async fn start(self) -> Controller {
        let controller = self.spawn();
        controller.until_ready().await;
        controller
    }

    pub fn spawn(self) -> Controller {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let label = format!("rollweir-{}", STARTED.fetch_add(1, Ordering::Relaxed));
        let address_file = self.world.folder().join(format!("{label}.json"));
        let mut command = Command::new(binary("rollweir"));
        command.args(["--bind-address", "127.0.0.1", "--metricsPort", "0", "--healthzPort", "0"]);
        command.arg("--address-file").arg(&address_file).arg("--kubeconfig").arg(&self.kubeconfig);
        if self.namespaced {
            command.args(["--namespaced", "--namespace", &self.world.namespace]);
        }
        command.args(self.arguments).env("POD_NAMESPACE", &self.world.namespace).envs(self.environment);
        Controller { process: Mutex::new(self.world.spawn(&label, &mut command)), address_file }
    }
}

impl Controller {
    pub fn pid(&self) -> u32 {
        self.process.lock().pid()
    }

    /// Signals the controller alone, not its plugins.
    pub fn signal(&self, signal: Signal) {
        self.process.lock().signal(signal);
    }

    /// All that it and its spawned plugins have printed.
    pub fn log(&self) -> String {
        self.process.lock().log()
    }

    pub async fn until_logged(&self, text: &str) {
        eventually(&format!("the log to say {text:?}"), || async { self.log().contains(text).then_some(()) }).await;
    }

    pub async fn until_exit(&self) -> ExitStatus {
        eventually("the controller to exit", || async { self.process.lock().exit_status() }).await
    }

    pub async fn until_ready(&self) {
        let is_ready = || async {
            let exit = self.process.lock().exit_status();
            assert!(exit.is_none(), "the controller ended with {exit:?}");
            self.try_get("/readyz").await
        };
        eventually("the controller to be ready", is_ready).await;
    }

    /// `host:port` of its `metrics`, `health` or `profile` listener, once it listens.
    pub fn address(&self, listener: &str) -> Option<String> {
        let addresses: Value = serde_json::from_slice(&std::fs::read(&self.address_file).ok()?).ok()?;
        addresses[listener].as_str().map(str::to_owned)
    }

    /// The body of a page of its admin port, such as `/metrics` or `/v1/budget`.
    pub async fn get(&self, path: &str) -> String {
        eventually(path, || self.try_get(path)).await
    }

    async fn try_get(&self, path: &str) -> Option<String> {
        let url = format!("http://{}{path}", self.address("metrics")?);
        http_client().or_fail().get(url).send().await.ok()?.error_for_status().ok()?.text().await.ok()
    }

    /// The pid of the running plugin whose binary has this name, once there is one.
    pub async fn plugin_pid(&self, binary: &str) -> u32 {
        let runs_it =
            |pid: &u32| std::fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|exe| is_named(&exe, binary));
        eventually(binary, || async { children_of(self.pid()).into_iter().find(runs_it) }).await
    }

    /// Signals a spawned plugin, and returns its pid.
    pub async fn signal_plugin(&self, binary: &str, signal: Signal) -> u32 {
        let pid = self.plugin_pid(binary).await;
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid.cast_signed()), signal).or_fail();
        pid
    }
}

fn is_named(executable: &Path, name: &str) -> bool {
    // The kernel marks a binary that was rebuilt while it ran.
    executable.to_string_lossy().trim_end_matches(" (deleted)").ends_with(&format!("/{name}"))
}
