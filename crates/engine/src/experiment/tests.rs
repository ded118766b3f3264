//! Experiments on a fake clock, against a store that applies their writes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::Rollout;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::*;
use crate::analysis::{Templates, outcome_given};
use crate::plan::{Effect, Kind, Plan, Verb, Write, WriteError};

const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

#[derive(Default)]
struct Bench {
    objects: BTreeMap<(Kind, String), Value>,
    rollout: Option<Rollout>,
    memory: ExperimentMemory,
    second: i64,
    pods_start: bool,
    refusal: Option<(Kind, WriteError)>,
    /// What a webhook merges into each ReplicaSet that is written.
    rewrite: Option<Value>,
    writes: usize,
}

impl Bench {
    fn new(spec: Value) -> Self {
        let pod =
            json!({"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"ports": [{"containerPort": 80}]}]}});
        let template =
            json!({"name": "blue", "selector": {"matchLabels": {"app": "a"}}, "template": pod, "service": {}});
        let mut experiment = json!({"metadata": {"name": "x", "uid": "u"}, "spec": {"templates": [template]}});
        json_patch::merge(&mut experiment["spec"], &spec);
        Self { objects: [((Kind::Experiment, "x".into()), experiment)].into(), pods_start: true, ..Self::default() }
    }

    fn with_analysis(required: bool, duration: &str) -> Self {
        let args = [json!({"name": "a", "value": "{{templates.blue.replicaset.name}} {{ experiment.availableAt }}"})];
        let analysis = json!({"name": "check", "templateName": "t", "requiredForCompletion": required, "args": args});
        Self::new(json!({"analyses": [analysis], "duration": duration}))
    }

    fn object(&mut self, kind: Kind, name: &str) -> &mut Value {
        self.objects.get_mut(&(kind, name.to_owned())).unwrap()
    }

    fn all<T: DeserializeOwned>(&self, kind: Kind) -> Vec<Arc<T>> {
        let of_kind = self.objects.iter().filter(|((it, _), _)| *it == kind);
        of_kind.map(|(_, object)| serde_json::from_value(object.clone()).unwrap()).collect()
    }

    fn apply(&mut self, write: &Write) -> Result<(), WriteError> {
        self.writes += 1;
        if let Some((_, error)) = self.refusal.as_ref().filter(|(kind, _)| *kind == write.kind) {
            return Err(error.clone());
        }
        let key = (write.kind, write.name.clone());
        match &write.verb {
            Verb::Create(object) => assert!(self.objects.insert(key, object.clone()).is_none()),
            Verb::Patch(patch) => json_patch::merge(self.objects.get_mut(&key).unwrap(), patch),
            _ => drop(self.objects.remove(&key)),
        }
        if let Some(rewrite) = self.rewrite.clone().filter(|_| write.kind == Kind::ReplicaSet) {
            json_patch::merge(self.object(write.kind, &write.name), &rewrite);
        }
        if write.kind == Kind::ReplicaSet && self.pods_start {
            let pods = self.object(write.kind, &write.name);
            pods["status"] =
                json!({"replicas": pods["spec"]["replicas"], "availableReplicas": pods["spec"]["replicas"]});
        }
        Ok(())
    }

    fn plan(&self, now: Timestamp) -> Plan {
        let template = json!({"spec": {"metrics": [{"name": "m"}], "args": [{"name": "a"}]}});
        let experiment: Arc<rollweir_api::experiment::Experiment> = self.all(Kind::Experiment).remove(0);
        let templates = Templates::gather(experiment.spec.analyses.iter().map(|it| it.template()), |it| {
            serde_json::from_value(template.clone()).ok().filter(|_| it.template_name == "t")
        });
        let snapshot = ExperimentSnapshot {
            experiment: &experiment,
            replica_sets: &self.all(Kind::ReplicaSet),
            services: &self.all(Kind::Service),
            runs: &self.all(Kind::AnalysisRun),
            templates: &templates,
            rollout: self.rollout.as_ref(),
            memory: &self.memory,
        };
        plan_experiment(snapshot, now)
    }

    /// Follows the Experiment's own timers up to this second, and returns its phase.
    fn at(&mut self, second: i64) -> String {
        for _ in 0..300 {
            let now = START + SignedDuration::from_secs(self.second);
            self.memory.seen(now);
            let plan = self.plan(now);
            match (
                plan.actions.first().map(|it| &it.effect),
                plan.wake_at.map(|it| it.duration_since(START).as_secs_f64().ceil() as i64),
            ) {
                (Some(Effect::Write(write)), _) => {
                    let outcome = self.apply(write).and_then(|()| outcome_given(&self.plan(now), write));
                    self.memory.record(write, &outcome, now);
                }
                (_, Some(wake_at)) if wake_at <= second => self.second = wake_at,
                _ => {
                    self.second = second;
                    return self.status()["phase"].as_str().unwrap_or("Pending").to_owned();
                }
            }
        }
        panic!("the Experiment does not come to rest");
    }

    fn pods(&mut self) -> i64 {
        self.object(Kind::ReplicaSet, "x-blue")["spec"]["replicas"].as_i64().unwrap()
    }

    fn has_service(&self) -> bool {
        self.objects.contains_key(&(Kind::Service, "x-blue".into()))
    }

    fn status(&mut self) -> &mut Value {
        self.object(Kind::Experiment, "x").as_object_mut().unwrap().entry("status").or_insert(json!({}))
    }

    fn run(&mut self) -> &mut Value {
        self.object(Kind::AnalysisRun, "x-check")
    }
}

#[test]
fn runs_for_its_duration_and_is_taken_down_after_the_delay() {
    let mut bench = Bench::new(json!({"duration": "1m"}));
    assert_eq!((bench.at(59), bench.has_service()), ("Running".into(), true));
    assert_eq!(bench.status()["templateStatuses"][0]["serviceName"], "x-blue");
    assert_eq!((bench.at(90), bench.pods()), ("Successful".into(), 1));
    bench.at(91);
    assert_eq!((bench.pods(), bench.has_service()), (0, false));
}

#[test]
fn pods_stay_until_the_routes_have_let_go_and_the_delay_has_run_from_then() {
    let weights = json!({"additional": [{"serviceName": "x-blue", "weight": 10}]});
    let mut bench = Bench::new(json!({"duration": "1s", "scaleDownDelaySeconds": 5}));
    bench.rollout = serde_json::from_value(json!({"status": {"canary": {"weights": weights}}})).ok();
    assert_eq!((bench.at(500), bench.pods()), ("Successful".into(), 1));
    bench.rollout = None;
    assert_eq!((bench.at(505), bench.pods()).1, 1);
    assert_eq!((bench.at(506), bench.pods()).1, 0);
}

#[test]
fn a_required_analysis_outlasts_the_duration_and_gives_the_result() {
    for phase in ["Successful", "Failed", "Error", "Inconclusive"] {
        let mut bench = Bench::with_analysis(true, "10s");
        assert_eq!(bench.at(20), "Running");
        assert_eq!(bench.run()["spec"]["args"][0]["value"], "x-blue 2027-01-15T08:00:00Z");
        bench.run()["status"] = json!({"phase": phase});
        assert_eq!(bench.at(20), phase);
    }
}

#[test]
fn any_other_analysis_is_cut_short_at_the_end_unless_it_is_only_erring() {
    let mut bench = Bench::with_analysis(false, "10s");
    bench.at(1);
    bench.run()["status"] = json!({"phase": "Running", "metricResults": [{"name": "m", "consecutiveError": 2}]});
    assert_eq!((bench.at(20), bench.pods()), ("Running".into(), 1));
    bench.run()["status"]["metricResults"][0]["consecutiveError"] = 0.into();
    assert_eq!(bench.at(20), "Successful");
    assert_eq!(bench.run()["spec"]["terminate"], true);
}

#[test]
fn a_retry_brings_the_pods_back_and_makes_a_new_run() {
    let mut bench = Bench::with_analysis(true, "");
    bench.at(1);
    bench.run()["status"] = json!({"phase": "Failed"});
    assert_eq!((bench.at(100), bench.pods()), ("Failed".into(), 0));
    *bench.status() = json!({});
    assert_eq!((bench.at(200), bench.pods(), bench.has_service()), ("Running".into(), 1, true));
    assert_eq!(bench.status()["analysisRuns"][0]["analysisRun"], "x-check.1");
}

#[test]
fn pods_that_do_not_start_fail_it_at_the_deadline() {
    let mut bench = Bench { pods_start: false, ..Bench::new(json!({"progressDeadlineSeconds": 30})) };
    assert_eq!((bench.at(30), bench.at(31)), ("Pending".into(), "Failed".into()));
}

#[test]
fn what_cannot_be_created_ends_it_with_the_cause() {
    for (kind, error, cause) in [
        (Kind::ReplicaSet, WriteError::Invalid("no image".into()), "no image"),
        (Kind::Service, WriteError::AlreadyExists, "already exists"),
        (Kind::AnalysisRun, WriteError::Refused("over quota".into()), "over quota"),
    ] {
        let mut bench = Bench { refusal: Some((kind, error)), ..Bench::with_analysis(true, "") };
        assert_eq!(bench.at(10), "Error");
        assert!(bench.status()["message"].as_str().unwrap().contains(cause));
    }
    let mut bench = Bench::new(json!({"analyses": [{"name": "check", "templateName": "absent"}]}));
    assert_eq!((bench.at(1), bench.at(2)), ("Running".into(), "Error".into()));
}

#[test]
fn an_invalid_spec_ends_it_with_the_cause_and_creates_nothing() {
    let twin = json!({"name": "a", "selector": {"matchLabels": {"app": "a"}}});
    for (spec, cause) in [
        (json!({"duration": "10"}), "spec.duration"),
        (json!({"templates": [twin, twin]}), "spec.templates[1].name"),
        (json!({"templates": [{"name": "a", "replicas": -1}]}), "must not be negative"),
        (json!({"templates": vec![twin; 3000]}), "at most 100"),
    ] {
        let mut bench = Bench::new(spec);
        assert_eq!((bench.at(5), bench.objects.len()), ("Error".into(), 1));
        assert_eq!(bench.status()["conditions"][0]["type"], "InvalidSpec");
        assert!(bench.status()["message"].as_str().unwrap().contains(cause), "{cause}");
    }
}

#[test]
fn a_spec_that_turns_invalid_takes_its_pods_down() {
    let mut bench = Bench::new(json!({}));
    assert_eq!(bench.at(1), "Running");
    bench.object(Kind::Experiment, "x")["spec"]["duration"] = "10".into();
    assert_eq!((bench.at(100), bench.pods()), ("Error".into(), 0));
}

#[test]
fn a_write_that_is_never_answered_is_named_and_ends_it_at_the_deadline() {
    for kind in [Kind::ReplicaSet, Kind::AnalysisRun] {
        let refusal = Some((kind, WriteError::Unavailable("failed calling webhook".into())));
        let mut bench = Bench { refusal, ..Bench::with_analysis(false, "5s") };
        assert!(["Pending", "Running"].contains(&bench.at(590).as_str()));
        assert!(bench.status().to_string().contains("failed calling webhook"));
        assert!(["Failed", "Error"].contains(&bench.at(620).as_str()));
        assert!(bench.status()["message"].as_str().unwrap().contains("failed calling webhook"));
    }
}

#[test]
fn a_write_that_does_not_stick_ends_it_and_is_then_tried_rarely() {
    let mut bench = Bench { rewrite: Some(json!({"spec": {"replicas": 2}})), ..Bench::new(json!({})) };
    assert_eq!(bench.at(10), "Error");
    assert!(bench.status()["message"].as_str().unwrap().contains("does not stick"));
    bench.at(600);
    assert!(bench.writes < 60, "{} writes", bench.writes);
    bench.rewrite = None;
    assert_eq!((bench.at(700), bench.pods()).1, 0);
}
