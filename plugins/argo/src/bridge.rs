//! What outlasts a session: the plugin's process, and what it has been told.

use std::sync::{Arc, OnceLock};

use rollweir_plugin_sdk::{Health, Session};
use tokio::sync::watch;

use crate::brief::{Brief, Kind};
use crate::keeper;
use crate::process::Throttling;
use crate::rpc::Client;

pub struct Bridge {
    pub brief: Brief,
    pub state: watch::Sender<State>,
    /// The newest.
    pub session: watch::Sender<Session>,
    pub throttling: Throttling,
}

#[derive(Clone)]
pub enum State {
    Starting,
    Running(Kind, Client),
    /// With the cause. It lasts until the plugin runs again.
    Down(String),
}

impl Bridge {
    /// The first session starts the plugin.
    pub fn in_session(session: &Session) -> Arc<Self> {
        static BRIDGE: OnceLock<Arc<Bridge>> = OnceLock::new();
        let bridge = BRIDGE.get_or_init(|| Self::start(session)).clone();
        bridge.session.send_replace(session.clone());
        let reporter = bridge.clone();
        session.report_health(move || reporter.health());
        bridge
    }

    fn start(session: &Session) -> Arc<Self> {
        let (brief, state) = match Brief::from_environment() {
            Ok(brief) => (brief, State::Starting),
            Err(error) => (Brief::default(), State::Down(error.to_string())),
        };
        let has_work = matches!(state, State::Starting) && !brief.is_rehearsal;
        let (state, session) = (watch::Sender::new(state), watch::Sender::new(session.clone()));
        let bridge = Arc::new(Self { brief, state, session, throttling: Throttling::default() });
        if has_work {
            tokio::spawn(keeper::keep_running(bridge.clone()));
        }
        bridge
    }

    fn health(&self) -> Health {
        match &*self.state.borrow() {
            State::Starting => Health { starting: !self.brief.is_rehearsal, ..Health::default() },
            State::Running(..) => Health { at_own_limiter: self.throttling.is_recent(), ..Health::default() },
            State::Down(trouble) => Health { trouble: trouble.clone(), ..Health::default() },
        }
    }

    /// Fails with words for a status.
    pub fn plugin(&self, wanted: Kind) -> Result<Client, String> {
        match &*self.state.borrow() {
            State::Running(kind, client) if *kind == wanted => Ok(client.clone()),
            State::Running(kind, _) => Err(format!("it is a {} plugin, not a {} one", kind.cookie(), wanted.cookie())),
            State::Starting => Err("it is starting".to_owned()),
            State::Down(trouble) => Err(trouble.clone()),
        }
    }
}
