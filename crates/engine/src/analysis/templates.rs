//! Flattens templates, nested ones included, into the spec of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rollweir_api::analysis::{AnalysisRunSpec, AnalysisTemplate, Argument, MetricOutline};
use rollweir_api::{AnalysisTemplateRef, DryRun, MeasurementRetention, Rollout};

use super::references::uses;

/// No larger run could be stored.
const MAX_RUN_BYTES: usize = 1_500_000;
/// How many bytes of templates one pass reads to find faults early. What it leaves out, the runs themselves report.
pub(crate) const CHECKED_BYTES: usize = 512 << 10;
/// What an entry of a list costs to handle, however short it is.
const ENTRY_BYTES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TemplateError {
    #[error("{kind} '{name}' not found")]
    NotFound { kind: &'static str, name: String },
    #[error("two {what} have the same name '{name}'")]
    Duplicate { what: &'static str, name: String },
    #[error("argument '{0}' is specified multiple times with different values")]
    Conflicting(String),
    #[error("args.{0} was not resolved")]
    Unresolved(String),
    #[error("args.{name}: {detail}")]
    Argument { name: String, detail: String },
    #[error("specRef must be canary or stable, not '{0}'")]
    SpecRef(String),
    #[error("the templates add up to more than the {MAX_RUN_BYTES} bytes that a run can hold")]
    TooLarge,
    #[error("template '{name}': {detail}")]
    Unreadable { name: String, detail: String },
}

/// The templates that some references lead to, and those that were not found.
#[derive(Clone, Debug, Default)]
pub struct Templates(BTreeMap<Name, Option<Arc<AnalysisTemplate>>>);

/// Whether it is cluster-scoped, and its name.
type Name = (bool, String);

fn name_of(reference: &AnalysisTemplateRef) -> Name {
    (reference.is_cluster_scope(), reference.template_name.clone())
}

impl Templates {
    pub fn gather(
        references: impl IntoIterator<Item = AnalysisTemplateRef>,
        lookup: impl Fn(&AnalysisTemplateRef) -> Option<Arc<AnalysisTemplate>>,
    ) -> Self {
        let mut found = BTreeMap::new();
        let mut pending: Vec<_> = references.into_iter().collect();
        while let Some(reference) = pending.pop() {
            found.entry(name_of(&reference)).or_insert_with(|| {
                lookup(&reference).inspect(|template| pending.extend(template.spec.templates.iter().cloned()))
            });
        }
        Self(found)
    }

    pub fn for_rollout(
        rollout: &Rollout,
        lookup: impl Fn(&AnalysisTemplateRef) -> Option<Arc<AnalysisTemplate>>,
    ) -> Self {
        Self::gather(uses(rollout).into_iter().flat_map(|used| used.templates), lookup)
    }

    /// Every template that was asked for, found or not.
    pub fn references(&self) -> impl Iterator<Item = AnalysisTemplateRef> {
        let names = self.0.keys().cloned();
        names.map(|(cluster_scope, template_name)| AnalysisTemplateRef {
            template_name,
            cluster_scope: Some(cluster_scope),
        })
    }

    /// `given` overrides the arguments that the templates declare; others are dropped.
    pub fn flatten(
        &self,
        references: &[AnalysisTemplateRef],
        given: &[Argument],
    ) -> Result<AnalysisRunSpec, TemplateError> {
        self.flatten_with(references, given, &[], &[])
    }

    pub(crate) fn flatten_with(
        &self,
        references: &[AnalysisTemplateRef],
        given: &[Argument],
        dry_run: &[DryRun],
        retention: &[MeasurementRetention],
    ) -> Result<AnalysisRunSpec, TemplateError> {
        let templates = self.reached_from(references)?;
        check_size(&templates)?;
        let specs = || templates.iter().map(|template| &template.spec);
        let spec = AnalysisRunSpec {
            metrics: specs().flat_map(|spec| &spec.metrics).cloned().collect(),
            args: merge_arguments(specs().flat_map(|spec| &spec.args), given)?,
            dry_run: dry_run.iter().chain(specs().flat_map(|spec| &spec.dry_run)).cloned().collect(),
            measurement_retention: retention
                .iter()
                .chain(specs().flat_map(|it| &it.measurement_retention))
                .cloned()
                .collect(),
            ..AnalysisRunSpec::default()
        };
        distinct("metrics", spec.metrics.iter().map(|metric| MetricOutline::of(metric).name))?;
        distinct("dry-run rules", spec.dry_run.iter().map(|rule| rule.metric_name.clone()))?;
        distinct("retention rules", spec.measurement_retention.iter().map(|rule| rule.metric_name.clone()))?;
        Ok(spec)
    }

    /// About how many bytes it takes reading to flatten these.
    pub(crate) fn weight_of(&self, references: &[AnalysisTemplateRef]) -> usize {
        match self.reached_from(references) {
            Ok(templates) => weight(&templates),
            Err(_) => ENTRY_BYTES * self.0.values().flatten().map(|it| it.spec.templates.len()).sum::<usize>(),
        }
    }

    /// Each template once, however often and in whatever circles it is named.
    pub(super) fn reached_from(
        &self,
        references: &[AnalysisTemplateRef],
    ) -> Result<Vec<&AnalysisTemplate>, TemplateError> {
        let (mut seen, mut reached) = (BTreeSet::new(), Vec::new());
        let mut pending: Vec<_> = references.iter().rev().collect();
        while let Some(reference) = pending.pop() {
            if seen.insert(name_of(reference)) {
                let template = self.0.get(&name_of(reference)).and_then(Option::as_deref);
                let template = template.ok_or_else(|| not_found(reference))?;
                if let Some(error) = &template.spec.unreadable {
                    let (name, detail) = (reference.template_name.clone(), error.to_string());
                    return Err(TemplateError::Unreadable { name, detail });
                }
                pending.extend(template.spec.templates.iter().rev());
                reached.push((reference.is_cluster_scope(), template));
            }
        }
        // Argo's order, so that it recognises a run of ours as the one it would have made.
        reached.sort_by_key(|(cluster_scope, _)| *cluster_scope);
        Ok(reached.into_iter().map(|(_, template)| template).collect())
    }
}

pub(super) fn check_size(templates: &[&AnalysisTemplate]) -> Result<(), TemplateError> {
    if weight(templates) > MAX_RUN_BYTES { Err(TemplateError::TooLarge) } else { Ok(()) }
}

fn weight(templates: &[&AnalysisTemplate]) -> usize {
    let entries = templates.iter().map(|template| &template.spec).flat_map(|spec| {
        let args = spec.args.iter().map(|arg| arg.name.len() + arg.value.as_ref().map_or(0, String::len));
        let patterns = spec.dry_run.iter().map(|rule| &rule.metric_name);
        let names = patterns.chain(spec.measurement_retention.iter().map(|rule| &rule.metric_name));
        let names = names.chain(spec.templates.iter().map(|nested| &nested.template_name)).map(String::len);
        spec.metrics.iter().map(|metric| metric.as_str().len()).chain(args).chain(names)
    });
    entries.map(|bytes| ENTRY_BYTES + bytes).sum()
}

fn not_found(reference: &AnalysisTemplateRef) -> TemplateError {
    let kind = if reference.is_cluster_scope() { "ClusterAnalysisTemplate" } else { "AnalysisTemplate" };
    TemplateError::NotFound { kind, name: reference.template_name.clone() }
}

fn distinct(what: &'static str, mut names: impl Iterator<Item = String>) -> Result<(), TemplateError> {
    let mut seen = BTreeSet::new();
    names.find(|name| !seen.insert(name.clone())).map_or(Ok(()), |name| Err(TemplateError::Duplicate { what, name }))
}

fn merge_arguments<'a>(
    declared: impl Iterator<Item = &'a Argument>,
    given: &[Argument],
) -> Result<Vec<Argument>, TemplateError> {
    let has_value = |arg: &Argument| arg.value.is_some() || arg.value_from.is_some();
    let mut merged: Vec<Argument> = Vec::new();
    let mut positions = BTreeMap::new();
    for arg in declared {
        let position = *positions.entry(arg.name.as_str()).or_insert(merged.len());
        match merged.get_mut(position) {
            None => merged.push(arg.clone()),
            Some(earlier) if earlier.value.is_some() && arg.value.is_some() && earlier.value != arg.value => {
                return Err(TemplateError::Conflicting(arg.name.clone()));
            }
            Some(earlier) if earlier.value.is_none() && has_value(arg) => *earlier = arg.clone(),
            Some(_) => {}
        }
    }
    for arg in given.iter().filter(|arg| has_value(arg)) {
        if let Some(position) = positions.get(arg.name.as_str()) {
            merged[*position] = arg.clone();
        }
    }
    match merged.iter().find(|arg| !has_value(arg)) {
        Some(open) => Err(TemplateError::Unresolved(open.name.clone())),
        None => Ok(merged),
    }
}
