//! The set of configured plugins: starting, changing and stopping their supervisors.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use rollweir_budget::{ConnectionFlags, Pool, Rate, Validity};
use rollweir_protocol::v1::open_request::Message;
use rollweir_protocol::v1::{ReplayDone, Scope, Service};
use tokio::sync::{mpsc, watch};
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::plugin::{Plugin, Status, Wanted};
use crate::supervisor::supervise;
use crate::{
    ArgoEntry, ArgoSettings, CallError, CallObserver, Event, EventKind, Metering, PluginConfig, PluginReport, argo,
    config,
};

/// The settings that never change.
pub struct HostSettings {
    pub pool: Pool,
    pub scope: Scope,
    pub router_flags: HashMap<String, String>,
    /// Passed on to spawned plugins that are not metered.
    pub connection: ConnectionFlags,
    /// For every spawned plugin.
    pub environment: Vec<(String, String)>,
    /// No call begins after the end of it, and none lasts beyond that unless its plugin is metered.
    pub validity: Validity,
    pub call_observer: Option<CallObserver>,
    pub metering: Metering,
    pub argo: ArgoSettings,
    /// Whether the plugins of Argo's ConfigMap are left alone until they are needed.
    pub lists_on_demand: bool,
}

/// The controller's handle on its plugins. Clones share them.
#[derive(Clone)]
pub struct Host {
    pub(crate) context: Arc<HostSettings>,
    roster: Arc<Mutex<Roster>>,
    supervisors: TaskTracker,
    events: mpsc::UnboundedSender<Event>,
    names: watch::Sender<Arc<BTreeSet<String>>>,
}

#[derive(Default)]
struct Roster {
    configured: Vec<PluginConfig>,
    /// The entries of Argo's ConfigMap.
    listed: Vec<ArgoEntry>,
    /// In the config's order.
    plugins: Vec<Arc<Plugin>>,
    /// The on-demand plugins that no call has needed yet. They have no account, and are in no report.
    dormant: Vec<Wanted>,
    /// Each router's plugin, by name.
    servers: HashMap<String, String>,
    running: bool,
}

impl Host {
    /// Spawns and grants nothing until [`Self::start`]. The plugins have passed [`crate::validate`].
    pub fn new(settings: HostSettings, plugins: Vec<PluginConfig>) -> (Self, mpsc::UnboundedReceiver<Event>) {
        let (total, context) = (settings.pool.total(), Arc::new(settings));
        let (events, receiver) = mpsc::unbounded_channel();
        let (roster, supervisors, names) = Default::default();
        let host = Self { context, roster, supervisors, events, names };
        host.reconfigure(total, plugins);
        (host, receiver)
    }

    /// Call it once the lease is held.
    pub fn start(&self) {
        let mut roster = self.roster.lock();
        if !std::mem::replace(&mut roster.running, true) {
            roster.plugins.iter().for_each(|plugin| self.launch(plugin));
        }
    }

    /// Ends every session and spawned process, for good. When it returns, the lease can be released.
    pub async fn stop(&self) {
        self.roster.lock().running = false;
        self.plugins().iter().for_each(|plugin| plugin.stop.cancel());
        self.supervisors.close();
        self.supervisors.wait().await;
    }

    /// Puts a config that has passed [`crate::validate`] in force. A session ends only if its change demands that.
    pub fn reconfigure(&self, total: Rate, plugins: Vec<PluginConfig>) {
        let mut roster = self.roster.lock();
        self.context.pool.reconfigure(total);
        roster.configured = plugins;
        self.arrange(&mut roster, total);
    }

    /// Adds the plugins of Argo's ConfigMap to those of the config.
    pub fn list(&self, entries: Vec<ArgoEntry>) {
        let mut roster = self.roster.lock();
        roster.listed = entries;
        self.arrange(&mut roster, self.context.pool.total());
    }

    /// Every name by which a Rollout or a metric can use a plugin.
    pub fn names(&self) -> watch::Receiver<Arc<BTreeSet<String>>> {
        self.names.subscribe()
    }

