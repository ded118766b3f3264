//! Measurements that are Jobs: their names, their bodies, and how their state becomes a phase.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::analysis::{AnalysisRunStatus, Job, JobMetric, Measurement};
use rollweir_api::{AnalysisPhase, ObjectMeta, OwnerReference, Pod, StringMap, names};
use serde_json::json;

use super::tally::unfinished;
use crate::plan::{Kind, Write};
use crate::time::{later, whole_seconds};
use crate::write::create;

pub(super) const NAME_KEY: &str = "job-name";
pub(super) const NAMESPACE_KEY: &str = "job-namespace";
/// A Job's name becomes a label of its pods.
const MAX_NAME_BYTES: usize = 63;
/// How long the watch may take to show a Job that exists.
const WATCH_GRACE: SignedDuration = SignedDuration::from_secs(5);
const IMAGE_FAULTS: [&str; 3] = ["ErrImagePull", "ImagePullBackOff", "InvalidImageName"];

/// Where Jobs go, if not beside their run.
#[derive(Clone, Debug, Default)]
pub struct JobPlace {
    pub namespace: Option<String>,
    pub is_other_cluster: bool,
}

/// The one Job that a given measurement may have.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct JobSlot {
    pub run: ObjectMeta,
    pub metric: String,
    pub namespace: String,
    pub name: String,
    pub is_beside_run: bool,
}

/// `<run uid>.<metric>.<sequence>`. Of metrics whose names are cut to the same, the later ones go by their position.
pub(super) fn job_name(uid: &str, earlier_metrics: &[&str], metric: &str, sequence: i32) -> String {
    fn start(metric: &str, room: usize) -> &str {
        metric[..metric.floor_char_boundary(room)].trim_end_matches(['-', '.'])
    }
    let room = MAX_NAME_BYTES.saturating_sub(format!("{uid}..{sequence}").len());
    let by_position = format!("metric-{}", earlier_metrics.len());
    let clashes = earlier_metrics.iter().any(|earlier| start(earlier, room) == start(metric, room));
    format!("{uid}.{}.{sequence}", start(if clashes { &by_position } else { metric }, room))
}

impl JobSlot {
    pub fn create(&self, JobMetric { metadata, mut spec }: JobMetric) -> Write {
        let (mut labels, mut annotations) = (metadata.labels, metadata.annotations);
        labels.insert(names::ANALYSIS_RUN_UID_LABEL, &self.run.uid);
        annotations.extend([
            (names::ANALYSIS_RUN_NAME_ANNOTATION, self.run.name.as_str()),
            (names::ANALYSIS_RUN_NAMESPACE_ANNOTATION, &self.run.namespace),
            (names::METRIC_NAME_ANNOTATION, &self.metric),
        ]);
        let pod_labels = json!({"template": {"metadata": {"labels": {names::ANALYSIS_RUN_UID_LABEL: self.run.uid}}}});
        json_patch::merge(&mut spec, &pod_labels);
        // An owner in another namespace or cluster would count as gone.
        let owner = self.is_beside_run.then(|| OwnerReference::controlled_by("AnalysisRun", &self.run));
        let metadata = ObjectMeta {
            name: self.name.clone(),
            namespace: self.namespace.as_str().into(),
            labels,
            annotations,
            owner_references: owner.into_iter().collect(),
            ..ObjectMeta::default()
        };
        create(Kind::Job, metadata, spec)
    }

    pub fn running(&self, started_at: Timestamp) -> Measurement {
        Measurement {
            phase: AnalysisPhase::Running,
            started_at: Some(whole_seconds(started_at)),
            metadata: StringMap::from([(NAME_KEY, &self.name), (NAMESPACE_KEY, &self.namespace)]),
            ..Measurement::default()
        }
    }
}

pub(super) fn job_name_of(measurement: &Measurement) -> &str {
    measurement.metadata.get(NAME_KEY).unwrap_or_default()
}

/// The namespaces and names of the Jobs that the run's measurements under way say exist.
pub fn awaited_jobs(status: &AnalysisRunStatus) -> impl Iterator<Item = (Option<&str>, &str)> {
    let under_way = status.metric_results.iter().filter_map(unfinished);
    under_way.filter_map(|it| Some((it.metadata.get(NAMESPACE_KEY), it.metadata.get(NAME_KEY)?)))
}

pub(super) enum JobState {
    Ended(Measurement),
    Running,
    /// Not seen yet; given up at this time.
    Awaited(Timestamp),
}

/// Where the unfinished `measurement` stands, given its Job and the run's pods that have not started.
pub(super) fn follow(measurement: &Measurement, job: Option<&Job>, pods: &[Arc<Pod>], now: Timestamp) -> JobState {
    let ended = |phase, message| JobState::Ended(end(measurement, phase, message, now));
    let Some(job) = job else {
        let given_up = later(measurement.started_at.unwrap_or_default(), WATCH_GRACE);
        let gone = || ended(AnalysisPhase::Error, format!("Job \"{}\" not found", job_name_of(measurement)));
        return if now < given_up { JobState::Awaited(given_up) } else { gone() };
    };
    match (job.succeeded(), image_fault(job, pods)) {
        (Some(true), _) => ended(AnalysisPhase::Successful, String::new()),
        (Some(false), _) => ended(AnalysisPhase::Failed, String::new()),
        (None, Some(fault)) => ended(AnalysisPhase::Inconclusive, fault),
        (None, None) => JobState::Running,
    }
}

pub(super) fn end(measurement: &Measurement, phase: AnalysisPhase, message: String, now: Timestamp) -> Measurement {
    Measurement { phase, message, finished_at: Some(whole_seconds(now)), resume_at: None, ..measurement.clone() }
}

/// The kubelet's own message is left out: it quotes the image, which may come from a Secret.
fn image_fault(job: &Job, pods: &[Arc<Pod>]) -> Option<String> {
    pods.iter().filter(|pod| pod.metadata.is_controlled_by(&job.metadata)).find_map(|pod| {
        let wait = pod.waits().find(|wait| IMAGE_FAULTS.contains(&wait.reason.as_str()))?;
        Some(format!("Pod {} cannot get its image: {}", pod.metadata.name, wait.reason))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const UID: &str = "2291a9aa-dbd3-439f-af00-7e1d22110046";

    #[test]
    fn names_fit_and_differ_between_metrics() {
        assert_eq!(job_name(UID, &["other"], "load", 1), format!("{UID}.load.1"));
        let (first, second) = ("integration-tests-of-it-checkout", "integration-tests-of-it-search");
        assert_eq!(job_name(UID, &[], first, 1), format!("{UID}.integration-tests-of-it.1"));
        assert_eq!(job_name(UID, &[first], second, 1), format!("{UID}.metric-1.1"));
    }
}
