//! Puts the templates, and the runs and Experiments under way, through the checks that `lint` uses too.

use rollweir_api::{ObjectMeta, RawJson};
use rollweir_checks::{self as checks, Cause, Concern};

use super::Finding;
use super::finding::{JOBS_ELSEWHERE, UNCHECKED, address};
use crate::cache::Caches;
use crate::key::Key;

const JOB_KUBECONFIG_VARIABLE: &str = "ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG";

pub async fn analyses(caches: &Caches) -> Vec<Finding> {
    // A controller confined to one namespace may lack the right to read the cluster's templates, and then uses none.
    let (namespaced, _) = tokio::join!(caches.templates.open(), caches.cluster_templates.open());
    let mut findings = Vec::from_iter(namespaced.err().map(|error| Finding::trouble(UNCHECKED, "", error.to_string())));
    for (kind, store) in
        [("AnalysisTemplate", &caches.templates), ("ClusterAnalysisTemplate", &caches.cluster_templates)]
    {
        for key in store.keys() {
            match store.decoded(&key) {
                Some(Ok(it)) => {
                    findings.extend(of_metrics(kind, &it.metadata, &it.spec.metrics, checks::of_template(&it.spec)))
                }
                Some(Err(reason)) => {
                    findings.push(Finding::trouble(UNCHECKED, address(kind, &key), reason.to_string()))
                }
                None => {}
            }
        }
    }
    for run in caches.runs.all() {
        let Some(live) = &run.live else { continue };
        findings.extend(of_metrics("AnalysisRun", &run.metadata, &live.spec.metrics, checks::of_run(&live.spec)));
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

fn of_metrics(kind: &str, metadata: &ObjectMeta, metrics: &[RawJson], mut concerns: Vec<Concern>) -> Vec<Finding> {
    // That is named among what we lack, and fails the run through each Rollout that needs it.
    concerns.retain(|concern| concern.cause != Cause::LACKING_PROVIDER);
    let mut findings = Vec::from_iter(Finding::concerns(kind, metadata, concerns));
    let has_job = || metrics.iter().any(|metric| metric.to_value()["provider"]["job"].is_object());
    if std::env::var(JOB_KUBECONFIG_VARIABLE).is_ok_and(|path| !path.is_empty()) && has_job() {
        let object = address(kind, &Key::of(metadata));
        findings.push(Finding::trouble(JOBS_ELSEWHERE, object, format!("{JOB_KUBECONFIG_VARIABLE} is set")));
    }
    findings
}
