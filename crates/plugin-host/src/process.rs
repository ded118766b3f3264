//! A spawned plugin: its process group, and where it listens.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use rollweir_budget::ConnectionFlags;
use rollweir_metering::{Proxy, reveals_cluster};
use rollweir_process::child::die_with_parent;
use rollweir_protocol::{SOCKET_VARIABLE, SPAWNED_VARIABLE};
use tokio::process::{Child, ChildStdin, Command};
use tokio::time::timeout;

use crate::loss::Loss;
use crate::output;
use crate::socket_folder::SocketFolder;

/// How long a plugin has to exit after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);

/// Dropping it kills the plugin and whatever that started.
pub(crate) struct Process {
    child: Child,
    group: Pid,
    socket: PathBuf,
    /// Closes when the controller dies, which is how a plugin on any system can tell.
    stdin: Option<ChildStdin>,
    _proxy: Option<Arc<Proxy>>,
    _folder: SocketFolder,
}

impl Process {
    pub fn spawn(
        name: &str,
        command: &[String],
        connection: &ConnectionFlags,
        environment: &[(String, String)],
    ) -> Result<Self, Loss> {
        let mut command = prepare(command, connection, environment)?;
        command.envs(connection.environment());
        SocketFolder::new().and_then(|folder| Self::start(name, command, folder)).map_err(Loss::from)
    }

    /// Spawns a plugin that knows of no way to the cluster but `proxy`.
    pub fn spawn_behind(
        proxy: Arc<Proxy>,
        folder: SocketFolder,
        name: &str,
        command: &[String],
        environment: &[(String, String)],
    ) -> Result<Self, Loss> {
        let connection = ConnectionFlags { kubeconfig: Some(proxy.kubeconfig().into()), ..ConnectionFlags::default() };
        let mut command = prepare(command, &connection, environment)?;
        for (variable, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(reveals_cluster)) {
            command.env_remove(variable);
        }
        command.envs(proxy.environment());
        let mut process = Self::start(name, command, folder)?;
        process._proxy = Some(proxy);
        Ok(process)
    }

    fn start(name: &str, mut command: Command, folder: SocketFolder) -> io::Result<Self> {
        let socket = folder.socket();
        let (reader, writer) = io::pipe()?;
        output::forward(name.to_owned(), reader)?;
        command.env(SOCKET_VARIABLE, &socket).env(SPAWNED_VARIABLE, "1");
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
        die_with_parent(command.as_std_mut());
        let mut child = command.spawn()?;
        let id = child.id().and_then(|id| i32::try_from(id).ok()).ok_or(io::ErrorKind::NotFound)?;
        tracing::info!(pid = id, "spawned the plugin");
        Ok(Self { stdin: child.stdin.take(), child, group: Pid::from_raw(id), socket, _proxy: None, _folder: folder })
    }

    pub fn socket(&self) -> &Path {
        &self.socket
    }

    pub async fn exited(&mut self) -> Loss {
        self.child.wait().await.map_or(Loss::Ended, Loss::Exited)
    }

    /// Asks it to exit, and kills it if it does not.
    pub async fn terminate(mut self) {
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            self.signal(signal);
            if timeout(GRACE, self.child.wait()).await.is_ok() {
                return;
            }
        }
    }

    /// What the plugin sees when the controller dies.
    pub fn close_input(&mut self) {
        self.stdin = None;
    }

    pub fn signal(&self, signal: Signal) {
        // It fails only when the whole group has already gone.
        let _ = killpg(self.group, signal);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}

/// Whether a plugin's program is beside this one, or on `PATH`.
pub fn is_installed(program: &str) -> bool {
    locate(program).is_ok()
}

fn locate(program: &str) -> Result<PathBuf, Loss> {
    rollweir_process::child::locate(program).ok_or_else(|| Loss::Missing(program.to_owned()))
}

fn prepare(
    command: &[String],
    connection: &ConnectionFlags,
    environment: &[(String, String)],
) -> Result<Command, Loss> {
    let (program, arguments) = command.split_first().ok_or_else(|| Loss::Missing(String::new()))?;
    let mut command = Command::new(locate(program)?);
    command.args(arguments).args(connection.arguments()).envs(environment.iter().cloned());
    Ok(command)
}
