//! The third-party programs that a sandbox runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::tools::Tool;
use crate::{Error, Process, Result, http_client, poll};

const LINES_SHOWN_ON_FAILURE: usize = 15;

pub struct Programs {
    folder: PathBuf,
    running: BTreeMap<&'static str, Process>,
}

impl Programs {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), running: BTreeMap::new() }
    }

    /// Starts a program in the sandbox's folder, in place of any that runs under that name.
    pub async fn start(&mut self, tool: Tool, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(tool.locate().await?);
        // A user's ETCD_*, TRAEFIK_*, KUBERNETES_* or proxy settings must not steer it.
        command.args(arguments).current_dir(&self.folder).env_clear().env("KUBECONFIG", self.folder.join("kubeconfig"));
        self.running.remove(tool.program);
        let process = Process::spawn(&mut command, &self.folder.join(format!("{}.log", tool.program)))?;
        self.running.insert(tool.program, process);
        Ok(())
    }

    /// Fails if a program has ended.
    pub fn check(&mut self) -> Result<()> {
        for (program, process) in &mut self.running {
            if let Some(status) = process.exit_status() {
                let output = format!("{}\n{status}", process.log_tail(LINES_SHOWN_ON_FAILURE));
                return Err(Error::Failed { program: (*program).to_owned(), output });
            }
        }
        Ok(())
    }

    /// Waits until `is_ready` says so, but no longer than the programs live.
    pub async fn until<F: Future<Output = bool>>(&mut self, what: &str, is_ready: impl Fn() -> F) -> Result<()> {
        tokio::select! {
            outcome = poll(what, || async { is_ready().await.then_some(()) }) => outcome,
            death = self.first_death() => death,
        }
    }

    pub async fn until_serving(&mut self, url: &str) -> Result<()> {
        let http = http_client()?;
        self.until(url, || async { http.get(url).send().await.is_ok_and(|reply| reply.status().is_success()) }).await
    }

    async fn first_death(&mut self) -> Result<()> {
        loop {
            self.check()?;
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}
