//! Keeps one question open for each Rollout, in a task of its own, so that no call waits for AWS.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rollweir_plugin_sdk::Session;
use rollweir_plugin_sdk::v1::{Lane, Priority, RolloutRef};
use tokio::sync::{Semaphore, watch};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::inspector::Inspector;
use super::question::{Finding, Question, Stakes};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// For a question that nothing waits for.
const LONGEST_IDLE_PAUSE: Duration = Duration::from_secs(300);

pub struct Inquiries {
    shared: Arc<Shared>,
    /// By the Rollout's namespace and name.
    open: Mutex<HashMap<(String, String), Inquiry>>,
}

struct Shared {
    session: Session,
    inspector: Inspector,
    /// After a restart a whole fleet asks at once. It does so one at a time, behind any release.
    idle_turn: Semaphore,
}

struct Inquiry {
    uid: String,
    question: Question,
    stakes: Stakes,
    /// The stable revision whose pods AWS was known to have when the question was put.
    checked_hash: String,
    finding: watch::Receiver<Finding>,
    _task: AbortOnDropHandle<()>,
}

impl Inquiries {
    pub fn new(session: Session, inspector: Inspector) -> Self {
        Self { shared: Arc::new(Shared { session, inspector, idle_turn: Semaphore::new(1) }), open: Mutex::default() }
    }

    /// What is known so far. The controller gets a notice when that changes.
    pub fn ask(
        &self,
        rollout: RolloutRef,
        question: Question,
        has_written: bool,
        priority: Priority,
    ) -> (Finding, Stakes) {
        let (mut open, key) = (self.open.lock(), (rollout.namespace.clone(), rollout.name.clone()));
        let earlier = open.get(&key).filter(|earlier| earlier.uid == rollout.uid);
        if let Some(same) = earlier.filter(|earlier| earlier.question == question && !has_written) {
            return (same.finding.borrow().clone(), same.stakes);
        }
        let stakes = question.stakes(earlier.map(|it| &it.question), has_written, priority.lane() == Lane::Recovery);
        let checked_hash = earlier.map(|earlier| match *earlier.finding.borrow() {
            Finding::Confirmed(_) => earlier.question.stable.pod_template_hash.as_str(),
            _ => &earlier.checked_hash,
        });
        let checks_targets = question.needs_target_check(checked_hash);
        let checked_hash =
            if checks_targets { checked_hash.unwrap_or_default() } else { &question.stable.pod_template_hash };
        let (checked_hash, uid) = (checked_hash.to_owned(), rollout.uid.clone());
        let (found, finding) = watch::channel(Finding::Asking);
        let task =
            self.shared.clone().pursue(rollout, question.clone(), stakes, checks_targets.then_some(priority), found);
        let _task = AbortOnDropHandle::new(tokio::spawn(task));
        open.insert(key, Inquiry { uid, question, stakes, checked_hash, finding, _task });
        (Finding::Asking, stakes)
    }

    pub fn forget(&self, rollout: &RolloutRef) {
        let (mut open, key) = (self.open.lock(), (rollout.namespace.clone(), rollout.name.clone()));
        if open.get(&key).is_some_and(|inquiry| inquiry.uid == rollout.uid) {
            open.remove(&key);
        }
    }
}

impl Shared {
    /// Asks until AWS confirms, or the question is replaced.
    async fn pursue(
        self: Arc<Self>,
        rollout: RolloutRef,
        question: Question,
        stakes: Stakes,
        target_check: Option<Priority>,
        found: watch::Sender<Finding>,
    ) {
        let mut pause = FIRST_PAUSE;
        loop {
            let is_awaited = found.borrow().holds_back(stakes);
            let turn = if is_awaited { None } else { self.idle_turn.acquire().await.ok() };
            let finding = self.inspector.inspect(&question, target_check).await;
            drop(turn);
            let longest = if finding.holds_back(stakes) { LONGEST_PAUSE } else { LONGEST_IDLE_PAUSE };
            if found.send_replace(finding.clone()) != finding {
                self.session.notify(rollout.clone());
            }
            if matches!(finding, Finding::Confirmed(_)) {
                return;
            }
            sleep(pause.min(longest)).await;
            pause = longest.min(pause * 2);
        }
    }
}
