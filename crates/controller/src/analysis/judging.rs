//! Turns a provider's reply into a measurement, or into the next request. It runs on a worker's thread.

use std::sync::Arc;

use jiff::Timestamp;
use rollweir_engine::analysis::{Outcome, Prepared};
use rollweir_expr::Meter;
use rollweir_queries::{Call, Query, Step};

use super::asking::{Answer, Question};

pub struct Answered {
    pub prepared: Prepared,
    pub query: Arc<dyn Query>,
    pub answer: Arc<Answer>,
}

pub enum Judged {
    Done(Outcome),
    Ask(Box<Call>),
}

impl Answered {
    pub fn is_large(&self) -> bool {
        self.answer.fetched.received.as_ref().is_ok_and(|received| received.is_large())
    }

    /// With `is_quick`, None if it takes more than a moment.
    pub fn judge(&self, is_quick: bool) -> Option<Judged> {
        let (Question { call, occasion, .. }, prepared) = (&*self.answer.question, &self.prepared);
        let meter = if is_quick { Meter::QUICK } else { Meter::FULL };
        let read = self.answer.fetched.received.as_ref().map(|it| self.query.read(call, &it.reply, occasion, meter));
        let now = Timestamp::now();
        Some(Judged::Done(match read {
            Ok(Ok(Step::Ask(call))) => return Some(Judged::Ask(call)),
            Ok(Ok(Step::Wait { metadata, after })) => prepared.pending(&metadata, after, now),
            Ok(Ok(Step::Done(reading))) if is_quick => prepared.judge_quickly(&reading, now)?,
            Ok(Ok(Step::Done(reading))) => prepared.judge(&reading, now),
            Ok(Err(error)) if is_quick && error.is_out_of_steps() => return None,
            Ok(Err(error)) => prepared.failed(&error.to_string(), now),
            Err(error) => prepared.failed(&error.to_string(), now),
        }))
    }
}
