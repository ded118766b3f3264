//! Which plugins there are, and what is said to and by those that carry out steps.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{RawJson, StepOperation, StepPhase};

/// The names of the configured plugins. By default, as outside the controller, any name is taken to be one.
#[derive(Clone, Debug, Default)]
pub struct KnownPlugins(pub Option<Arc<BTreeSet<String>>>);

impl KnownPlugins {
    pub fn lacks(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|names| !names.contains(name))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct StepCall {
    pub plugin: String,
    pub index: i32,
    pub operation: StepOperation,
    pub config: Option<RawJson>,
    /// These three are of the step's run, as the status has it. With the hash they tell this call from any other.
    pub status: Option<RawJson>,
    pub started_at: Option<Timestamp>,
    pub executions: i32,
    pub pod_hash: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StepAnswer {
    Given {
        phase: Option<StepPhase>,
        message: String,
        status: Option<RawJson>,
        requeue_after: Duration,
    },
    Disabled,
    /// It could not be asked, for this reason. That counts as no try.
    Unavailable(String),
}

impl StepAnswer {
    pub fn error(message: String) -> Self {
        Self::Given { phase: Some(StepPhase::Error), message, status: None, requeue_after: Duration::ZERO }
    }
}
