//! The controller's own rules, and then what would go wrong during a release.

use std::sync::Arc;

use clap::Args;
use rollweir_api::analysis::{AnalysisRun, AnalysisTemplate};
use rollweir_api::experiment::Experiment;
use rollweir_api::{AnalysisTemplateRef, ResourceKind, Rollout, SpecError, Workload, validate};
use rollweir_checks::{self as checks, BUNDLED_ROUTERS, Concern, Harm};
use rollweir_engine::analysis::{Templates, validate_references};
use rollweir_engine::rollout::{Snapshot, references, validate_surroundings};
use serde::de::DeserializeOwned;

use super::neighbours::Neighbours;
use super::problem::{Problem, Severity};
use crate::manifest::Document;

#[derive(Args, Clone, Copy, Default)]
pub struct Options {
    /// The files are a complete render: every Service, route, workload and template that is named must be in them
    #[arg(long)]
    pub strict: bool,
    /// Also report what would behave otherwise than under Argo Rollouts
    #[arg(long)]
    pub from_argo: bool,
}

pub(super) struct Rules<'a> {
    pub document: &'a Document,
    pub neighbours: &'a Neighbours<'a>,
    pub options: Options,
}

impl Rules<'_> {
    pub fn check(&self, kind: ResourceKind) -> Vec<Problem> {
        let problems = match kind {
            ResourceKind::Rollout => self.read().map(|it| self.rollout(it)),
            ResourceKind::AnalysisRun => self.read().map(|it: AnalysisRun| self.judge(checks::of_run(&it.spec))),
            ResourceKind::Experiment => self.read().map(|Experiment { spec, .. }| {
                let concerns = checks::of_experiment(&spec, &|reference| self.template(reference));
                let named = spec.analyses.iter().map(|analysis| analysis.template()).collect();
                [self.judge(concerns), self.absent_templates("spec.analyses", named)].concat()
            }),
            _ => self.read().map(|AnalysisTemplate { spec, .. }| {
                [self.judge(checks::of_template(&spec)), self.absent_templates("spec.templates", spec.templates)]
                    .concat()
            }),
        };
        problems.unwrap_or_else(|error| errors([error]))
    }

    fn read<T: DeserializeOwned>(&self) -> Result<T, SpecError> {
        T::deserialize(&self.document.object).map_err(|error| SpecError::new("", error.to_string()))
    }

    fn template(&self, reference: &AnalysisTemplateRef) -> Option<Arc<AnalysisTemplate>> {
        self.neighbours.template(reference, self.document)
    }

    fn judge(&self, concerns: Vec<Concern>) -> Vec<Problem> {
        let problem = |Concern { cause, field, detail }| {
            let difference = || SpecError::new(&field, format!("{detail}. {} [{}]", cause.summary, cause.id));
            match cause.harm {
                Harm::Fault => Some((Severity::Error, SpecError::new(&field, &detail))),
                Harm::Difference => self.options.from_argo.then(|| (Severity::Error, difference())),
                Harm::Oversight => Some((Severity::Warning, SpecError::new(&field, &detail))),
                Harm::Caution => self.options.from_argo.then(|| (Severity::Warning, difference())),
            }
        };
        concerns.into_iter().filter_map(problem).collect()
    }

    fn rollout(&self, rollout: Arc<Rollout>) -> Vec<Problem> {
        let named = references(&rollout);
        let workload: Option<Arc<Workload>> =
            named.workload.as_ref().and_then(|(kind, name)| self.neighbours.find(kind.name(), name, self.document));
        let is_elsewhere = named.workload.is_some() && workload.is_none();
        let mut invalid = validate(&rollout, workload.as_deref());
        invalid.retain(|error| !(is_elsewhere && error.path == "spec.workloadRef"));
        invalid.extend(virtual_service_error(&rollout));
        let mut problems = Vec::from_iter(routers_without_a_plugin(&rollout));
        if !invalid.is_empty() {
            return [errors(invalid), problems].concat();
        }
        let lookup = |reference: &_| self.template(reference);
        let templates = Templates::for_rollout(&rollout, lookup);
        let has_all = templates.references().all(|reference| lookup(&reference).is_some());
        match validate_references(&rollout, &templates, &Default::default()) {
            Err(error) if has_all => invalid.push(error),
            _ => problems.extend(self.judge(checks::of_rollout(&rollout, workload.as_deref(), &lookup))),
        }
        problems.extend(self.routes(&rollout));
        problems.extend(self.absent_templates("spec.strategy", named.templates));
        problems.extend(named.services.iter().filter_map(|name| self.absent("spec.strategy", "Service", name)));
        problems.extend(named.workload.and_then(|(kind, name)| self.absent("spec.workloadRef", kind.name(), &name)));
        // A Service's selector can be judged only against a template.
        let services = named.services.iter().filter(|_| !is_elsewhere);
        let services = services.filter_map(|name| self.neighbours.find("Service", name, self.document)).collect();
        invalid.extend(validate_surroundings(&Snapshot { rollout, workload, services, ..Snapshot::default() }).err());
        [errors(invalid), problems].concat()
    }

    fn routes(&self, rollout: &Rollout) -> Vec<Problem> {
        let mut problems = Vec::new();
        for reference in checks::routes_of(rollout) {
            let routes = self.neighbours.routes(&reference, self.document);
            problems.extend(self.required(&reference.field, &reference.describe()).filter(|_| routes.is_empty()));
            for route in routes {
                let lack =
                    |name| format!("{} {:?} lacks {name:?}, so no release can go on", route.kind(), route.name());
                let missing = checks::missing_backends(rollout, &route.object).into_iter();
                // Short of a complete render, a patch may yet add it.
                let severity = if self.options.strict { Severity::Error } else { Severity::Warning };
                problems.extend(missing.map(|name| (severity, SpecError::new(&reference.field, lack(name)))));
                problems.extend(self.judge(checks::of_route(rollout, &reference, &route.object)));
            }
        }
        problems
    }

    fn absent_templates(&self, field: &str, named: Vec<AnalysisTemplateRef>) -> Vec<Problem> {
        let keys = named.iter().map(crate::templates::key);
        keys.filter_map(|(kind, name)| self.absent(field, kind.name(), &name)).collect()
    }

    fn absent(&self, field: &str, kind: &str, name: &str) -> Option<Problem> {
        let is_absent = self.neighbours.document(kind, name, self.document).is_none();
        self.required(field, &format!("{kind} {name:?}")).filter(|_| is_absent)
    }

    /// Unless the render is complete, what the files lack is taken to be in the cluster.
    fn required(&self, field: &str, what: &str) -> Option<Problem> {
        self.options.strict.then(|| (Severity::Error, SpecError::new(field, format!("these files hold no {what}"))))
    }
}

