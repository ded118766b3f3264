//! One test's namespace in a sandbox.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rollweir_sandbox::{Options, PATIENCE, sibling_binary};
use tempfile::TempDir;

use crate::{App, AuditLog, Cluster, Identity, OrFail, Sandbox, Value, dump, from_yaml, json};

/// When a test fails, its namespace and the logs of its processes are printed as this is dropped.
pub struct World {
    pub sandbox: Arc<Sandbox>,
    /// Addresses this namespace. Unlike the methods of `World`, it returns errors.
    pub cluster: Cluster,
    pub namespace: String,
    /// The user that controllers run as, unless told otherwise.
    pub identity: Identity,
    /// How long a wait lasts before the test fails.
    pub patience: Duration,
    folder: TempDir,
}

impl World {
    /// A fresh namespace, named after `topic`, in the sandbox that all tests of this binary share.
    pub async fn new(topic: &str) -> Self {
        static SHARED: OnceLock<Result<Arc<Sandbox>, String>> = OnceLock::new();
        let start = || Sandbox::attach_or_start(&Options::default()).map(Arc::new).map_err(|error| error.to_string());
        Self::in_sandbox(SHARED.get_or_init(start).clone().or_fail(), topic).await
    }

    /// A namespace in a sandbox of its own, with no gateway: for tests that break the whole cluster. It is slow.
    pub async fn isolated(topic: &str) -> Self {
        let sandbox = Sandbox::start(&Options { no_gateway: true, ..Options::default() }).or_fail();
        Self::in_sandbox(Arc::new(sandbox), topic).await
    }

    pub async fn in_sandbox(sandbox: Arc<Sandbox>, topic: &str) -> Self {
        let topic: String = topic.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(40).collect();
        let namespace = format!("{}-{:05x}", topic.to_lowercase(), fastrand::u32(..1 << 20));
        let cluster = sandbox.cluster().or_fail().within(&namespace);
        cluster.create(&json!({"kind": "Namespace", "metadata": {"name": namespace}})).await.or_fail();
        let identity = sandbox.identity(&namespace, "controller").await.or_fail();
        let folder = tempfile::tempdir_in(sandbox.folder()).or_fail();
        Self { sandbox, cluster, namespace, identity, patience: PATIENCE, folder }
    }

    /// A scratch folder. Each `*.log` in it is shown when the test fails.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file into the scratch folder.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::write(&path, text).or_fail();
        path
    }

    /// Reads the requests that controllers and their plugins send from now on.
    pub fn audit(&self) -> AuditLog {
        self.sandbox.audit_log(&self.identity.user).or_fail()
    }

    /// Creates an app's objects, and waits until its Rollout is healthy.
    pub async fn deploy(&self, app: &App) {
        self.create_app(app).await;
        self.until_promoted(&app.name).await;
    }

    pub async fn create_app(&self, app: &App) {
        for object in app.objects(&self.namespace) {
            self.create(object).await;
        }
    }

    /// `apiVersion` may be left out.
    pub async fn create(&self, object: Value) -> Value {
        self.cluster.create(&object).await.or_fail()
    }

    pub async fn create_yaml(&self, documents: &str) {
        for object in from_yaml(documents) {
            self.create(object).await;
        }
    }

    /// Takes `Kind/name`.
    pub async fn get(&self, address: &str) -> Value {
        self.cluster.get(address).await.or_fail()
    }

    /// Takes `Kind`, or `Kind?labelSelector=a=b`.
    pub async fn list(&self, kind: &str) -> Vec<Value> {
        self.cluster.list(kind).await.or_fail()
    }

    /// Sends a merge patch, or a JSON patch if it is an array, to `Kind/name` or `Kind/name/status`.
    pub async fn patch(&self, address: &str, patch: Value) -> Value {
        self.cluster.patch(address, &patch).await.or_fail()
    }

    pub async fn delete(&self, address: &str) {
        self.cluster.delete(address).await.or_fail();
    }

    async fn leave(&self, failed: bool) -> rollweir_sandbox::Result<String> {
        let cluster = self.sandbox.cluster()?.within(&self.namespace);
        let report = if failed { dump::report(&cluster, self.folder()).await } else { String::new() };
        // Deleting a namespace is costly, and a sandbox that we started is about to go whole.
        if self.sandbox.supervisor_pid().is_none() {
            cluster.delete(&format!("Namespace/{}", self.namespace)).await?;
        }
        Ok(report)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let failed = std::thread::panicking();
        // The test's own runtime cannot be blocked on from here.
        let leave = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().or_fail();
            runtime.block_on(self.leave(failed)).unwrap_or_else(|error| error.to_string())
        };
        let report = std::thread::scope(|scope| scope.spawn(leave).join()).unwrap_or_default();
        if failed {
            eprintln!("\n==== namespace {} ====\n{report}", self.namespace);
        }
    }
}

/// The path of one of this workspace's binaries.
pub fn binary(name: &str) -> PathBuf {
    sibling_binary(name).or_fail()
}
