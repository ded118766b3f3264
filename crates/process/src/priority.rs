//! The scheduling priority of this process: niceness on Unix, the priority class on Windows.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Priority {
    #[default]
    Normal,
    AboveNormal,
    High,
}

impl Priority {
    /// Gives every thread of this process the priority; threads started later inherit it.
    ///
    /// A refusal is logged once and is otherwise harmless.
    pub fn apply(self) {
        static WARNED: AtomicBool = AtomicBool::new(false);
        let Err(error) = os::set(self) else { return };
        if WARNED.swap(true, Ordering::Relaxed) {
            return;
        }
        match error.kind() {
            io::ErrorKind::PermissionDenied => {
                tracing::warn!("process.priority is not applied: this process lacks {}", os::PRIVILEGE);
            }
            _ => tracing::warn!("process.priority is not applied: {error}"),
        }
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod os {
    use std::collections::HashSet;
    use std::io;

    use super::Priority;

    pub const PRIVILEGE: &str = "CAP_SYS_NICE (or a high enough RLIMIT_NICE)";

    pub fn set(priority: Priority) -> io::Result<()> {
        let niceness = match priority {
            // A process that was started nicer than normal stays so: going back needs the privilege too.
            // SAFETY: the call takes and returns plain integers.
            Priority::Normal => unsafe { libc::getpriority(libc::PRIO_PROCESS, 0) }.max(0),
            Priority::AboveNormal => -5,
            Priority::High => -10,
        };
        // A thread started meanwhile may have inherited the old value, so look again until there is none.
        let mut done = HashSet::new();
        loop {
            let fresh: Vec<_> = threads()?.into_iter().filter(|thread| done.insert(*thread)).collect();
            if fresh.is_empty() {
                return Ok(());
            }
            fresh.into_iter().try_for_each(|thread| renice(thread, niceness))?;
        }
    }

    /// Linux keeps a niceness per thread.
    #[cfg(target_os = "linux")]
    fn threads() -> io::Result<Vec<libc::id_t>> {
        let entries = std::fs::read_dir("/proc/self/task")?;
        Ok(entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
    }

    #[cfg(not(target_os = "linux"))]
    fn threads() -> io::Result<Vec<libc::id_t>> {
        Ok(vec![std::process::id()])
    }

    fn renice(thread: libc::id_t, niceness: libc::c_int) -> io::Result<()> {
        // SAFETY: the call takes and returns plain integers.
        if unsafe { libc::setpriority(libc::PRIO_PROCESS, thread, niceness) } == 0 {
            return Ok(());
        }
        let error = io::Error::last_os_error();
        let thread_has_ended = error.raw_os_error() == Some(libc::ESRCH);
        if thread_has_ended { Ok(()) } else { Err(error) }
    }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod os {
    use std::io;

    use windows_sys::Win32::System::Threading as win;

    use super::Priority;

    pub const PRIVILEGE: &str = "SeIncreaseBasePriorityPrivilege";

    pub fn set(priority: Priority) -> io::Result<()> {
        let class = match priority {
            Priority::Normal => win::NORMAL_PRIORITY_CLASS,
            Priority::AboveNormal => win::ABOVE_NORMAL_PRIORITY_CLASS,
            Priority::High => win::HIGH_PRIORITY_CLASS,
        };
        // SAFETY: the current process's pseudo handle is always valid.
        match unsafe { win::SetPriorityClass(win::GetCurrentProcess(), class) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
