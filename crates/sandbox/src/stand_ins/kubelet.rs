//! The kubelet's stand-in: it reports each pod's status, and runs nothing.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::pod::{self, START_DELAY_ANNOTATION, STOP_DELAY_ANNOTATION};
use crate::{Change, Cluster, Result, name_of, poll};

const NODE: &str = "sandbox";
const CONCURRENT_REQUESTS: usize = 16;
/// 198.18.0.0/15 is reserved for benchmarks. Nothing dials these addresses.
const FIRST_POD_IP: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
const POD_IP_COUNT: u32 = 130_000;

pub struct Kubelet {
    cluster: Cluster,
    turns: Arc<Semaphore>,
    started: HashSet<String>,
    stopped: HashSet<String>,
    pods_seen: u32,
}

impl Kubelet {
    pub async fn register(cluster: &Cluster) -> Result<Self> {
        cluster.create(&json!({"kind": "Node", "metadata": {"name": NODE}})).await?;
        Ok(Self {
            cluster: cluster.clone(),
            turns: Arc::new(Semaphore::new(CONCURRENT_REQUESTS)),
            started: HashSet::new(),
            stopped: HashSet::new(),
            pods_seen: 0,
        })
    }

    pub fn note(&mut self, change: Change) {
        if let Change::Deleted(pod) = &change {
            self.started.remove(&uid(pod));
            self.stopped.remove(&uid(pod));
        }
        for pod in change.into_present() {
            let worker = Worker { cluster: self.cluster.beside(&pod), turns: self.turns.clone() };
            if pod::is_ending(&pod) {
                if pod["spec"]["nodeName"].is_string() && self.stopped.insert(uid(&pod)) {
                    tokio::spawn(async move { worker.stop(&pod).await });
                }
            } else if pod["status"]["startTime"].is_null() && self.started.insert(uid(&pod)) {
                let ip = Ipv4Addr::from_bits(FIRST_POD_IP.to_bits() + self.pods_seen % POD_IP_COUNT).to_string();
                self.pods_seen += 1;
                tokio::spawn(async move { worker.start(&pod, &ip).await });
            }
        }
    }
}

struct Worker {
    cluster: Cluster,
    turns: Arc<Semaphore>,
}

impl Worker {
    async fn start(&self, pod: &Value, ip: &str) {
        let address = format!("Pod/{}", name_of(pod));
        // Only a bound pod lingers when deleted. Leaving the others unbound saves two writes each.
        if pod::delay(pod, STOP_DELAY_ANNOTATION).is_some() {
            let binding = json!({"metadata": {"name": name_of(pod)}, "target": {"kind": "Node", "name": NODE}});
            self.insist(|| async { self.cluster.post(&format!("{address}/binding"), &binding).await }).await;
        }
        tokio::time::sleep(pod::delay(pod, START_DELAY_ANNOTATION).unwrap_or(Duration::ZERO)).await;
        self.insist(|| async {
            let patch = json!({"status": pod::status(pod, ip, Timestamp::now())});
            self.cluster.patch(&format!("{address}/status"), &patch).await
        })
        .await;
    }

    async fn stop(&self, pod: &Value) {
        tokio::time::sleep(pod::delay(pod, STOP_DELAY_ANNOTATION).unwrap_or(Duration::ZERO)).await;
        let address = format!("Pod/{}?gracePeriodSeconds=0", name_of(pod));
        self.insist(|| self.cluster.delete(&address)).await;
    }

    /// Repeats a request while the server is away or failing. A refusal is final: usually the pod has gone.
    async fn insist<F: Future<Output = Result<Value>>>(&self, request: impl Fn() -> F) {
        let attempt = || async {
            let _turn = self.turns.acquire().await;
            match request().await {
                Err(error) if error.status().is_none_or(|status| status >= 500 || status == 429) => None,
                _ => Some(()),
            }
        };
        if let Err(error) = poll("the API server", attempt).await {
            eprintln!("kubelet stand-in: {error}");
        }
    }
}

fn uid(pod: &Value) -> String {
    pod["metadata"]["uid"].as_str().unwrap_or_default().to_owned()
}
