//! Finding a program to run, and tying its life to ours.

use std::path::PathBuf;
use std::process::Command;

/// Looks beside our own program, and then on `PATH`.
pub fn locate(program: &str) -> Option<PathBuf> {
    let beside = std::env::current_exe().ok().and_then(|own| Some(own.parent()?.to_owned()));
    which::which_in(program, beside, ".").or_else(|_| which::which(program)).ok()
}

/// On Linux the child is killed when the thread that spawns it ends, even if it is frozen or ignores its input.
#[allow(unsafe_code)]
pub fn die_with_parent(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: between fork and exec the closure makes one system call, and neither allocates nor locks.
    unsafe {
        use nix::sys::{prctl, signal::Signal};
        std::os::unix::process::CommandExt::pre_exec(command, || Ok(prctl::set_pdeathsig(Signal::SIGKILL)?));
    }
    let _ = command;
}
