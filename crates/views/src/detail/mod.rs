//! All that the page of one Rollout shows.

mod analysis;
mod diff;
mod revisions;
mod timeline;

use jiff::Timestamp;
use rollweir_api::{ReplicaSet, Rollout};
use rollweir_engine::rollout::{Snapshot, Stage, Standing, preview};
use serde::Serialize;

use self::analysis::{Run, Trial};
use self::revisions::Revision;
use self::timeline::Moment;
use crate::actions::{Offer, offers};
use crate::explain::{Explanation, Surroundings};
use crate::objects::{Family, Objects};
use crate::summary::{Summary, percent};

#[derive(Serialize)]
pub struct Detail {
    #[serde(flatten)]
    summary: Summary,
    explanation: Explanation,
    /// Every action that applies, where `offers` has those for several Rollouts at once.
    actions: Vec<Offer>,
    containers: Vec<Container>,
    steps: Vec<Step>,
    /// This and all that follow are newest first.
    revisions: Vec<Revision>,
    runs: Vec<Run>,
    experiments: Vec<Trial>,
    timeline: Vec<Moment>,
}

#[derive(Serialize)]
struct Container {
    name: String,
    image: String,
}

#[derive(Serialize)]
struct Step {
    description: String,
    /// The new revision's, in percent.
    weight: i64,
    /// `done`, `current` or `ahead`.
    state: &'static str,
}

impl Detail {
    /// `unread` says which kinds `objects` lacks, and why.
    pub fn of(rollout: Rollout, objects: Objects, unread: Vec<String>, now: Timestamp) -> Self {
        let snapshot = Snapshot { rollout: rollout.into(), ..Snapshot::default() };
        let surroundings = Surroundings { snapshot, is_whole: false, objects, unread };
        let (rollout, family) = (&*surroundings.snapshot.rollout, Family::new(&surroundings.objects));
        let mut replica_sets: Vec<ReplicaSet> = family.owned("ReplicaSet", &rollout.metadata);
        replica_sets.sort_by_key(|set| std::cmp::Reverse(set.metadata.revision()));
        let (mut summary, runs) = (Summary::of(rollout, &family), analysis::runs(rollout, &family));
        summary.cause = summary.pod_cause.take().unwrap_or(summary.cause);
        Self {
            summary,
            explanation: Explanation::of(&surroundings, None, now),
            actions: offers(rollout),
            containers: containers(rollout, &replica_sets),
            steps: steps(rollout),
            revisions: revisions::all(rollout, &replica_sets, &family),
            experiments: analysis::experiments(rollout, &family),
            timeline: timeline::of(rollout, &replica_sets, &runs, &surroundings.objects),
            runs,
        }
    }
}

fn containers(Rollout { spec, .. }: &Rollout, newest_first: &[ReplicaSet]) -> Vec<Container> {
    let of_workload = newest_first.first().filter(|_| spec.workload_ref.is_some());
    let template = of_workload.map_or(&spec.template, |set| &set.spec.template).to_value();
    let all =
        ["containers", "initContainers"].into_iter().filter_map(|list| template["spec"][list].as_array()).flatten();
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    all.map(|it| Container { name: text(&it["name"]), image: text(&it["image"]) }).collect()
}

fn steps(rollout: &Rollout) -> Vec<Step> {
    let Rollout { spec, status, .. } = rollout;
    let (stages, stage) = (preview(spec), Standing::of(rollout).stage);
    let current = match stage {
        Stage::AtRest => Some(stages.len()),
        Stage::Queued | Stage::Aborted(_) => None,
        Stage::Running(_) if spec.blue_green().is_some() => {
            Some((status.blue_green.active_selector == status.current_pod_hash).into())
        }
        Stage::Running(_) => status.current_step_index.unwrap_or(0).try_into().ok(),
    };
    let state = |index| match current {
        Some(current) if index < current => "done",
        Some(current) if index == current => "current",
        _ => "ahead",
    };
    let weight = |weight: Option<i32>| percent(weight.unwrap_or(0), spec.max_traffic_weight());
    let stages = stages.into_iter().enumerate();
    stages
        .map(|(index, it)| Step { weight: weight(it.weight), description: it.description, state: state(index) })
        .collect()
}
