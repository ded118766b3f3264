//! Puts the templates, and the runs and Experiments under way, through the checks that `lint` uses too.

use rollweir_api::{ObjectMeta, RawJson};
use rollweir_checks::{self as checks, Cause, Concern};

use super::Finding;
use super::finding::{JOBS_ELSEWHERE, UNCHECKED, address};
use crate::context::Context;
use crate::job_placement::JobPlacement;
use crate::key::Key;

pub async fn analyses(Context { caches, jobs, .. }: &Context) -> Vec<Finding> {
    // A controller confined to one namespace may lack the right to read the cluster's templates, and then uses none.
    let (namespaced, _) = tokio::join!(caches.templates.open(), caches.cluster_templates.open());
    let mut findings = Vec::from_iter(namespaced.err().map(|error| Finding::trouble(UNCHECKED, "", error.to_string())));
    for (kind, store) in
        [("AnalysisTemplate", &caches.templates), ("ClusterAnalysisTemplate", &caches.cluster_templates)]
    {
        for key in store.keys() {
            match store.decoded(&key) {
                Some(Ok(it)) => findings.extend(of_metrics(
                    jobs,
                    kind,
                    &it.metadata,
                    &it.spec.metrics,
                    checks::of_template(&it.spec),
                )),
                Some(Err(reason)) => {
                    findings.push(Finding::trouble(UNCHECKED, address(kind, &key), reason.to_string()))
                }
                None => {}
            }
        }
    }
    for run in caches.runs.all() {
        let Some(live) = &run.live else { continue };
        findings.extend(of_metrics(jobs, "AnalysisRun", &run.metadata, &live.spec.metrics, checks::of_run(&live.spec)));
    }
    for experiment in caches.experiments.all().iter().filter(|it| !it.status.phase.is_final()) {
        let lookup = |reference: &_| caches.template(&experiment.metadata.namespace, reference);
        findings.extend(Finding::concerns(
            "Experiment",
            &experiment.metadata,
            checks::of_experiment(&experiment.spec, &lookup),
        ));
    }
    findings
}

fn of_metrics(
    jobs: &JobPlacement,
    kind: &str,
    metadata: &ObjectMeta,
    metrics: &[RawJson],
    mut concerns: Vec<Concern>,
) -> Vec<Finding> {
    // That is named among what we lack, and fails the run through each Rollout that needs it.
    concerns.retain(|concern| concern.cause != Cause::LACKING_PROVIDER);
    let mut findings = Vec::from_iter(Finding::concerns(kind, metadata, concerns));
    let has_job = || metrics.iter().any(|metric| metric.to_value()["provider"]["job"].is_object());
    if let Some(refusal) = jobs.refusal.clone().filter(|_| has_job()) {
        let object = address(kind, &Key::of(metadata));
        findings.push(Finding::trouble(JOBS_ELSEWHERE, object, refusal));
    }
    findings
}
