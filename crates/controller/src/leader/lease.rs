//! Argo's Lease: reading it, and the guarded writes that claim, renew and release it.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};
use rollweir_api::admin::{ADMIN_PORT_ANNOTATION, LEASE_NAME};
use rollweir_releases::orders::LEASE_ANNOTATION;
use tokio::sync::watch;

use super::contest::Record;

pub struct LeaseClient {
    api: Api<Lease>,
    pub namespace: String,
    pub name: String,
    pub identity: String,
    duration: Duration,
    admin_port: u16,
    /// Whether the Lease has ever told us to watch for freezes.
    has_freezes: watch::Sender<bool>,
}

impl LeaseClient {
    pub fn new(
        client: Client,
        namespace: String,
        instance_id: &str,
        duration: Duration,
        admin_port: u16,
        has_freezes: watch::Sender<bool>,
    ) -> Self {
        let name = if instance_id.is_empty() { LEASE_NAME.to_owned() } else { format!("{LEASE_NAME}-{instance_id}") };
        let host = nix::unistd::gethostname().unwrap_or_default();
        let identity = format!("{}_{:032x}", host.to_string_lossy(), fastrand::u128(..));
        Self { api: Api::namespaced(client, &namespace), namespace, name, identity, duration, admin_port, has_freezes }
    }

    pub async fn read(&self) -> kube::Result<Option<Lease>> {
        self.api.get_opt(&self.name).await
    }

    /// Fails with a conflict unless the server still holds `last`, or still has no Lease.
    pub async fn claim(&self, last: Option<Lease>) -> kube::Result<Lease> {
        let exists = last.is_some();
        let mut lease = last.unwrap_or_default();
        lease.metadata.name = Some(self.name.clone());
        lease.annotations_mut().insert(ADMIN_PORT_ANNOTATION.to_owned(), self.admin_port.to_string());
        // It is put back if the Lease is deleted, or the next leader would not see a freeze.
        if lease.annotations().contains_key(LEASE_ANNOTATION) || *self.has_freezes.borrow() {
            lease.annotations_mut().insert(LEASE_ANNOTATION.to_owned(), "true".to_owned());
            self.has_freezes.send_if_modified(|it| !std::mem::replace(it, true));
        }
        self.sign(lease.spec.get_or_insert_default(), Timestamp::now());
        if exists { self.replace(lease).await } else { self.api.create(&PostParams::default(), &lease).await }
    }

    pub async fn release(&self, mut last: Lease) -> kube::Result<Lease> {
        last.annotations_mut().remove(ADMIN_PORT_ANNOTATION);
        let spec = last.spec.get_or_insert_default();
        spec.holder_identity = Some(String::new());
        spec.lease_duration_seconds = Some(1);
        self.replace(last).await
    }

    /// A Lease that states no duration is given ours.
    pub fn record(&self, lease: &Lease) -> Record {
        let spec = lease.spec.clone().unwrap_or_default();
        let seconds = spec.lease_duration_seconds.and_then(|seconds| u64::try_from(seconds).ok());
        Record {
            holder: spec.holder_identity.unwrap_or_default(),
            duration: seconds.map_or(self.duration, Duration::from_secs),
            renewal: spec.renew_time.map(|time| time.0.to_string()).unwrap_or_default(),
        }
    }

    fn sign(&self, spec: &mut LeaseSpec, now: Timestamp) {
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(MicroTime(now));
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = Some(MicroTime(now));
        spec.lease_duration_seconds = Some(self.duration.as_secs_f64().ceil() as i32);
    }

    async fn replace(&self, mut lease: Lease) -> kube::Result<Lease> {
        lease.metadata.managed_fields = None;
        self.api.replace(&self.name, &PostParams::default(), &lease).await
    }
}
