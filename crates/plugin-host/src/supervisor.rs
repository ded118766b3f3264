//! Keeps one plugin in session: spawns or attaches, and after a loss tries again with back-off.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rollweir_budget::{Admission, Mode};
use rollweir_process::priority::Priority;
use rollweir_protocol::ARGO_PLUGIN_VARIABLE;
use rollweir_protocol::v1::{Hello, Offer, ProcessPriority};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use crate::PluginConfig;
use crate::argo::BRIDGE;
use crate::host::HostSettings;
use crate::loss::Loss;
use crate::plugin::{Plugin, Status, Wanted};
use crate::process::Process;
use crate::session::Session;
use crate::socket_folder::SocketFolder;
use crate::stream::Stream;

const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// For a sidecar, which costs nothing to try, and for a plugin that did work before it failed.
const SHORT_PAUSE: Duration = Duration::from_secs(1);

const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A session that lasted this long resets the back-off.
const STEADY: Duration = Duration::from_secs(5);

/// A crash breaks the stream a moment before its exit status, which says more, can be read.
const EXIT_LAG: Duration = Duration::from_millis(200);

/// Runs until the plugin's `stop` is cancelled, and leaves no process behind.
pub(crate) async fn supervise(plugin: Arc<Plugin>, context: Arc<HostSettings>) {
    let wanted = plugin.wanted.subscribe();
    let sessions = Sessions { plugin: plugin.clone(), context, wanted, stream: None, admission: None };
    let mut supervisor = Supervisor { sessions, process: None, pause: Duration::ZERO };
    plugin.stop.run_until_cancelled(supervisor.run()).await;
    plugin.status.send_replace(Status::Stopped);
    supervisor.clear_up(&Loss::Stopped).await;
}

struct Supervisor {
    sessions: Sessions,
    /// It outlives a session that ends only to change the grant.
    process: Option<(PluginConfig, Process)>,
    pause: Duration,
}

impl Supervisor {
    async fn run(&mut self) {
        let plugin = self.sessions.plugin.clone();
        loop {
            let (config, began) = (self.sessions.wanted.borrow_and_update().config.clone(), Instant::now());
            let loss = self.attempt(&config).await;
            let worked = plugin.live_session().is_some();
            if matches!(loss, Loss::Regrant | Loss::Replaced) {
                plugin.status.send_replace(Status::Starting);
                self.clear_up(&loss).await;
                continue;
            }
            plugin.set_down(loss.clone());
            self.clear_up(&loss).await;
            let longest = if worked || config.socket.is_some() { SHORT_PAUSE } else { LONGEST_PAUSE };
            let steady = worked && began.elapsed() >= STEADY;
            self.pause = if steady { FIRST_PAUSE } else { (self.pause * 2).clamp(FIRST_PAUSE, longest) };
            tokio::select! {
                () = sleep(self.pause) => {}
                Ok(()) = self.sessions.wanted.changed() => {}
            }
            // Looking again for a sidecar that is still away restarts nothing.
            plugin.restarts.fetch_add(u64::from(worked || config.socket.is_none()), Ordering::Relaxed);
        }
    }

    async fn attempt(&mut self, config: &PluginConfig) -> Loss {
        let kept = self.process.take().filter(|(launched, _)| launched.launches_like(config));
        if let Some(socket) = &config.socket {
            return self.sessions.hold(config, socket).await;
        }
        let process = match kept {
            Some((_, process)) => Ok(process),
            None => self.spawn(config).await,
        };
        let process = match process {
            Ok(process) => &mut self.process.insert((config.clone(), process)).1,
            Err(loss) => return loss,
        };
        let socket = process.socket().to_owned();
        let loss = tokio::select! {
            loss = self.sessions.hold(config, &socket) => loss,
            exit = process.exited() => exit,
        };
        if loss == Loss::Ended { timeout(EXIT_LAG, process.exited()).await.unwrap_or(loss) } else { loss }
    }

