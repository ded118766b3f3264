//! Finds each program, or installs a pinned version of it from conda-forge.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::error::During;
use crate::{Error, Process, Result};

#[derive(Clone, Copy)]
pub struct Tool {
    pub(super) program: &'static str,
    package: &'static str,
    version: &'static str,
}

const KUBERNETES: &str = "1.34.3";
pub(super) const ETCD: Tool = Tool { program: "etcd", package: "etcd", version: "3.4.16" };
pub(super) const API_SERVER: Tool =
    Tool { program: "kube-apiserver", package: "kubernetes-server", version: KUBERNETES };
pub(super) const CONTROLLER_MANAGER: Tool = Tool { program: "kube-controller-manager", ..API_SERVER };
pub const KUBECTL: Tool = Tool { program: "kubectl", package: "kubernetes-client", version: KUBERNETES };
pub const TRAEFIK: Tool = Tool { program: "traefik", package: "traefik", version: "3.7.1" };
pub const PROMETHEUS: Tool = Tool { program: "prometheus", package: "prometheus", version: "2.34.0" };

const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

impl Tool {
    /// A program of a conda-forge package.
    pub const fn new(program: &'static str, package: &'static str, version: &'static str) -> Self {
        Self { program, package, version }
    }

    /// Looks in `KUBEBUILDER_ASSETS`, on `PATH` and in the cache, and otherwise installs it there.
    pub async fn locate(self) -> Result<PathBuf> {
        let asset = std::env::var_os("KUBEBUILDER_ASSETS").map(|folder| Path::new(&folder).join(self.program));
        match asset.filter(|path| path.is_file()).or_else(|| which::which(self.program).ok()) {
            Some(path) => std::path::absolute(path).during(format!("find {}", self.program)),
            None => self.pinned().await,
        }
    }

    /// Exactly this version, from the cache, whatever else the machine has.
    pub async fn pinned(self) -> Result<PathBuf> {
        let cache = cache_folder();
        fs::create_dir_all(&cache).during(format!("create {}", cache.display()))?;
        let _lock = lock(cache.join("lock")).await?;
        let prefix = cache.join(format!("{}-{}", self.package, self.version));
        let receipt = prefix.join("installed");
        if !receipt.exists() {
            self.install(&prefix, &cache).await?;
            fs::write(&receipt, "").during(format!("write {}", receipt.display()))?;
        }
        Ok(prefix.join("bin").join(self.program))
    }

    async fn install(self, prefix: &Path, cache: &Path) -> Result<()> {
        let installer = INSTALLERS.iter().find_map(|name| which::which(name).ok());
        let mut command = Command::new(installer.ok_or(Error::NoInstaller { program: self.program })?);
        eprintln!("Installing {} {} from conda-forge into {}", self.package, self.version, cache.display());
        // Whatever is there is left from an interrupted installation.
        let _ = fs::remove_dir_all(prefix);
        command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        command.arg(prefix).arg(format!("{}={}", self.package, self.version));
        run_to_end(&mut command, &cache.join("install.log")).await
    }
}

/// Runs a command, and fails with the end of its output if it does.
pub(super) async fn run_to_end(command: &mut Command, log: &Path) -> Result<()> {
    let mut process = Process::spawn(command, log)?;
    loop {
        match process.exit_status() {
            None => tokio::time::sleep(Duration::from_millis(50)).await,
            Some(status) if status.success() => return Ok(()),
            Some(_) => {
                let program = command.get_program().display().to_string();
                return Err(Error::Failed { program, output: process.log_tail(15) });
            }
        }
    }
}

fn cache_folder() -> PathBuf {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let default = || std::env::home_dir().unwrap_or_else(std::env::temp_dir).join(".cache");
    configured.unwrap_or_else(default).join("rollweir")
}

/// Keeps two sandboxes from installing at once.
async fn lock(path: PathBuf) -> Result<File> {
    let locked = tokio::task::spawn_blocking(move || {
        let file = File::create(path)?;
        file.lock().map(|()| file)
    });
    locked.await.unwrap_or_else(|error| Err(error.into())).during("lock the cache")
}
