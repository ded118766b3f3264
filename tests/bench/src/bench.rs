//! What every scenario stands on: a fresh sandbox, a way to start the controller, and progress lines.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use rollweir_sandbox::Options;
use rollweir_tests::{App, AuditLog, Bound, Cluster, Request, Sandbox, Value, World, json};

use crate::Settings;
use crate::scenarios::Selection;
use crate::subject::{Running, Subject};

/// More than the control plane can take, for set-up and for scenarios that the budget must not limit.
pub const AMPLE: Bound = Bound { qps: 1000.0, burst: 1000.0 };
pub const CONCURRENT_REQUESTS: usize = 16;

const PATIENCE: Duration = Duration::from_secs(3600);
/// With no request for this long, a controller counts as at rest. It is longer than the default `drain`.
const QUIET_SECONDS: f64 = 6.5;
/// A controller that still works after this long is taken never to rest.
const RESTLESS_SECONDS: f64 = 180.0;
const QUEUE_POLL_PERIOD: Duration = Duration::from_secs(1);
const WRITES_SHOWN: usize = 5;
/// An empty Rollout, by which any controller shows that it has begun to work.
const SENTINEL: &str = "sentinel";

pub struct Bench {
    /// The controller's own namespace.
    pub world: World,
    /// Addresses all namespaces.
    pub cluster: Cluster,
    pub settings: Settings,
    subject: Subject,
    label: String,
    began: Instant,
}

/// How a controller started.
pub struct Start {
    pub seconds: f64,
    /// From its last list to its first write, and to having looked at every object.
    pub seconds_after_lists: f64,
    pub seconds_to_empty_queue: f64,
    /// All but the lease, the watches and the sentinel's, until it came to rest.
    pub requests: Vec<Request>,
}

impl Bench {
    pub async fn start(selection: Selection, subject: &Subject, settings: &Settings) -> Result<Self> {
        let (label, began) = (format!("{selection}, {}", subject.name), Instant::now());
        eprintln!("[{label}] starting a sandbox");
        let sandbox = Arc::new(Sandbox::start(&Options { no_gateway: true, ..Options::default() })?);
        let cluster = sandbox.cluster()?;
        let mut world = World::in_sandbox(sandbox, "bench").await;
        world.patience = PATIENCE;
        if let Some(path) = &settings.setup {
            let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
            world.create_yaml(&text).await;
        }
        world.create_app(&App::plain(SENTINEL).replicas(0)).await;
        Ok(Self { world, cluster, settings: settings.clone(), subject: subject.clone(), label, began })
    }

    pub fn budget(&self) -> Bound {
        Bound { qps: self.settings.qps, burst: self.settings.burst.into() }
    }

    pub fn say(&self, progress: &str) {
        eprintln!("[{}, {:>4} s] {progress}", self.label, self.began.elapsed().as_secs());
    }

    /// Starts the controller, and waits until it works. Drop the previous one first.
    pub async fn launch(&self, budget: Bound, flags: &[&str]) -> Result<Running> {
        // Otherwise it would wait for its killed predecessor's lease to run out.
        self.world.delete("Lease").await;
        let address = format!("Rollout/{SENTINEL}");
        let generation = self.world.get(&address).await["metadata"]["generation"].as_u64().unwrap_or_default();
        self.world.patch_spec(SENTINEL, json!({"progressDeadlineSeconds": 1000 + generation})).await;

        let mut running = self.subject.spawn(&self.world, budget, flags);
        let mut working = std::pin::pin!(self.world.until_promoted(SENTINEL));
        while tokio::time::timeout(Duration::from_secs(1), &mut working).await.is_err() {
            if let Some(status) = running.process.exit_status() {
                bail!("{} ended with {status}:\n{}", self.subject.name, running.process.log_tail(20));
            }
        }
        Ok(running)
    }

    /// Like `launch`, but waits until it rests.
    pub async fn launch_to_rest(&self, budget: Bound) -> Result<(Running, Start)> {
        self.say("starting the controller");
        let (mut audit, spawned) = (self.world.audit(), Timestamp::now());
        let running = self.launch(budget, &[]).await?;
        let working = Timestamp::now();
        let emptied = until_queue_is_empty(&running).await;
        let mut requests = self.until_quiet(&mut audit).await?;
        let last_list = requests.iter().rfind(|request| request.verb == "list" && request.at < working);
        let listed = last_list.map_or(spawned, |request| request.at);
        requests.retain(|request| !request.is_upkeep() && !request.name.starts_with(SENTINEL));
        for write in requests.iter().filter(|request| request.is_write()).take(WRITES_SHOWN) {
            self.say(&format!("the restart wrote: {write}"));
        }
        let start = Start {
            seconds: seconds_between(spawned, working),
            seconds_after_lists: seconds_between(listed, working),
            seconds_to_empty_queue: emptied.map_or(f64::NAN, |emptied| seconds_between(listed, emptied)),
            requests,
        };
        Ok((running, start))
    }

    /// Waits until the controller rests, or has had its chance to, and returns all requests of `audit`.
    pub async fn until_quiet(&self, audit: &mut AuditLog) -> Result<Vec<Request>> {
        let began = Timestamp::now();
        loop {
            let requests = audit.requests()?;
            let last_work = requests.iter().rfind(|request| !request.is_upkeep()).map_or(began, |request| request.at);
            let remaining = QUIET_SECONDS - seconds_between(last_work, Timestamp::now());
            if remaining <= 0.0 || seconds_between(began, last_work) > RESTLESS_SECONDS {
                return Ok(requests);
            }
            tokio::time::sleep(Duration::from_secs_f64(remaining)).await;
        }
    }

    /// Creates objects, which name their namespaces, many at a time.
    pub async fn create_all(&self, objects: &[Value]) -> Result<()> {
        let creations = futures::stream::iter(objects).map(|object| self.cluster.ensure(object));
        Ok(creations.buffer_unordered(CONCURRENT_REQUESTS).try_collect().await?)
    }
}

/// None if the controller does not report its queue, or never empties it.
async fn until_queue_is_empty(running: &Running) -> Option<Timestamp> {
    let began = Instant::now();
    while running.metric("workqueue_depth").await? > 0.0 {
        if began.elapsed().as_secs_f64() > RESTLESS_SECONDS {
            return None;
        }
        tokio::time::sleep(QUEUE_POLL_PERIOD).await;
    }
    Some(Timestamp::now())
}

pub fn seconds_between(earlier: Timestamp, later: Timestamp) -> f64 {
    later.duration_since(earlier).as_secs_f64()
}
