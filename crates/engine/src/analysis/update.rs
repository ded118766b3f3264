//! The AnalysisRuns that a Rollout makes for an update.

use std::borrow::Cow;

use rollweir_api::analysis::Argument;
use rollweir_api::{HashSource, ObjectMeta, ReplicaSet, Rollout, RolloutAnalysis, RolloutArgument, StringMap, names};

use super::field_ref::Fields;
use super::templates::{TemplateError, Templates};
use crate::plan::{Kind, Write};
use crate::write::{create, owned_by};

/// A Rollout on its way from one revision to another.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub rollout: &'a Rollout,
    pub stable: &'a ReplicaSet,
    pub latest: &'a ReplicaSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunPurpose {
    Step(i32),
    Background,
    PrePromotion,
    PostPromotion,
}

impl RunPurpose {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Step(_) => "Step-based analysis",
            Self::Background => "Background analysis",
            Self::PrePromotion => "Blue/green pre-promotion analysis",
            Self::PostPromotion => "Blue/green post-promotion analysis",
        }
    }
}

impl Update<'_> {
    /// The name of the first run for this purpose.
    pub fn run_name(&self, purpose: RunPurpose) -> String {
        let suffix = match purpose {
            RunPurpose::Step(index) => format!("-{index}"),
            RunPurpose::Background => String::new(),
            RunPurpose::PrePromotion => "-pre".to_owned(),
            RunPurpose::PostPromotion => "-post".to_owned(),
        };
        format!("{}-{}-{}{suffix}", self.rollout.metadata.name, self.latest.hash(), self.revision())
    }

    pub fn new_run(
        &self,
        purpose: RunPurpose,
        analysis: &RolloutAnalysis,
        templates: &Templates,
        name: &str,
    ) -> Result<Write, TemplateError> {
        let args = self.arguments(&analysis.args)?;
        let spec =
            templates.flatten_with(&analysis.templates, &args, &analysis.dry_run, &analysis.measurement_retention)?;
        let extra = analysis.analysis_run_metadata.clone().unwrap_or_default();
        let mut labels = extra.labels;
        // With `workloadRef`, the selector need not be in the Rollout.
        labels.extend(self.rollout.spec.selector.as_ref().unwrap_or(&self.latest.spec.selector).match_labels.iter());
        let kind = match purpose {
            RunPurpose::Step(index) => {
                labels.insert(names::STEP_INDEX_LABEL, index.to_string());
                "Step"
            }
            RunPurpose::Background => "Background",
            RunPurpose::PrePromotion => "PrePromotion",
            RunPurpose::PostPromotion => "PostPromotion",
        };
        labels.insert(names::ROLLOUT_TYPE_LABEL, kind);
        Ok(create(Kind::AnalysisRun, self.child_metadata(name, labels, extra.annotations), spec))
    }

    /// Adds what ties a run or an Experiment to this Rollout, revision and controller.
    pub(crate) fn child_metadata(&self, name: &str, mut labels: StringMap, mut annotations: StringMap) -> ObjectMeta {
        let owner = &self.rollout.metadata;
        labels.insert(names::HASH_LABEL, self.latest.hash());
        labels.extend(owner.labels.get(names::INSTANCE_LABEL).map(|instance| (names::INSTANCE_LABEL, instance)));
        annotations.insert(names::REVISION_ANNOTATION, self.revision().to_string());
        ObjectMeta { labels, annotations, ..owned_by("Rollout", owner, name) }
    }

    pub(crate) fn arguments(&self, args: &[RolloutArgument]) -> Result<Vec<Argument>, TemplateError> {
        let mut rollout = Cow::Borrowed(self.rollout);
        // With `workloadRef`, the template is not in the Rollout.
        if rollout.spec.template.is_empty() && !args.is_empty() {
            rollout.to_mut().spec.template = self.latest.spec.template.clone();
        }
        let fields = Fields::of(&rollout);
        let resolve = |arg: &RolloutArgument| match self.value_of(arg, &fields) {
            Ok(value) => Ok(Argument::with_value(&arg.name, value)),
            Err(detail) => Err(TemplateError::Argument { name: arg.name.clone(), detail }),
        };
        args.iter().map(resolve).collect()
    }

    fn value_of(&self, arg: &RolloutArgument, fields: &Fields<'_>) -> Result<String, String> {
        let source = arg.value_from.clone().unwrap_or_default();
        match (source.pod_template_hash_value, source.field_ref) {
            (Some(HashSource::Stable), _) => Ok(self.stable.hash().to_owned()),
            (Some(HashSource::Latest), _) => Ok(self.latest.hash().to_owned()),
            (Some(HashSource::Other(other)), _) => {
                Err(format!("podTemplateHashValue is '{other}', not Stable or Latest"))
            }
            (None, Some(field)) => fields.get(&field.field_path),
            (None, None) => Ok(arg.value.clone()),
        }
    }

    fn revision(&self) -> i64 {
        self.latest.metadata.revision().or(self.rollout.metadata.revision()).unwrap_or(1)
    }
}
