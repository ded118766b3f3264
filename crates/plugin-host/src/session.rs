//! The controller's side of a session from the grant on: permits, pings, notices and changes of config.

use std::time::Duration;

use rollweir_budget::{Admission, Grant, Mode, Needs, PERMIT_LIFETIME, Pool};
use rollweir_protocol::unix_micros_after;
use rollweir_protocol::v1::open_request::Message as Said;
use rollweir_protocol::v1::open_response::Message as Heard;
use rollweir_protocol::v1::{self, Offer, Ping, Pong};
use tokio::sync::watch;
use tokio::time::{MissedTickBehavior, interval};

use crate::PluginConfig;
use crate::loss::{Loss, shortened};
use crate::permits::Permits;
use crate::plugin::{EventKind, LiveSession, Plugin, Wanted};
use crate::stream::Stream;

const PING_INTERVAL: Duration = Duration::from_secs(1);

/// Counted, not timed, so that a pause of the controller's own is not blamed on the plugin.
const MOST_UNANSWERED_PINGS: u32 = 10;

pub(crate) struct Session<'a> {
    pub id: String,
    pub offer: Offer,
    /// The config with which the session began.
    pub config: &'a PluginConfig,
    pub plugin: &'a Plugin,
    pub pool: &'a Pool,
    pub stream: &'a mut Stream,
    pub admission: &'a mut Admission,
}

impl Session<'_> {
    /// Grants, and serves until the session is lost.
    pub async fn serve(mut self, wanted: &mut watch::Receiver<Wanted>) -> Loss {
        let mut permits = Permits::new(self.admission.meter());
        let mut pings = interval(PING_INTERVAL);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut unanswered = 0;
        self.send_grant();
        loop {
            let step = tokio::select! {
                heard = self.stream.hear() => heard.and_then(|heard| self.take(heard, &mut permits, &mut unanswered)),
                permit = permits.granted() => {
                    self.stream.outbox.send(Said::Permit(permit));
                    Ok(())
                }
                _ = pings.tick() => self.ping(&mut unanswered),
                Ok(()) = wanted.changed() => self.follow(&wanted.borrow_and_update()),
            };
            if let Err(loss) = step {
                return loss;
            }
        }
    }

    fn send_grant(&self) {
        let grant = self.admission.terms().grant;
        let (mode, qps, burst) = (grant.mode.as_str(), grant.rate.qps, grant.rate.burst);
        tracing::info!(mode, qps, burst, "granted a budget");
        if qps < self.offer.needed_qps {
            tracing::warn!("the plugin says that it needs {} QPS, and is granted {qps}", self.offer.needed_qps);
        }
        // The proxy meters a plugin all the same if it believes that it limits itself.
        let offered = Needs::from(&self.offer).modes;
        let mode = [grant.mode, Mode::Reserved].into_iter().find(|mode| offered.contains(mode));
        self.stream.outbox.send(Said::Grant(Grant { mode: mode.unwrap_or(Mode::Pooled), ..grant }.into()));
    }

    fn ping(&self, unanswered: &mut u32) -> Result<(), Loss> {
        if *unanswered >= MOST_UNANSWERED_PINGS {
            return Err(Loss::Hung);
        }
        *unanswered += 1;
        self.stream.outbox.send(Said::Ping(Ping {}));
        Ok(())
    }

    fn take(&self, heard: Heard, permits: &mut Permits, unanswered: &mut u32) -> Result<(), Loss> {
        match heard {
            Heard::Offer(_) => return Err(Loss::Violation("it sent a second Offer")),
            Heard::PermitRequest(_) if self.admission.terms().grant.mode == Mode::Reserved => {
                return Err(Loss::Violation("it asked for a permit although its grant is reserved"));
            }
            Heard::PermitRequest(v1::PermitRequest { id, .. }) if self.config.is_metered() => {
                let expires_unix_micros = unix_micros_after(PERMIT_LIFETIME);
                self.stream.outbox.send(Said::Permit(v1::Permit { id, expires_unix_micros }));
            }
            Heard::PermitRequest(request) => permits.ask(request)?,
            Heard::PermitDone(done) => permits.done(done),
            Heard::Pong(pong) => {
                *unanswered = 0;
                self.take_pong(pong);
            }
            // The proxy sees the server's own refusals.
            Heard::Throttled(_) if self.config.is_metered() => {}
            Heard::Throttled(throttled) => {
                self.pool.throttled(Duration::from_secs(throttled.retry_after_seconds.max(1).into()));
            }
            Heard::Notice(notice) => {
                self.plugin.emit_for(&notice.router, EventKind::Notice(notice.rollout.unwrap_or_default()));
            }
            Heard::Unclaimed(unclaimed) => {
                self.plugin.emit_for(&unclaimed.router.clone(), EventKind::Unclaimed(unclaimed));
            }
        }
        Ok(())
    }

    fn take_pong(&self, pong: Pong) {
        for usage in pong.usage.into_iter().filter(|_| !self.config.is_metered()) {
            self.admission.record_usage(usage.into());
        }
        self.plugin.note_budget_wait(pong.at_own_limiter);
        if !pong.trouble.is_empty() {
            return self.plugin.set_down(Loss::Trouble(shortened(&pong.trouble)));
        }
        // The first Pong shows that the plugin has read its grant, so no call can overtake that.
        if self.plugin.live_session().is_none() && !pong.starting {
            self.plugin.set_ready(LiveSession {
                id: self.id.clone(),
                offer: self.offer.clone(),
                channel: self.stream.channel.clone(),
                outbox: self.stream.outbox.clone(),
                ended: self.stream.ended.clone(),
            });
        }
    }

    /// Takes in a change of config, or says why that needs a new session.
    fn follow(&mut self, wanted: &Wanted) -> Result<(), Loss> {
        if !wanted.config.launches_like(self.config) {
            return Err(Loss::Replaced);
        }
        let (before, terms) = (self.admission.terms(), wanted.terms(&self.offer)?);
        // One that limits itself cannot hear of a new grant within a session.
        let is_deaf = self.config.is_metered() && !self.offer.modes().any(|mode| mode == v1::Mode::Metered);
        if wanted.config.process != self.config.process
            || (is_deaf && terms.grant != before.grant)
            || !self.admission.amend(terms)
        {
            return Err(Loss::Regrant);
        }
        if terms.grant != before.grant {
            self.send_grant();
        }
        Ok(())
    }
}
