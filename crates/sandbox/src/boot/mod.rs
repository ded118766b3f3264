//! Boots the sandbox's programs in order, and keeps them.

mod control;
mod control_plane;
mod crds;
mod credentials;
mod gateway;
mod open_crds;
mod programs;
mod prometheus;
mod tools;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::mpsc;

use self::control::{Order, Task};
use self::credentials::Credentials;
use self::programs::Programs;
pub use self::tools::{KUBECTL, PROMETHEUS, TRAEFIK, Tool};
use crate::error::During;
use crate::manifest::Manifest;
use crate::net::ServiceRange;
use crate::stand_ins::{self, Traffic};
use crate::{Error, Options, Result, free_port};

const HEALTH_CHECK_PERIOD: Duration = Duration::from_secs(1);

/// A booted sandbox. Dropping it ends its programs and removes its folder.
pub struct Running {
    programs: Programs,
    manifest: Manifest,
    ports: control_plane::EtcdPorts,
    service_range: ServiceRange,
    prometheus_url: Option<String>,
    orders: mpsc::Receiver<Order>,
    folder: TempDir,
}

impl Running {
    pub async fn boot(options: &Options) -> Result<Self> {
        let credentials = Credentials::generate()?;
        let (order_sender, orders) = mpsc::channel(16);
        let mut sandbox = Self::lay_out(options, &credentials, orders)?;
        let Self { programs, manifest, ports, service_range, .. } = &mut sandbox;
        credentials.write(manifest)?;

        control_plane::start_etcd(programs, *ports).await?;
        control_plane::start_api_server(programs, manifest, *ports, service_range).await?;
        control_plane::keep_seats_for_service_accounts(programs, manifest).await?;
        crds::install(manifest, options.crds.as_deref()).await?;
        control_plane::start_controller_manager(programs, manifest).await?;

        let traffic = Traffic::default();
        stand_ins::start(&manifest.admin()?, (!options.no_gateway).then(|| traffic.clone())).await?;
        stand_ins::serve_webhook(manifest.webhook_port, credentials.server_config()?).await?;
        control::serve(manifest.control_port, traffic, order_sender).await?;
        if let Some(port) = manifest.gateway_port {
            gateway::start(programs, manifest, port).await?;
        }
        manifest.publish()?;
        Ok(sandbox)
    }

    fn lay_out(options: &Options, credentials: &Credentials, orders: mpsc::Receiver<Order>) -> Result<Self> {
        let folder = credentials::private_folder().during("make a temporary folder")?;
        let manifest = Manifest {
            folder: folder.path().to_owned(),
            api_port: free_port(),
            control_port: free_port(),
            webhook_port: free_port(),
            gateway_port: (!options.no_gateway).then(free_port),
            ca_pem: credentials.ca_pem.clone(),
            admin_token: credentials.admin_token.clone(),
        };
        Ok(Self {
            programs: Programs::new(folder.path()),
            manifest,
            ports: control_plane::EtcdPorts { client: free_port(), peer: free_port() },
            service_range: ServiceRange::claim()?,
            prometheus_url: None,
            orders,
            folder,
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.manifest.kubeconfig()
    }

    /// Carries out orders from attached handles, until one of the programs dies.
    pub async fn serve(&mut self) -> Error {
        loop {
            if let Ok(Some(order)) = tokio::time::timeout(HEALTH_CHECK_PERIOD, self.orders.recv()).await {
                let _ = order.reply.send(self.carry_out(order.task).await);
            }
            if let Err(death) = self.programs.check() {
                return death;
            }
        }
    }

    async fn carry_out(&mut self, task: Task) -> Result<Value> {
        match task {
            Task::RestartApiServer => {
                control_plane::start_api_server(&mut self.programs, &self.manifest, self.ports, &self.service_range)
                    .await?;
                Ok(Value::Null)
            }
            Task::StartPrometheus => {
                if self.prometheus_url.is_none() {
                    self.prometheus_url = Some(prometheus::start(&mut self.programs, &self.manifest).await?);
                }
                Ok(json!(self.prometheus_url))
            }
        }
    }
}