    async fn spawn(&mut self, config: &PluginConfig) -> Result<Process, Loss> {
        let Sessions { plugin, context, wanted, admission, .. } = &mut self.sessions;
        let (mut command, mut environment) = (config.command.clone().unwrap_or_default(), context.environment.clone());
        if !config.is_metered() {
            return Process::spawn(&config.name, &command, &context.connection, &environment);
        }
        if config.is_argo() {
            let brief = config.brief_for_bridge(&context.argo, &context.metering.namespace);
            environment.push((ARGO_PLUGIN_VARIABLE.to_owned(), brief));
            command = vec![BRIDGE.to_owned()];
        }
        // It may well ask the cluster something before it listens.
        let terms = wanted.borrow().terms(&Offer::default())?;
        *admission = None;
        *admission = Some(plugin.account.admit(terms).await);
        let (folder, meter) = (SocketFolder::new()?, plugin.account.meter());
        let proxy = context.metering.proxy(&config.name, meter, plugin.open_calls.clone(), folder.path()).await?;
        Process::spawn_behind(proxy.into(), folder, &config.name, &command, &environment)
    }

    /// The grant goes last, when the plugin can no longer use it.
    async fn clear_up(&mut self, loss: &Loss) {
        let mut is_silent = *loss == Loss::Hung;
        if let Some(stream) = self.sessions.stream.take().filter(|_| !is_silent) {
            is_silent = !stream.close().await;
        }
        // A sidecar cannot be killed, and may wake with a reserved limiter that is full.
        let may_wake = self.process.is_none() && is_silent;
        if let Some((_, process)) = self.process.take_if(|_| *loss != Loss::Regrant || is_silent) {
            process.terminate().await;
        }
        self.sessions.admission.take_if(|admission| !may_wake || admission.terms().grant.mode != Mode::Reserved);
    }
}

/// Opens sessions, and holds what is left of the last one until it has been cleared up.
struct Sessions {
    plugin: Arc<Plugin>,
    context: Arc<HostSettings>,
    wanted: watch::Receiver<Wanted>,
    stream: Option<Stream>,
    admission: Option<Admission>,
}

impl Sessions {
    async fn hold(&mut self, config: &PluginConfig, socket: &Path) -> Loss {
        self.try_hold(config, socket).await.unwrap_or_else(|loss| loss)
    }

    async fn try_hold(&mut self, config: &PluginConfig, socket: &Path) -> Result<Loss, Loss> {
        let id = format!("{:032x}", fastrand::u128(..));
        let (stream, offer) = Stream::open(socket, config.socket.is_none(), self.hello(&id, config)).await?;
        let stream = self.stream.insert(stream);
        // The offer shows that the plugin has left any earlier session.
        self.admission = None;
        if offer.routers.is_empty() && config.routers.len() > 1 {
            return Err(Loss::OneRouter);
        }
        let terms = self.wanted.borrow().terms(&offer)?;
        let admission = tokio::select! {
            biased;
            admission = self.plugin.account.admit(terms) => self.admission.insert(admission),
            loss = stream.lost() => return Err(loss),
            Ok(()) = self.wanted.changed() => return Err(Loss::Regrant),
        };
        let session = Session { id, offer, config, plugin: &self.plugin, pool: &self.context.pool, stream, admission };
        Ok(session.serve(&mut self.wanted).await)
    }

    fn hello(&self, session_id: &str, config: &PluginConfig) -> Hello {
        let priority = match config.process.priority {
            Priority::Normal => ProcessPriority::Normal,
            Priority::AboveNormal => ProcessPriority::AboveNormal,
            Priority::High => ProcessPriority::High,
        };
        Hello {
            protocol_version: rollweir_protocol::VERSION,
            session_id: session_id.to_owned(),
            scope: Some(self.context.scope.clone()),
            process_priority: priority.into(),
            router: config.name.clone(),
            router_flags: self.context.router_flags.clone(),
        }
    }
}
