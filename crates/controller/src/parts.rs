//! Builds the controller's parts from its flags and config, with nothing started but the connection checked.

use std::sync::Arc;

use rollweir_budget::{ClientOptions, Cluster, Lane, Pool, Validity, WriteGate};
use rollweir_plugin_host::{ArgoSettings, Event, Host, HostSettings, Metering};
use rollweir_protocol::v1;
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::cache::{Caches, Scope};
use crate::config::{self, Source};
use crate::context::Context;
use crate::executor::{Executor, Writer};
use crate::flags::{Flags, controller_namespace};
use crate::job_placement::JobPlacement;
use crate::metrics::Metrics;
use crate::notifications::{ConfigSources, Notifier};
use crate::releases::{self, Record, Releases};
use crate::{preflight, vital};

const USER_AGENT: &str = concat!("rollweir/", env!("CARGO_PKG_VERSION"));

pub struct Parts {
    pub pool: Pool,
    /// The thread on which the pool and `lease_client` run.
    pub vital: Handle,
    pub lease_client: kube::Client,
    pub context: Context,
}

impl Parts {
    /// Plugin calls end before `validity` does, and our own writes must pass `write_gate`.
    pub async fn assemble(
        flags: &Flags,
        validity: Validity,
        write_gate: WriteGate,
    ) -> anyhow::Result<(Self, UnboundedReceiver<Event>)> {
        flags.log_notices();
        let source = Source::new(flags);
        let settings = source.load()?;
        let target = flags.connection.load().await?;
        let (vital, metrics) = (vital::start()?, Metrics::default());
        let options = ClientOptions {
            user_agent: USER_AGENT.to_owned(),
            write_gate: Some(write_gate.clone()),
            observer: Some(metrics.request_observer()),
        };
        // A connection is served by the thread that opens it, so the Lease has one of its own.
        let (pool, lease_client) = {
            let _on_vital_thread = vital.enter();
            let pool = Pool::new(settings.budget);
            let lease_client = Cluster::connect(&target, pool.meter(), options.clone())?.client(Lane::Lease);
            (pool, lease_client)
        };
        let cluster = Cluster::connect(&target, pool.meter(), options.clone())?;
        preflight::check(&cluster, &target, flags.analysis_only()).await?;

        let namespace = flags.namespaced.then(|| target.namespace().to_owned());
        let folder = flags.plugins.service_account_folder.clone();
        let host_settings = HostSettings {
            pool: pool.clone(),
            scope: v1::Scope {
                namespace: namespace.clone().unwrap_or_default(),
                instance_id: flags.instance_id.clone(),
            },
            router_flags: flags.routers.given(),
            connection: flags.connection.clone(),
            environment: flags.log.environment().map(|(name, value)| (name.to_owned(), value)).into(),
            validity,
            call_observer: Some(metrics.call_observer()),
            metering: Metering::new(target, write_gate.clone(), controller_namespace(), folder),
            argo: ArgoSettings { may_download: flags.plugins.downloads, is_rehearsal: flags.dry_run },
            lists_on_demand: flags.analysis_only(),
        };
        let (host, plugin_events) = Host::new(host_settings, settings.plugins.clone());
        // Every decision rests on the watches, so they never queue behind a backlog of steps.
        let (client, scope) =
            (cluster.client(Lane::Recovery), Scope { namespace, instance_id: flags.instance_id.clone() });
        let jobs = Arc::new(JobPlacement::from_env(&cluster, &pool, options).await);
        let caches = Caches::new(&client, &scope, &jobs);
        let rollouts = Arc::clone(&caches.rollouts);
        metrics.list_rollouts_with(move || rollouts.all());
        let settings = config::follow(source, settings, host.clone(), metrics.clone());
        let releases =
            Releases::new(Record::new(&client, &flags.instance_id), caches.rollouts.clone(), settings.clone());
        metrics.collect(releases::Series(Arc::downgrade(&releases)));
        let executor = Executor::start(
            Writer::new(cluster, jobs.cluster.clone(), caches.clone()),
            pool.clone(),
            caches.clone(),
            metrics,
            flags.pass_limit,
        );
        let sources = ConfigSources::new(&client, &scope, flags.self_service_notifications);
        let notifier = Notifier::new(sources, caches.clone(), executor.clone(), settings.clone(), write_gate);
        let context = Context { caches, executor, notifier, releases, host, jobs, settings };
        Ok((Self { pool, vital, lease_client, context }, plugin_events))
    }
}
