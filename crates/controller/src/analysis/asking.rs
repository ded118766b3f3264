//! Gets the reply to one request of a measurement: within the provider's limit, after its pauses, and once for all who
//! ask the same.

use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use rollweir_providers::{Fetched, Flight, Gate, Hindrance, Pass};
use rollweir_queries::{Call, Metric, Occasion};
use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;

use super::measure::Attempt;
use super::worker::Crashed;

/// A shorter wait is not worth a write of the status.
const LONG_WAIT: Duration = Duration::from_secs(5);
/// After a refusal that names no time, the pause doubles from the first to the second.
const PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));

/// A static, because a runtime cannot be dropped from inside another.
static HTTP: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("measure-http").enable_all().build());

pub struct Question {
    pub call: Call,
    pub occasion: Occasion,
    /// The first of a measurement is made anew after a wait, so that it asks about the present.
    pub is_first: bool,
}

pub struct Answer {
    pub question: Arc<Question>,
    pub fetched: Fetched,
}

impl Attempt<'_> {
    pub async fn ask(&mut self, metric: &Metric, question: Question) -> Result<Arc<Answer>, Crashed> {
        let (flight, has_joined) = self.measurer.flights.join(metric.likeness(&question.occasion));
        if has_joined {
            self.measurer.context.executor.metrics.providers().shared(metric.kind.key);
            self.seat = None;
        }
        let (question, measurer, waits) = (Arc::new(question), self.measurer, self.waits);
        let tell_of_wait = async {
            tokio::time::sleep(LONG_WAIT).await;
            while flight.is_sent() {
                tokio::time::sleep(PAUSES.0).await;
            }
            let provider = metric.kind.key;
            waits(match measurer.gate(metric, &question.call).hindrance() {
                Hindrance::Limit => format!("waiting for its turn under the limit on {provider} (analysis.limits)"),
                Hindrance::Pause => format!("waiting, because {provider} says that its rate limit is spent"),
            });
            std::future::pending().await
        };
        tokio::select! {
            answer = flight.answer.get_or_try_init(|| self.ask_until_served(metric, question.clone(), &flight)) => answer.cloned(),
            never = tell_of_wait => never,
        }
    }

    async fn ask_until_served(
        &mut self,
        metric: &Metric,
        mut question: Arc<Question>,
        flight: &Flight<Arc<Answer>>,
    ) -> Result<Arc<Answer>, Crashed> {
        let mut backoff = PAUSES.0;
        loop {
            flight.set_sent(false);
            let (_pass, has_waited) = self.pass_gate(metric, &question.call).await;
            if has_waited && question.is_first {
                question = self.renewed(metric, question).await?;
            }
            flight.set_sent(true);
            let fetched = self.fetch(question.clone()).await?;
            let settings = self.measurer.context.settings.borrow().clone();
            let (patience, is_limited) =
                (settings.analysis.throttled_for, settings.analysis.limit(metric.kind, &question.call).is_some());
            let received = fetched.received.as_ref().ok().filter(|_| is_limited || !metric.kind.may_be_the_release);
            let is_throttled = received.is_some_and(|received| metric.query.is_throttled(&received.reply));
            let asked = received.and_then(|received| received.pause);
            if let Some(pause) = if is_throttled { Some(asked.unwrap_or(backoff).max(PAUSES.0)) } else { asked } {
                self.measurer.gate(metric, &question.call).pause(pause.min(patience));
            }
            if !is_throttled || self.began.elapsed() >= patience {
                return Ok(Arc::new(Answer { question, fetched }));
            }
            backoff = (backoff * 2).min(PAUSES.1);
        }
    }

    /// Also says whether it took a wait. The seat is given up meanwhile, or one slow provider would hold up the others.
    async fn pass_gate(&mut self, metric: &Metric, call: &Call) -> (Pass, bool) {
        let (measurer, mut has_waited) = (self.measurer, false);
        let mut settings = measurer.context.settings.clone();
        let pass = loop {
            settings.mark_unchanged();
            let gate = measurer.gate(metric, call);
            let mut entering = pin!(gate.enter());
            if let std::task::Poll::Ready(pass) = futures::poll!(&mut entering) {
                break pass;
            }
            (self.seat, has_waited) = (None, true);
            let _counted = measurer.context.executor.metrics.providers().waiting(metric.kind.key, gate.hindrance());
            tokio::select! {
                pass = entering => break pass,
                Ok(()) = settings.changed() => {}
            }
        };
        // To wait for a seat with such a pass would let one busy namespace block the provider for all.
        if self.seat.is_none() && !pass.is_counted() {
            self.seat = Some(self.share.seat().await);
        }
        (pass, has_waited)
    }

    async fn renewed(&self, metric: &Metric, earlier: Arc<Question>) -> Result<Arc<Question>, Crashed> {
        let query = metric.query.clone();
        let renew = move || {
            let occasion = Occasion { now: Timestamp::now(), ..earlier.occasion.clone() };
            query.call(&occasion).map_or(earlier, |call| Arc::new(Question { call, occasion, is_first: true }))
        };
        self.measurer.quick.run(self.share.quick_turn(), renew).await
    }

    async fn fetch(&self, question: Arc<Question>) -> Result<Fetched, Crashed> {
        let (providers, room) = (self.measurer.providers.clone(), self.share.room());
        let exchange =
            HTTP.as_ref().map_err(|_| Crashed)?.spawn(async move { providers.fetch(&question.call, &room).await });
        AbortOnDropHandle::new(exchange).await.map_err(|_| Crashed)
    }
}

impl super::measure::Measurer {
    fn gate(&self, metric: &Metric, call: &Call) -> Gate<'_> {
        let limit = self.context.settings.borrow().analysis.limit(metric.kind, call);
        self.gates.gate(metric.kind, call, limit.unwrap_or(metric.kind.limit))
    }
}
