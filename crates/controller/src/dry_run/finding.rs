//! One thing that a dry run found, and the causes that only a cluster can show.

use rollweir_api::ObjectMeta;
use rollweir_checks::{Cause, Concern, Harm};
use rollweir_engine::plan::Write;
use rollweir_protocol::v1;
use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

use crate::key::Key;

const fn cause(harm: Harm, id: &'static str, summary: &'static str) -> Cause {
    Cause { harm, id, summary }
}

pub const CANNOT_SERVE: &Cause =
    &cause(Harm::Fault, "cannot-serve", "The Rollout would be held, with its pods and routes as they are.");
pub const DISTURBS: &Cause =
    &cause(Harm::Fault, "disturbs", "Taking over would do what the previous controller would not have done next.");
pub const ROUTE_PENDING: &Cause = &cause(
    Harm::Fault,
    "route-pending",
    "Argo never reads a route's status. Rollweir waits for it, so a release would stand still.",
);
pub const STEP_HELD: &Cause = &cause(Harm::Fault, "step-held", "The next release would be held at this step.");
pub const NOTHING_CHECKED: &Cause = &cause(
    Harm::Fault,
    "nothing-checked",
    "Check --context, and give the --namespaced and --instance-id that the controller will have.",
);
pub const UNCHECKED: &Cause = &cause(Harm::Fault, "unchecked", "This could not be read, so nothing can be said of it.");
pub const ISTIO_ELSEWHERE: &Cause = &cause(
    Harm::Fault,
    "istio-elsewhere",
    "Argo writes Istio's objects in another cluster. Rollweir would write them in this one.",
);
pub const JOBS_ELSEWHERE: &Cause =
    &cause(Harm::Fault, "jobs-elsewhere", "The kubeconfig for Jobs cannot be used, so a Job metric would be an Error.");
pub const ROUTE_WAS_PENDING: &Cause =
    &cause(Harm::Caution, "route-was-pending", "The route was pending at first, and accepted on a second look.");
pub const OTHER_INSTANCE: &Cause =
    &cause(Harm::Caution, "other-instance", "These Rollouts would be neither checked nor served.");
pub const NOT_READ: &Cause = &cause(Harm::Caution, "not-read", "One check was left out.");

const DIFF_CONTEXT_LINES: usize = 4;

#[derive(Clone, Debug)]
pub enum Finding {
    Write(Write),
    RouteChange(RouteChange),
    /// A feature that is in use, that we lack, and that stops no Rollout.
    Lacks(String),
    Trouble(&'static Cause, Trouble),
}

/// A plugin's account of a write that it would make.
#[derive(Clone, Debug, Serialize)]
pub struct RouteChange {
    /// `Kind namespace/name`.
    pub object: String,
    pub summary: String,
    /// A unified diff of the object's YAML. A plugin need not give one.
    pub diff: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Trouble {
    pub field: String,
    pub message: String,
    /// `Kind namespace/name`; empty if it is about the run as a whole.
    pub object: String,
}

impl Finding {
    pub fn trouble(cause: &'static Cause, object: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Trouble(cause, Trouble { object: object.into(), field: String::new(), message: message.into() })
    }

    pub fn concerns(kind: &str, metadata: &ObjectMeta, concerns: Vec<Concern>) -> impl Iterator<Item = Self> + use<> {
        let object = address(kind, &Key::of(metadata));
        concerns.into_iter().map(move |Concern { cause, field, detail }| {
            Self::Trouble(cause, Trouble { object: object.clone(), field, message: detail })
        })
    }

    pub fn has_cause(&self, wanted: &Cause) -> bool {
        matches!(self, Self::Trouble(cause, _) if *cause == wanted)
    }

    pub fn with_cause(self, cause: &'static Cause) -> Self {
        match self {
            Self::Trouble(_, trouble) => Self::Trouble(cause, trouble),
            other => other,
        }
    }
}

pub fn address(kind: &str, key: &Key) -> String {
    format!("{kind} {}", key.to_string().trim_start_matches('/'))
}

impl RouteChange {
    pub fn all_in(response: &v1::ApplyResponse) -> impl Iterator<Item = Self> {
        response.changes.iter().map(|change| {
            let v1::ObjectRef { kind, namespace, name } = change.object.clone().unwrap_or_default();
            let diff = response.previews.iter().find(|preview| preview.object == change.object).and_then(diff);
            Self { object: address(&kind, &Key::new(&namespace, &name)), summary: change.summary.clone(), diff }
        })
    }
}

fn diff(preview: &v1::Preview) -> Option<String> {
    let yaml = |json: &str| serde_saphyr::to_string(&serde_json::from_str::<Value>(json).ok()?).ok();
    let (before, after) = (yaml(&preview.before_json)?, yaml(&preview.after_json)?);
    Some(TextDiff::from_lines(&before, &after).unified_diff().context_radius(DIFF_CONTEXT_LINES).to_string())
}