fn errors(errors: impl IntoIterator<Item = SpecError>) -> Vec<Problem> {
    errors.into_iter().map(|error| (Severity::Error, error)).collect()
}

/// The one rule of the Istio plugin that needs no route to look at.
fn virtual_service_error(rollout: &Rollout) -> Option<SpecError> {
    let istio = rollout.spec.traffic_routing()?.routers().find(|router| router.name == "istio")?;
    let config = istio.config.to_value();
    let has_several = config["virtualServices"].as_array().is_some_and(|list| !list.is_empty());
    let detail = "must have exactly one of virtualService and virtualServices";
    (config["virtualService"].is_object() == has_several).then(|| SpecError::new(istio.field_path(), detail))
}

fn routers_without_a_plugin(rollout: &Rollout) -> impl Iterator<Item = Problem> {
    let routers = rollout.spec.traffic_routing().into_iter().flat_map(|routing| routing.routers());
    routers.filter(|router| !BUNDLED_ROUTERS.contains(&router.name)).map(|router| {
        let cause = if router.name == "appMesh" { "AWS has shut App Mesh down, so " } else { "" };
        let detail =
            format!("{cause}no bundled plugin serves this router; the controller needs one named {}", router.name);
        (Severity::Warning, SpecError::new(router.field_path(), detail))
    })
}
