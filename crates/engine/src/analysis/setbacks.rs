//! The writes of a run or an Experiment that have failed. Each rests by itself, so that it blocks no other.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::AnalysisPhase;
use serde_json::Value;

use super::size::brief;
use crate::plan::{Effect, Kind, Plan, Verb, Write, WriteError};
use crate::time::later;

const FIRST_REST: SignedDuration = SignedDuration::from_millis(200);
/// A name that is taken may be on its way out.
const CLASH_REST: SignedDuration = SignedDuration::from_secs(3);
const LONGEST_OUTAGE_REST: SignedDuration = SignedDuration::from_secs(10);
const LONGEST_REST: SignedDuration = SignedDuration::from_secs(60);
/// A success does not shorten the rests at once, or writes that succeed and fail by turns would never slow down.
const REMEMBERED: SignedDuration = SignedDuration::from_secs(120);

const UNSAVED: &str = "The status cannot be saved in full";
/// How the API server, etcd and the gRPC between them say it.
const TOO_LARGE: [&str; 2] = ["too large", "larger than max"];

#[derive(Clone, Debug, Default)]
pub struct Setbacks {
    by_object: BTreeMap<(Kind, String), Setback>,
    /// Why the whole status was refused, while a bare one is the next to be tried.
    status_refusal: Option<String>,
    /// The last status to be saved was a bare one.
    saved_bare: bool,
    /// The server has found the status too large.
    pub(crate) lacks_room: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Setback {
    pub error: WriteError,
    /// The failures in a row, and when the first of them was.
    pub streak: u32,
    pub since: Timestamp,
    pub retry_at: Timestamp,
    rest: SignedDuration,
}

impl Setbacks {
    /// `own` is the kind of the object whose plan the write was part of.
    pub(crate) fn record(&mut self, own: Kind, write: &Write, outcome: &Result<(), WriteError>, now: Timestamp) {
        self.by_object.retain(|_, setback| now < later(setback.retry_at, REMEMBERED));
        let object = (write.kind, write.name.clone());
        match outcome {
            Ok(()) => self.by_object.get_mut(&object).into_iter().for_each(|setback| setback.streak = 0),
            // The executor has already waited for the newer object.
            Err(WriteError::Conflict) => return,
            Err(error) => {
                let setback = Setback::after(self.by_object.get(&object), error, now);
                self.by_object.insert(object, setback);
            }
        }
        if write.kind == own {
            self.status_written(outcome);
        }
    }

    /// A status that is too large is first made smaller. After any other refusal, bare and whole ones take turns.
    fn status_written(&mut self, outcome: &Result<(), WriteError>) {
        let was_bare = self.status_refusal.take().is_some();
        let Err(error) = outcome else {
            self.saved_bare = was_bare;
            return;
        };
        let is_too_large = TOO_LARGE.iter().any(|words| error.to_string().contains(words));
        let is_refusal = if is_too_large {
            self.lacks_room
        } else {
            matches!(error, WriteError::Invalid(_) | WriteError::Refused(_))
        };
        self.lacks_room |= is_too_large;
        self.status_refusal = (is_refusal && !was_bare).then(|| error.to_string());
    }

    /// The phase and message to save by themselves, after the whole status has been refused. An object that would go on
    /// says so first, and ends as an error only if that was saved and the whole is refused again: so an outage that
    /// refuses all writes alike ends nothing.
    pub(crate) fn bare_status(
        &self,
        (saved_phase, saved_message): (AnalysisPhase, &str),
        (phase, message): (AnalysisPhase, &str),
    ) -> Option<(AnalysisPhase, String)> {
        let refusal = self.status_refusal.as_ref().filter(|_| !saved_phase.is_final())?;
        let note = brief(format!("{UNSAVED}: {refusal}"));
        Some(match phase.is_final() {
            true if message.is_empty() => (phase, note),
            true => (phase, format!("{message}. {note}")),
            false if self.saved_bare || saved_message.starts_with(UNSAVED) => (AnalysisPhase::Error, note),
            false => (saved_phase, note),
        })
    }

    pub(crate) fn of(&self, write: &Write) -> Option<&Setback> {
        self.by_object.get(&(write.kind, write.name.clone())).filter(|setback| setback.streak > 0)
    }

    pub(crate) fn any(&self) -> bool {
        self.by_object.values().any(|setback| setback.streak > 0)
    }

    pub(crate) fn forget_all_but(&mut self, kind: Kind) {
        self.by_object.retain(|(other, _), _| *other == kind);
    }
}

impl Setback {
    fn after(earlier: Option<&Self>, error: &WriteError, now: Timestamp) -> Self {
        let (least, most) = match error {
            WriteError::AlreadyExists => (CLASH_REST, LONGEST_REST),
            WriteError::Unavailable(_) => (FIRST_REST, LONGEST_OUTAGE_REST),
            _ => (FIRST_REST, LONGEST_REST),
        };
        let rest = earlier.map_or(least, |earlier| earlier.rest * 2).clamp(least, most);
        let is_alike = |earlier: &&Self| std::mem::discriminant(&earlier.error) == std::mem::discriminant(error);
        let unbroken = earlier.filter(|earlier| earlier.streak > 0).filter(is_alike);
        Self {
            error: error.clone(),
            streak: unbroken.map_or(1, |earlier| earlier.streak.saturating_add(1)),
            since: unbroken.map_or(now, |earlier| earlier.since),
            retry_at: later(now, rest),
            rest,
        }
    }
}

/// The true outcome of a write that the server has accepted, given the plan that follows from its reply. If that plan
/// holds the same write or a part of it, something has undone it on its way in.
pub fn outcome_given(next: &Plan, write: &Write) -> Result<(), WriteError> {
    let repeats = |other: &Write| {
        (other.kind, &other.name) == (write.kind, &write.name)
            && match (&other.verb, &write.verb) {
                (Verb::Patch(other), Verb::Patch(patch)) => is_part_of(other, patch),
                (other, verb) => other == verb,
            }
    };
    match next.actions.iter().any(|action| matches!(&action.effect, Effect::Write(other) if repeats(other))) {
        true => Err(WriteError::Refused("the write does not stick: is a mutating webhook undoing it?".to_owned())),
        false => Ok(()),
    }
}

/// Guards and times differ from one try to the next, and so do not count.
fn is_part_of(part: &Value, patch: &Value) -> bool {
    match (part, patch) {
        (Value::Object(part), Value::Object(patch)) => part
            .iter()
            .all(|(key, part)| key == "resourceVersion" || patch.get(key).is_some_and(|patch| is_part_of(part, patch))),
        (Value::Array(part), Value::Array(patch)) => {
            // A list is replaced whole, so one whose item lacks a field is another list.
            let is_same =
                |(part, patch): (&Value, &Value)| is_part_of(part, patch) && field_count(part) == field_count(patch);
            part.len() == patch.len() && part.iter().zip(patch).all(is_same)
        }
        (Value::String(part), Value::String(patch)) => {
            part == patch || [part, patch].iter().all(|text| text.parse::<Timestamp>().is_ok())
        }
        _ => part == patch,
    }
}

fn field_count(value: &Value) -> Option<usize> {
    value.as_object().map(|fields| fields.len())
}
