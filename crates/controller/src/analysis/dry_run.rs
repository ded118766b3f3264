//! What taking over the runs and Experiments would write. No measurement is taken, and no Secret read.

use jiff::Timestamp;
use rollweir_api::analysis::CachedRun;
use rollweir_api::{ObjectMeta, RawJson};
use rollweir_engine::analysis::{
    Request, RunMemory, RunPlan, Secrets, expire, expires_at, lacking_feature, lacking_plugin,
};
use rollweir_engine::experiment::ExperimentMemory;
use rollweir_engine::plan::{Effect, Plan};

use super::{experiments, expiry, runs};
use crate::context::Context;
use crate::dry_run::Finding;
use crate::key::Key;

pub async fn dry_run(context: &Context) -> Vec<Finding> {
    let caches = &context.caches;
    let mut findings: Vec<Finding> = context.jobs.refusal.iter().cloned().map(Finding::Lacks).collect();
    // A controller confined to one namespace may lack the right to read the cluster's templates.
    let (namespaced, _) = tokio::join!(caches.templates.open(), caches.cluster_templates.open());
    let mut problems = Vec::from_iter(namespaced.err());
    for (kind, store) in
        [("AnalysisTemplate", &caches.templates), ("ClusterAnalysisTemplate", &caches.cluster_templates)]
    {
        findings.extend(store.all().iter().flat_map(|it| lacking(context, kind, &it.metadata, &it.spec.metrics)));
    }
    for run in caches.runs.all() {
        match runs::open_caches(caches, &run).await {
            Ok(()) => findings.extend(rehearse_run(context, &run)),
            Err(error) => problems.push(error),
        }
    }
    for experiment in caches.experiments.all() {
        findings.extend(writes(experiments::plan(caches, &experiment, &ExperimentMemory::default(), Timestamp::now())));
    }
    findings.extend(problems.first().map(|error| Finding::Lacks(error.to_string())));
    findings
}

fn rehearse_run(context: &Context, run: &CachedRun) -> Vec<Finding> {
    let now = Timestamp::now();
    let Some(live) = &run.live else {
        let is_expired = expires_at(run, expiry::default_ttl(context)).is_some_and(|expiry| expiry <= now);
        return is_expired.then(|| Finding::Write(expire(run))).into_iter().collect();
    };
    let RunPlan { plan, probes, .. } = runs::plan(context, run, &RunMemory::default(), now);
    let jobs = probes.iter().filter_map(|probe| match probe.prepare(Secrets::default(), now).ok()?.request {
        Request::Job { create, .. } => Some(Finding::Write(create)),
        Request::Http(..) | Request::Plugin(_) => None,
    });
    lacking(context, "AnalysisRun", &run.metadata, &live.spec.metrics)
        .into_iter()
        .chain(jobs)
        .chain(writes(plan))
        .collect()
}

fn lacking(context: &Context, kind: &str, metadata: &ObjectMeta, metrics: &[RawJson]) -> Vec<Finding> {
    let object = format!("{kind} {}", Key::of(metadata).to_string().trim_start_matches('/'));
    let lacking = |metric| lacking_feature(metric).or_else(|| lacking_plugin(metric, &context.plugins()));
    metrics.iter().filter_map(lacking).map(|problem| Finding::Lacks(format!("{object}: {problem}"))).collect()
}

fn writes(plan: Plan) -> impl Iterator<Item = Finding> {
    plan.actions.into_iter().filter_map(|action| match action.effect {
        Effect::Write(write) => Some(Finding::Write(write)),
        _ => None,
    })
}
