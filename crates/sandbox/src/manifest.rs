//! The file by which a running sandbox tells others where its parts are.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::During;
use crate::{Cluster, Result};

const FILE: &str = "sandbox.json";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub folder: PathBuf,
    pub api_port: u16,
    pub control_port: u16,
    pub webhook_port: u16,
    pub gateway_port: Option<u16>,
    pub ca_pem: String,
    pub admin_token: String,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let text = fs::read(folder.join(FILE)).during(format!("find a running sandbox in {}", folder.display()))?;
        Ok(serde_json::from_slice(&text)?)
    }

    pub fn publish(&self) -> Result<()> {
        self.write(FILE, &serde_json::to_string_pretty(self)?).map(drop)
    }

    /// Writes a file into the sandbox's folder.
    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::write(&path, text).during(format!("write {}", path.display()))?;
        Ok(path)
    }

    pub fn server(&self) -> String {
        loopback_url("https", self.api_port)
    }

    pub fn admin(&self) -> Result<Cluster> {
        Cluster::new(&self.server(), &self.ca_pem, &self.admin_token)
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    pub fn audit_log(&self) -> PathBuf {
        self.folder.join("audit.log")
    }
}

pub(crate) fn loopback_url(scheme: &str, port: u16) -> String {
    format!("{scheme}://127.0.0.1:{port}")
}
