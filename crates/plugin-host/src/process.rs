//! A spawned plugin: its process group, and where it listens.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use rollweir_budget::ConnectionFlags;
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
    _folder: SocketFolder,
}

impl Process {
    pub fn spawn(
        name: &str,
        command: &[String],
        connection: &ConnectionFlags,
        environment: &[(String, String)],
    ) -> Result<Self, Loss> {
        let (program, arguments) = command.split_first().ok_or_else(|| Loss::Missing(String::new()))?;
        let mut command = Command::new(locate(program)?);
        command.args(arguments).args(connection.arguments());
        command.envs(environment.iter().cloned()).envs(connection.environment());
        Self::start(name, command).map_err(|error| Loss::Spawn(error.to_string()))
    }

    fn start(name: &str, mut command: Command) -> io::Result<Self> {
        let folder = SocketFolder::new()?;
        let socket = folder.socket();
        let (reader, writer) = io::pipe()?;
        output::forward(name.to_owned(), reader)?;
        command.env(SOCKET_VARIABLE, &socket).env(SPAWNED_VARIABLE, "1");
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command);
        let mut child = command.spawn()?;
        let id = child.id().and_then(|id| i32::try_from(id).ok()).ok_or(io::ErrorKind::NotFound)?;
        tracing::info!(pid = id, "spawned the plugin");
        Ok(Self { stdin: child.stdin.take(), child, group: Pid::from_raw(id), socket, _folder: folder })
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
    let beside = std::env::current_exe().ok().and_then(|controller| Some(controller.parent()?.to_owned()));
    let beside = which::which_in(program, beside.map(OsString::from), ".");
    beside.or_else(|_| which::which(program)).map_err(|_| Loss::Missing(program.to_owned()))
}

/// Unlike the closing of standard input, this also ends a plugin that is frozen or does not look.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn die_with_parent(command: &mut Command) {
    // SAFETY: between fork and exec the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)) };
}
