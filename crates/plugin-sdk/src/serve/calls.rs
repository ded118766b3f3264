//! Runs one Rollout's calls one at a time and in order, and lets each write only while it is live.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use rollweir_budget::{Gate, with_priority};
use rollweir_process::shutdown::CancellationToken;
use rollweir_protocol::time_until;
use tokio::time::{Instant, timeout_at};
use tonic::Status;

use crate::v1::{Call, RolloutRef};

/// No call outlives this. So a sequence number that is older can be forgotten: no call that it outranks is left.
const LONGEST_CALL: Duration = Duration::from_secs(600);

tokio::task_local! {
    static WRITE_UNTIL: Option<Instant>;
}

/// Open to a task that is inside a call that may write.
pub(crate) struct LiveCall;

impl Gate for LiveCall {
    fn time_left(&self) -> Duration {
        let until = WRITE_UNTIL.try_with(|until| *until).ok().flatten();
        until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }
}

#[derive(Default)]
pub(super) struct Calls(Mutex<HashMap<String, Latest>>);

/// A Rollout's newest call.
#[derive(Clone)]
struct Latest {
    sequence: u64,
    began: Instant,
    superseded: CancellationToken,
    turn: Arc<tokio::sync::Mutex<()>>,
}

impl Calls {
    /// Returns what `work` gave, and how long it waited for budget.
    pub async fn run<T>(
        &self,
        call: &Call,
        rollout: &RolloutRef,
        work: impl Future<Output = T>,
    ) -> Result<(T, Duration), Status> {
        let too_late = || Status::deadline_exceeded("the call's deadline has passed");
        let time_left =
            if call.deadline_unix_micros == 0 { LONGEST_CALL } else { time_until(call.deadline_unix_micros) };
        if time_left.is_zero() {
            return Err(too_late());
        }
        let deadline = Instant::now() + time_left.min(LONGEST_CALL);
        let Latest { superseded, turn, .. } = self.admit(call.sequence, rollout)?;
        let in_turn = async {
            let _turn = turn.lock().await;
            let work = with_priority(call.priority.unwrap_or_default().into(), work);
            let work = AssertUnwindSafe(WRITE_UNTIL.scope((!call.dry_run).then_some(deadline), work));
            work.catch_unwind().await.map_err(|_| Status::internal("the plugin panicked in this call; see its log"))
        };
        tokio::select! {
            biased;
            () = superseded.cancelled() => Err(Status::aborted("a newer call for this Rollout has come")),
            answer = timeout_at(deadline, in_turn) => answer.map_err(|_| too_late())?,
        }
    }

    fn admit(&self, sequence: u64, rollout: &RolloutRef) -> Result<Latest, Status> {
        let RolloutRef { namespace, name, uid } = rollout;
        let key = if uid.is_empty() { format!("{namespace}/{name}") } else { uid.clone() };
        let mut calls = self.0.lock();
        // Only when the map would grow, which keeps the cost per call constant.
        if calls.len() == calls.capacity() {
            calls.retain(|_, latest| latest.began.elapsed() < LONGEST_CALL);
        }
        let turn = match calls.get(&key) {
            Some(newer) if newer.sequence > sequence => {
                return Err(Status::aborted(format!("sequence {sequence} is older than {}", newer.sequence)));
            }
            Some(older) => {
                older.superseded.cancel();
                older.turn.clone()
            }
            None => Arc::default(),
        };
        let latest = Latest { sequence, began: Instant::now(), superseded: CancellationToken::new(), turn };
        calls.insert(key, latest.clone());
        Ok(latest)
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use rollweir_protocol::unix_micros_after;
    use tonic::Code;

    use super::*;

    fn may_write() -> bool {
        !LiveCall.time_left().is_zero()
    }

    fn call(sequence: u64) -> Call {
        Call { sequence, ..Default::default() }
    }

    async fn run<T>(calls: &Calls, call: Call, uid: &str, work: impl Future<Output = T>) -> Result<T, Code> {
        let rollout = RolloutRef { uid: uid.into(), ..Default::default() };
        calls.run(&call, &rollout, work).await.map(|(answer, _)| answer).map_err(|status| status.code())
    }

    #[tokio::test]
    async fn an_older_sequence_is_refused_for_its_own_rollout_only() {
        let calls = Calls::default();
        assert_eq!(run(&calls, call(5), "a", async {}).await, Ok(()));
        assert_eq!(run(&calls, call(5), "a", async {}).await, Ok(()));
        assert_eq!(run(&calls, call(4), "a", async {}).await, Err(Code::Aborted));
        assert_eq!(run(&calls, call(4), "b", async {}).await, Ok(()));
    }

    #[tokio::test]
    async fn a_newer_call_cancels_the_one_under_way() {
        let calls = Calls::default();
        let answers = tokio::join!(run(&calls, call(1), "a", pending::<()>()), run(&calls, call(2), "a", async {}));
        assert_eq!(answers, (Err(Code::Aborted), Ok(())));
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_call_only() {
        let calls = Calls::default();
        assert_eq!(run(&calls, call(1), "a", async { panic!("odd input") }).await, Err::<(), _>(Code::Internal));
        assert_eq!(run(&calls, call(2), "a", async {}).await, Ok(()));
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_live_call_that_is_no_dry_run_may_write() {
        let calls = Calls::default();
        let gate = || async { may_write() };
        let until = |deadline_unix_micros| Call { deadline_unix_micros, ..call(1) };
        assert!(!may_write());
        assert_eq!(run(&calls, call(1), "a", gate()).await, Ok(true));
        assert_eq!(run(&calls, Call { dry_run: true, ..call(1) }, "a", gate()).await, Ok(false));
        assert_eq!(run(&calls, until(1), "a", gate()).await, Err(Code::DeadlineExceeded));
        let soon = until(unix_micros_after(Duration::from_secs(5)));
        assert_eq!(run(&calls, soon, "a", pending::<bool>()).await, Err(Code::DeadlineExceeded));
    }
}
