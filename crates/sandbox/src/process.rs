//! Child processes that cannot outlive their owner.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::error::During;
use crate::{Error, Result};

/// Kills its process group when its input closes, which the kernel does for us however we die.
const WATCHDOG: &str = "trap '' HUP INT TERM; read _; kill -KILL 0";

/// A process that is killed, with its descendants, when this value is dropped or its owner dies.
pub struct Process {
    child: Child,
    watchdog: Child,
    log: PathBuf,
}

impl Process {
    /// Starts `command`, with its output appended to the file `log`.
    pub fn spawn(command: &mut Command, log: &Path) -> Result<Self> {
        let open_log = || File::options().create(true).append(true).open(log).during(format!("open {}", log.display()));
        command.stdin(Stdio::null()).stdout(open_log()?).stderr(open_log()?);
        let mut watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .during("start /bin/sh")?;
        let child = command.process_group(watchdog.id().cast_signed()).spawn();
        if child.is_err() {
            let _ = watchdog.wait();
        }
        let child = child.during(format!("start {}", command.get_program().display()))?;
        Ok(Self { child, watchdog, log: log.to_owned() })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Signals the process alone, not its descendants. Does nothing once it has ended.
    pub fn signal(&mut self, signal: Signal) {
        if self.exit_status().is_none() {
            let _ = kill(Pid::from_raw(self.pid().cast_signed()), signal);
        }
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// The last `count` lines that it has printed.
    pub fn log_tail(&self, count: usize) -> String {
        let log = self.log();
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // `wait` closes the watchdog's input first.
        let _ = self.watchdog.wait();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The processes that `parent` has started and that still exist.
pub fn children_of(parent: u32) -> Vec<u32> {
    let is_child = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{parent}\n"))
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(is_child).collect()
}

/// A binary of this workspace: beside the running one, or one folder up from a test executable.
pub fn sibling_binary(name: &str) -> Result<PathBuf> {
    let executable = std::env::current_exe().during("find the running executable")?;
    let mut candidates = executable.ancestors().skip(1).take(2).map(|folder| folder.join(name));
    candidates.find(|path| path.is_file()).ok_or_else(|| Error::NotBuilt(name.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::poll;

    fn is_running(pid: &str) -> bool {
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    }

    #[tokio::test]
    async fn dropping_a_process_ends_its_descendants() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let process = Process::spawn(Command::new("sh").args(["-c", "sleep 600 & echo $!; wait"]), log.path()).unwrap();
        let grandchild = poll("its pid", || async { process.log().strip_suffix('\n').map(str::to_owned) });
        let grandchild = grandchild.await.unwrap();
        assert!(is_running(&grandchild));

        drop(process);
        poll("its end", || async { (!is_running(&grandchild)).then_some(()) }).await.unwrap();
    }

    #[test]
    fn a_missing_program_is_named() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let error = Process::spawn(&mut Command::new("no-such-program"), log.path()).err().unwrap();
        assert!(error.to_string().contains("no-such-program"), "{error}");
    }
}