    fn arrange(&self, roster: &mut Roster, total: Rate) {
        let plugins = argo::with_listed(&roster.configured, &roster.listed, self.context.lists_on_demand);
        let names = plugins.iter().flat_map(|plugin| plugin.served().iter().chain(plugin.listed_name()));
        let names = Arc::new(names.cloned().collect());
        self.names.send_if_modified(|last| std::mem::replace(last, names) != *last);
        let budgets = config::budgets(&plugins);
        let mut former = std::mem::take(&mut roster.plugins);
        roster.dormant.clear();
        let former_servers = std::mem::replace(&mut roster.servers, config::servers(&plugins));
        for config in plugins {
            let known = former.extract_if(.., |plugin| plugin.name == config.name && !config.is_disabled()).next();
            let wanted = Wanted { config, total, budgets: budgets.clone() };
            if known.is_none() && wanted.config.on_demand {
                roster.dormant.push(wanted);
                continue;
            }
            let plugin = known.unwrap_or_else(|| self.add(wanted.clone(), roster.running));
            plugin.wanted.send_if_modified(|last| std::mem::replace(last, wanted) != *last);
            roster.plugins.push(plugin);
        }
        former.iter().for_each(|removed| removed.stop.cancel());
        // A router that has lost its plugin, or has another, must be called again. One that is new gets a session.
        let has_session_coming = |router: &String| {
            !former_servers.contains_key(router)
                && roster.dormant.iter().all(|it| it.config.name != roster.servers[router])
        };
        let routers: BTreeSet<&String> = former_servers.keys().chain(roster.servers.keys()).collect();
        for router in
            routers.into_iter().filter(|it| roster.running && former_servers.get(*it) != roster.servers.get(*it))
        {
            if !has_session_coming(router) {
                let kind = EventKind::SessionLost { reason: "its entry in the config has changed".to_owned() };
                let _ = self.events.send(Event { router: router.clone(), kind });
            }
        }
    }

    /// Tells a plugin that every Rollout which uses this router has been applied in this session.
    pub fn replay_done(&self, router: &str) {
        if let Some(session) = self.plugin(router).ok().and_then(|plugin| plugin.live_session()) {
            session.outbox.send(Message::ReplayDone(ReplayDone { router: router.to_owned() }));
        }
    }

    /// Names the limit, if the plugin is alive and its requests are queueing for budget.
    pub fn budget_wait(&self, router: &str) -> Option<String> {
        self.plugin(router).ok()?.budget_wait()
    }

    pub fn report(&self) -> Vec<PluginReport> {
        self.plugins().iter().map(|plugin| plugin.report()).collect()
    }

    pub(crate) fn plugins(&self) -> Vec<Arc<Plugin>> {
        self.roster.lock().plugins.clone()
    }

    /// The plugin that serves a router, unless it is dormant.
    pub(crate) fn plugin(&self, router: &str) -> Result<Arc<Plugin>, CallError> {
        let roster = self.roster.lock();
        let found = roster.plugins.iter().find(|plugin| Some(&plugin.name) == roster.servers.get(router)).cloned();
        found.ok_or_else(|| CallError::NotConfigured { router: router.to_owned() })
    }

    /// Argo lets plugins of different kinds share a name.
    pub(crate) fn known_as(&self, service: Service, name: &str) -> String {
        let qualified = argo::qualified(service, name);
        if self.roster.lock().servers.contains_key(&qualified) { qualified } else { name.to_owned() }
    }

    pub(crate) fn is_disabled(&self, name: &str) -> bool {
        self.roster.lock().dormant.iter().any(|wanted| wanted.config.name == name && wanted.config.is_disabled())
    }

    /// Starts the router's plugin if it is dormant.
    pub(crate) fn wake(&self, router: &str) {
        let roster = &mut *self.roster.lock();
        let name = roster.servers.get(router);
        for wanted in roster.dormant.extract_if(.., |wanted| Some(&wanted.config.name) == name) {
            roster.plugins.push(self.add(wanted, roster.running));
        }
    }

    fn add(&self, wanted: Wanted, running: bool) -> Arc<Plugin> {
        let account = self.context.pool.account(&wanted.config.name);
        let plugin = Arc::new(Plugin::new(wanted, account, self.events.clone()));
        if running {
            self.launch(&plugin);
        }
        plugin
    }

    fn launch(&self, plugin: &Arc<Plugin>) {
        plugin.status.send_replace(Status::Starting);
        let span = tracing::error_span!(parent: None, "plugin", plugin = %plugin.name);
        self.supervisors.spawn(supervise(plugin.clone(), self.context.clone()).instrument(span));
    }
}
