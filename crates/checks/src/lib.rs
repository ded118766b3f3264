//! What will go wrong at a Rollout's next release, or go otherwise than under Argo Rollouts.
//!
//! `rollweir --dry-run` puts a cluster's objects through these checks, and `kubectl rollweir lint` a manifest's. They
//! go beyond what makes a spec invalid: the controller meets these faults only in the middle of a release. Nothing
//! here does I/O.

mod analysis;
mod cause;
mod escaping;
mod metric;
mod paste;
mod rollout;
mod route_rules;
mod routes;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rollweir_api::AnalysisTemplateRef;
use rollweir_api::analysis::AnalysisTemplate;

pub use self::analysis::of_experiment;
pub use self::cause::{Cause, Harm};
pub use self::metric::{of_run, of_template};
pub use self::paste::paste_arguments;
pub use self::rollout::of_rollout;
pub use self::route_rules::{missing_backends, of_route, steered_backends};
pub use self::routes::{BUNDLED_ROUTERS, RouteKind, RouteReference, routes_of};

/// Finds a template. What it does not find is not checked.
pub type Lookup<'a> = &'a dyn Fn(&AnalysisTemplateRef) -> Option<Arc<AnalysisTemplate>>;

/// One finding about one field. It quotes no argument's value, which could be a credential.
#[derive(Clone, Debug, PartialEq)]
pub struct Concern {
    pub cause: &'static Cause,
    pub field: String,
    pub detail: String,
}

impl Cause {
    fn at(&'static self, field: impl Into<String>, detail: impl Into<String>) -> Concern {
        Concern { cause: self, field: field.into(), detail: detail.into() }
    }
}
