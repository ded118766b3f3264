//! Analysis: what goes into a run, when it measures, and what its measurements add up to.
//!
//! [`plan_run`] decides; it hands out a [`Probe`] for each measurement that is due. The caller takes the measurement
//! and puts the [`Outcome`] in the run's [`RunMemory`], and the next plan writes it to the status.

mod checks;
mod escapes;
mod expiry;
mod field_ref;
mod jobs;
mod masking;
mod memory;
mod metric_spec;
mod placeholders;
mod plugin;
mod probe;
mod references;
mod run;
mod run_status;
mod secrets;
pub(crate) mod setbacks;
pub(crate) mod size;
mod source;
mod spec;
mod syntax;
mod tally;
mod templates;
#[cfg(test)]
mod tests;
mod update;
mod url_path;

pub use self::checks::{check_metric, fill_metric, passes_without_data};
pub use self::expiry::{expire, expires_at};
pub use self::jobs::{JobPlace, awaited_jobs};
pub use self::memory::RunMemory;
pub use self::placeholders::PlaceholderError;
pub(crate) use self::placeholders::fill_text;
pub use self::plugin::{PluginMeasurement, PluginRequest};
pub use self::probe::{Outcome, Prepared, Probe, Request};
pub use self::references::validate_references;
pub use self::run::{RunPlan, RunSnapshot, first_probes, plan_run};
pub use self::secrets::Secrets;
pub use self::setbacks::outcome_given;
pub use self::spec::{SpecProblem, lacking_feature, lacking_plugin, validate_run, validate_template};
pub(crate) use self::templates::CHECKED_BYTES;
pub use self::templates::{TemplateError, Templates};
pub use self::update::{RunPurpose, Update};
pub use crate::write::cut_short;
