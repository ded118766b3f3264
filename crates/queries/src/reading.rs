//! What a reply comes to.

use jiff::SignedDuration;
use rollweir_api::{AnalysisPhase, StringMap};
use rollweir_expr::MetricValue;

use crate::Call;

pub enum Step {
    Done(Reading),
    /// The measurement needs this request too.
    Ask(Box<Call>),
    /// The provider is at work. The measurement is stored with `metadata`, and resumed `after` so long.
    Wait {
        metadata: StringMap,
        after: SignedDuration,
    },
}

/// What a provider found.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// The conditions' `result`.
    pub value: MetricValue,
    /// The measurement's `value`, where Argo writes it otherwise than `result` prints.
    pub text: Option<String>,
    pub metadata: StringMap,
    /// The value only stands in for data that is not there.
    pub lacks_data: bool,
    /// The provider's own, which takes the place of the conditions.
    pub verdict: Option<AnalysisPhase>,
}

impl From<MetricValue> for Reading {
    fn from(value: MetricValue) -> Self {
        Self { value, text: None, metadata: StringMap::new(), lacks_data: false, verdict: None }
    }
}
