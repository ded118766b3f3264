//! An administrator's shell at the root of the checkout, with `helm`, `kubectl` and Rollweir's programs on its PATH.

use std::path::{Path, PathBuf};
use std::process::Command;

use rollweir_sandbox::boot::{KUBECTL, Tool};
use rollweir_tests::{OrFail, World, binary};
use tempfile::TempDir;

use super::{deploy_path, output_of};

pub const HELM_3: Tool = Tool::new("helm", "kubernetes-helm", "3.19.0");
pub const HELM_4: Tool = Tool::new("helm", "kubernetes-helm", "4.2.0");

/// The commit of the release that users upgrade from.
const RELEASED: &str = "55fe957";

pub struct Shell {
    programs: [PathBuf; 3],
    home: TempDir,
}

impl Shell {
    /// It knows of no cluster.
    pub async fn offline(helm: Tool) -> Self {
        let programs = [helm.pinned().await.or_fail(), KUBECTL.locate().await.or_fail(), binary("rollweir")];
        Self { programs, home: tempfile::tempdir().or_fail() }
    }

    /// Its context selects the world's namespace.
    pub async fn in_world(world: &World, helm: Tool) -> Self {
        let shell = Self::offline(helm).await;
        let kubeconfig = world.sandbox.admin_kubeconfig(&world.namespace).or_fail();
        std::fs::copy(kubeconfig, shell.home.path().join("kubeconfig")).or_fail();
        shell
    }

    /// Writes `~/NAME`.
    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.home.path().join(name), text).or_fail();
    }

    /// Puts the released chart in `~/released`. It takes the repository's history.
    pub fn unpack_released_chart(&self) {
        self.run(&format!("mkdir ~/released && git archive {RELEASED}:deploy/helm/rollweir | tar -x -C ~/released"));
    }

    /// What a command line prints. It must succeed.
    pub fn run(&self, line: &str) -> String {
        output_of(&mut self.command(line))
    }

    /// What a command line complains of. It must fail.
    pub fn refusal(&self, line: &str) -> String {
        let output = self.command(line).output().or_fail();
        assert!(!output.status.success(), "{line} succeeded");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    pub fn command(&self, line: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let own = self.programs.iter().filter_map(|program| program.parent().map(Path::to_owned));
        let path = std::env::join_paths(own.chain(std::env::split_paths(&inherited))).or_fail();
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-c", line]).current_dir(deploy_path("..")).env_clear();
        command.env("PATH", path).env("HOME", self.home.path()).env("KUBECONFIG", self.home.path().join("kubeconfig"));
        command
    }
}
