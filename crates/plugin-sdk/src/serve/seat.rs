//! One router's part of a session.

use std::sync::{Arc, OnceLock};

use rollweir_process::shutdown::CancellationToken;

use super::calls::Calls;
use crate::Session;
use crate::bundle::{AnyRouter, Member};

pub(super) struct Seat {
    pub calls: Calls,
    member: Member,
    session: Session,
    router: OnceLock<Arc<dyn AnyRouter>>,
    replayed: CancellationToken,
    ended: CancellationToken,
}

impl Seat {
    /// A plugin's only router starts at once, so that it can report what nobody claims.
    pub fn new(member: Member, session: &Session, ended: CancellationToken) -> Self {
        let session = session.of_router(member.router.unwrap_or_default());
        let (calls, router, replayed) = Default::default();
        let seat = Self { calls, member, session, router, replayed, ended };
        if member.router.is_none() {
            seat.router();
        }
        seat
    }

    pub fn serves(&self, router: &str) -> bool {
        self.member.router.is_none_or(|own| own == router)
    }

    /// Starts it if need be.
    pub fn router(&self) -> &dyn AnyRouter {
        let start = || {
            let router: Arc<dyn AnyRouter> = (self.member.start)(self.session.clone()).into();
            let (told, replayed) = (router.clone(), self.replayed.clone());
            // In a task of its own, because the router may wait for permits, which come through the conversation.
            tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
                replayed.cancelled().await;
                told.replay_done().await;
            }));
            router
        };
        self.router.get_or_init(start).as_ref()
    }

    pub fn end_replay(&self) {
        self.replayed.cancel();
    }
}
