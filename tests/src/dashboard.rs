//! `kubectl rollweir dashboard`, as the real binary.

use std::path::Path;
use std::process::Command;

use rollweir_sandbox::http_client;
use serde_json::Value;

use crate::{OrFail, Process, World, binary, eventually};

pub struct Dashboard {
    pub process: Process,
    /// As it was printed.
    pub address: String,
}

impl Dashboard {
    pub async fn start(world: &World, kubeconfig: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(binary("kubectl-rollweir"));
        command.arg("dashboard").args(arguments).env("KUBECONFIG", kubeconfig);
        if !arguments.iter().any(|it| it.starts_with("--port")) {
            command.arg("--port=0");
        }
        let process = world.spawn(&format!("dashboard-{}", fastrand::u32(..)), &mut command);
        let printed = || async { Some(process.log().split_once("is at ")?.1.split_once('\n')?.0.to_owned()) };
        Self { address: eventually("the dashboard's address", printed).await, process }
    }

    /// `path` is below the root, with no slash before it.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.address.split('#').next().unwrap_or_default())
    }

    /// That of `--auth local`.
    pub fn key(&self) -> &str {
        self.address.split_once("#token=").map_or("", |(_, key)| key)
    }

    /// A POST if there is a body.
    pub fn request(&self, path: &str, body: Option<&Value>) -> reqwest::RequestBuilder {
        let (client, url) = (http_client().or_fail(), self.url(&format!("api/v1/{path}")));
        body.map_or(client.get(&url), |body| client.post(&url).json(body))
    }
}
