//! The private folder that holds a spawned plugin's socket.
//!
//! A controller that is killed cannot remove its folders, so the next one does. It tells them from those in use by a
//! lock on each, which the kernel lets go of however its holder ends.

use std::fs::{self, DirEntry, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;

use tempfile::TempDir;

const PREFIX: &str = "rollweir-";
/// Made once the folder is locked. One without it is just being made, or is some other program's.
const MARK: &str = "remove-when-unlocked";
const MAX_ENTRIES_SEARCHED: usize = 100_000;

/// Dropping it removes the folder.
pub(crate) struct SocketFolder {
    folder: TempDir,
    _lock: File,
}

impl SocketFolder {
    pub fn new() -> io::Result<Self> {
        static SWEEP: Once = Once::new();
        let parent = std::env::temp_dir();
        SWEEP.call_once(|| remove_abandoned(&parent));
        Self::inside(&parent).map_err(|error| {
            // tempfile's own message holds a random name, which would differ on every try.
            io::Error::other(format!(
                "cannot make a directory for its socket in {}: {}",
                parent.display(),
                error.kind()
            ))
        })
    }

    fn inside(parent: &Path) -> io::Result<Self> {
        let folder =
            tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
        let lock = File::open(folder.path())?;
        // A file system without locks can still hold a socket.
        if lock.try_lock().is_ok() {
            File::create(folder.path().join(MARK))?;
        }
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }
}

fn remove_abandoned(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().take(MAX_ENTRIES_SEARCHED).flatten();
    for folder in entries.filter(is_ours).map(|entry| entry.path()) {
        if File::open(&folder).is_ok_and(|lock| lock.try_lock().is_ok())
            && let Err(error) = fs::remove_dir_all(&folder)
        {
            tracing::debug!("cannot remove {}, which an earlier controller left: {error}", folder.display());
        }
    }
}

/// A link is never ours, wherever it leads.
fn is_ours(entry: &DirEntry) -> bool {
    entry.file_name().to_string_lossy().starts_with(PREFIX)
        && entry.metadata().is_ok_and(|it| it.is_dir() && it.uid() == nix::unistd::geteuid().as_raw())
        && entry.path().join(MARK).exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a killed controller leaves.
    fn abandoned(parent: &Path) -> PathBuf {
        let made = SocketFolder::inside(parent).unwrap();
        File::create(made.socket()).unwrap();
        made._lock.unlock().unwrap();
        made.folder.keep()
    }

    #[test]
    fn only_an_abandoned_folder_is_removed() {
        let (temporary, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let parent = temporary.path();
        let (left, in_use) = (abandoned(parent), SocketFolder::inside(parent).unwrap());
        let (unmarked, link) = (parent.join("rollweir-AbC123"), parent.join("rollweir-link"));
        fs::create_dir(&unmarked).unwrap();
        std::os::unix::fs::symlink(abandoned(elsewhere.path()), &link).unwrap();

        remove_abandoned(parent);

        assert!(!left.exists());
        for kept in [in_use.folder.path(), &unmarked, &link.join("socket")] {
            assert!(kept.exists(), "{}", kept.display());
        }
    }
}
