//! Stories of one Rollout's changes and events, and of the messages that they make due.

use rollweir_api::Rollout;
use rollweir_api::names::NOTIFIED_ANNOTATION;

use super::*;

const HEALTHY: &str = "rollout.status.phase == 'Healthy'";

struct Story {
    config: Arc<Config>,
    rollout: Value,
    ledger: Ledger,
}

impl Story {
    fn new(trigger: &str, condition: Value) -> Self {
        let mut condition = condition;
        condition["send"] = json!(["t"]);
        let config = load(&json!({format!("trigger.{trigger}"): [condition]}).to_string());
        let annotations = json!({format!("notifications.argoproj.io/subscribe.{trigger}.slack"): "a;b"});
        Self {
            config,
            rollout: json!({"metadata": {"annotations": annotations}, "status": {}}),
            ledger: Ledger::default(),
        }
    }

    fn typed(&self) -> Rollout {
        serde_json::from_value(self.rollout.clone()).unwrap()
    }

    fn due(&mut self, event: Option<Occurrence>) -> Vec<Ticket> {
        let audience = audiences(std::slice::from_ref(&self.config), &self.typed().metadata, &mut Vec::new()).remove(0);
        let scene = Scene { event, ..scene(self.rollout.clone()) };
        audience
            .verdicts(&scene)
            .iter()
            .filter_map(|verdict| self.ledger.admit(verdict, scene.event.as_ref()))
            .collect()
    }

    /// Delivers and records what is due, and says whether anything was.
    fn tell(&mut self, event: Option<Occurrence>) -> bool {
        let tickets = self.due(event);
        tickets.iter().for_each(|ticket| self.ledger.settle(ticket, true, Timestamp::UNIX_EPOCH));
        self.record();
        !tickets.is_empty()
    }

    fn change(&mut self, status: Value) -> bool {
        self.rollout["status"] = status;
        self.ledger.follow(&self.typed());
        self.tell(None)
    }

    fn event(&mut self) -> bool {
        self.tell(Some(Occurrence::default()))
    }

    fn record(&mut self) {
        while let Some(record) = self.ledger.next_record(&self.typed(), Timestamp::UNIX_EPOCH) {
            json_patch::merge(&mut self.rollout, &record.patch);
            self.ledger.saved(&record);
        }
    }

    fn restart(&mut self) -> Vec<Outcome> {
        self.ledger = Ledger::default();
        self.ledger.follow(&self.typed())
    }
}

#[test]
fn a_condition_sends_each_time_that_it_turns_true() {
    let mut story = Story::new("on-healthy", json!({"when": HEALTHY}));
    let sent = ["Healthy", "Healthy", "Paused", "Healthy"].map(|phase| story.change(json!({"phase": phase})));
    assert_eq!(sent, [true, false, false, true]);
    story.change(json!({}));
    assert!(story.rollout["metadata"]["annotations"][NOTIFIED_ANNOTATION].is_null());
}

#[test]
fn once_per_reads_and_writes_argos_keys() {
    let key = |hash: &str, to: &str| format!("{hash}:on-healthy:[0].qYwPqtSSDQgdyGN38qWobdZi5qc:slack:{to}");
    let mut story = Story::new("on-healthy", json!({"when": HEALTHY, "oncePer": "rollout.status.currentPodHash"}));
    story.rollout["metadata"]["annotations"][NOTIFIED_ANNOTATION] =
        json!({key("v1", "a"): 5, key("v1", "b"): 5}).to_string().into();
    let phases = [("v1", "Healthy"), ("v2", "Paused"), ("v2", "Healthy"), ("v2", "Paused"), ("v2", "Healthy")];
    assert_eq!(
        phases.map(|(hash, phase)| story.change(json!({"currentPodHash": hash, "phase": phase}))),
        [false, false, true, false, false]
    );
    let stored = json!({key("v1", "a"): 5, key("v1", "b"): 5, key("v2", "a"): 0, key("v2", "b"): 0});
    assert_eq!(story.rollout["metadata"]["annotations"][NOTIFIED_ANNOTATION], stored.to_string());
    story.restart();
    assert!(!story.tell(None));
}

#[test]
fn an_event_and_the_state_that_it_brings_send_one_message() {
    let mut story = Story::new("on-rollout-step-completed", json!({"when": "rollout.status.currentStepIndex > 1"}));
    let sent =
        [1, 2, 3].map(|index| u8::from(story.change(json!({"currentStepIndex": index}))) + u8::from(story.event()));
    assert_eq!(sent, [0, 1, 1]);

    let mut story = Story::new("on-rollout-completed", json!({"when": HEALTHY}));
    assert_eq!([story.event(), story.change(json!({"phase": "Healthy"}))], [false, true]);
}

#[test]
fn a_when_about_the_rollout_itself_only_filters_its_event() {
    let mut story = Story::new("on-rollout-paused", json!({"when": "rollout.kind == 'Rollout'"}));
    assert_eq!([story.change(json!({})), story.event(), story.event()], [false, true, true]);

    let mut story = Story::new("on-rollout-paused", json!({"oncePer": "rollout.status.currentPodHash"}));
    assert_eq!([story.change(json!({"currentPodHash": "a"})), story.event(), story.event()], [false, true, false]);
}

#[test]
fn a_message_that_failed_is_not_tried_at_every_change_and_not_recorded() {
    let mut story = Story::new("on-healthy", json!({"when": HEALTHY}));
    story.rollout["status"] = json!({"phase": "Healthy"});
    story.due(None).iter().for_each(|ticket| story.ledger.settle(ticket, false, Timestamp::UNIX_EPOCH));
    assert!(story.ledger.is_saved() && !story.tell(None));
    story.ledger.forget_failures();
    assert!(story.tell(None));
}

#[test]
fn a_record_that_a_webhook_undoes_is_written_once_and_still_holds() {
    let mut story = Story::new("on-healthy", json!({"when": HEALTHY}));
    story.ledger.follow(&story.typed());
    story.rollout["status"] = json!({"phase": "Healthy"});
    story.due(None).iter().for_each(|ticket| story.ledger.settle(ticket, true, Timestamp::UNIX_EPOCH));
    let record = story.ledger.next_record(&story.typed(), Timestamp::UNIX_EPOCH).unwrap();
    story.ledger.saved(&record);
    assert!(story.ledger.next_record(&story.typed(), Timestamp::UNIX_EPOCH).is_none());
    assert!(!story.change(json!({"phase": "Healthy"})));
}

#[test]
fn after_a_crash_an_outcome_goes_to_those_who_have_not_had_it() {
    let mut story = Story::new("on-rollout-aborted", json!({}));
    let outcome = Outcome { id: 1, reason: "RolloutAborted".into(), ..Outcome::default() };
    story.rollout["status"]["conditions"] =
        json!(with_outbox(&story.typed().status, &[outcome], Timestamp::UNIX_EPOCH));
    for expected in [2, 1] {
        let [owed] = &story.restart()[..] else { panic!("one outcome is owed") };
        assert!(story.ledger.follow(&story.typed()).is_empty());
        let tickets = story.due(Some(owed.occurrence()));
        assert_eq!(tickets.len(), expected);
        story.ledger.decided(owed.id);
        story.ledger.settle(&tickets[0], true, Timestamp::UNIX_EPOCH);
        story.record();
    }
    assert!(story.restart().is_empty() && story.typed().status.conditions.is_empty());
}
