//! Turns objects into the nodes of a tree, by their owner references.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rollweir_api::analysis::{AnalysisRun, Job, MetricResult};
use rollweir_api::experiment::Experiment;
use rollweir_api::{ObjectMeta, Pod, ReplicaSet, Rollout, names};
use rollweir_views::Family;
use rollweir_views::health::{Health, pod_state, roles};

use super::node::Node;
use crate::output::span;

pub(super) struct Branches<'a> {
    pub family: Family<'a>,
    pub now: Timestamp,
}

impl Branches<'_> {
    pub(super) fn rollout(&self, rollout: &Rollout) -> Node {
        let owner = &rollout.metadata;
        let mut revisions: BTreeMap<i64, Vec<Node>> = BTreeMap::new();
        let mut add =
            |of: &ObjectMeta, node| revisions.entry(of.revision().unwrap_or_default()).or_default().push(node);
        for replica_set in self.family.owned::<ReplicaSet>("ReplicaSet", owner) {
            add(&replica_set.metadata, self.replica_set(&replica_set, roles(rollout, replica_set.hash())));
        }
        for experiment in self.family.owned::<Experiment>("Experiment", owner) {
            add(&experiment.metadata, self.experiment(&experiment));
        }
        for run in self.family.owned::<AnalysisRun>("AnalysisRun", owner) {
            add(&run.metadata, self.run(&run));
        }
        let revision = |(number, children)| Node { name: format!("revision {number}"), children, ..Node::default() };
        let children = revisions.into_iter().rev().map(revision).collect();
        Node { children, ..leaf(owner, "Rollout", Health::of(rollout).phase) }
    }

    pub(super) fn experiment(&self, experiment: &Experiment) -> Node {
        let owner = &experiment.metadata;
        let replica_sets =
            self.family.owned("ReplicaSet", owner).into_iter().map(|it| self.replica_set(&it, Vec::new()));
        let runs = self.family.owned("AnalysisRun", owner).into_iter().map(|run| self.run(&run));
        Node { children: replica_sets.chain(runs).collect(), ..leaf(owner, "Experiment", experiment.status.phase) }
    }

    pub(super) fn run(&self, run: &AnalysisRun) -> Node {
        let jobs = self.family.owned::<Job>("Job", &run.metadata);
        let with_jobs = |result: &MetricResult| {
            let measures =
                |job: &&Job| job.metadata.annotations.get(names::METRIC_NAME_ANNOTATION) == Some(&result.name);
            Node { children: jobs.iter().filter(measures).map(job).collect(), ..metric(result) }
        };
        Node {
            notes: run.metadata.labels.get(names::ROLLOUT_TYPE_LABEL).map(str::to_owned).into_iter().collect(),
            children: run.status.metric_results.iter().map(with_jobs).collect(),
            ..leaf(&run.metadata, "AnalysisRun", run.status.phase)
        }
    }

    fn replica_set(&self, replica_set: &ReplicaSet, roles: Vec<&str>) -> Node {
        let (wanted, available) = (replica_set.spec.replicas, replica_set.status.available_replicas);
        let mut notes: Vec<String> = roles.into_iter().map(str::to_owned).collect();
        if wanted > 0 {
            notes.push(format!("{available}/{wanted} available"));
            let time_left = replica_set.scale_down_deadline().map(|deadline| span(deadline.duration_since(self.now)));
            notes.extend(time_left.map(|left| format!("scales down in {left}")));
        }
        notes.extend(replica_set.replica_failure().map(|failure| failure.message.clone()));
        let state = match wanted {
            0 => "ScaledDown",
            _ if replica_set.replica_failure().is_some() => "Degraded",
            _ if available < wanted => "Progressing",
            _ => "Healthy",
        };
        let children = self.family.owned("Pod", &replica_set.metadata).iter().map(pod).collect();
        Node { notes, children, ..leaf(&replica_set.metadata, "ReplicaSet", state) }
    }
}

fn pod(pod: &Pod) -> Node {
    let (state, restarts) = pod_state(pod);
    let notes = (restarts > 0).then(|| format!("{restarts} restarts")).into_iter().collect();
    Node { notes, ..leaf(&pod.metadata, "Pod", state) }
}

fn metric(result: &MetricResult) -> Node {
    let counts = [
        (result.successful, "successful"),
        (result.failed, "failed"),
        (result.inconclusive, "inconclusive"),
        (result.error, "error"),
    ];
    let counts =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, outcome)| format!("{count} {outcome}"));
    let value = result.measurements.iter().rev().map(|measurement| &measurement.value).find(|value| !value.is_empty());
    let value = value.map(|value| format!("last value {value:.40}"));
    let notes = counts.chain(value).chain(result.dry_run.then(|| "dry run".to_owned())).collect();
    Node { name: result.name.clone(), kind: "Metric", state: result.phase.to_string(), notes, ..Node::default() }
}

fn job(job: &Job) -> Node {
    leaf(
        &job.metadata,
        "Job",
        job.succeeded().map_or("Running", |succeeded| if succeeded { "Successful" } else { "Failed" }),
    )
}

fn leaf(metadata: &ObjectMeta, kind: &'static str, state: impl ToString) -> Node {
    let (name, created) = (metadata.name.clone(), metadata.creation_timestamp);
    Node { name, kind, state: state.to_string(), created, ..Node::default() }
}
