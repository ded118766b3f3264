//! The engine's step calls in the plugin contract's terms, and the answers back.

use std::time::Duration;

use rollweir_api::{RawJson, StepOperation, StepPhase};
use rollweir_engine::plugins::{StepAnswer, StepCall};
use rollweir_plugin_host::CallError;
use rollweir_protocol::v1::{ExecuteRequest, ExecuteResponse, Operation, Phase, RolloutRef};
use serde_json::Value;

use super::wire::shortened;

const MAX_STATUS_BYTES: usize = 32 << 10;
/// With the levels above it, a deeper one could make the Rollout unreadable.
const MAX_STATUS_DEPTH: usize = 64;

pub fn request(rollout: RolloutRef, call: &StepCall, rollout_json: String) -> ExecuteRequest {
    let operation = match call.operation {
        StepOperation::Abort => Operation::Abort,
        StepOperation::Terminate => Operation::Terminate,
        _ => Operation::Run,
    };
    let text = |json: &Option<RawJson>| json.as_ref().map(|it| it.as_str().to_owned()).unwrap_or_default();
    ExecuteRequest {
        call: None,
        rollout: Some(rollout),
        operation: operation.into(),
        index: call.index.unsigned_abs(),
        config_json: text(&call.config),
        status_json: text(&call.status),
        rollout_json,
    }
}

pub fn answer(outcome: Result<Option<ExecuteResponse>, CallError>) -> StepAnswer {
    match outcome {
        Ok(Some(response)) => given(response).unwrap_or_else(|fault| StepAnswer::error(fault.to_owned())),
        Ok(None) => StepAnswer::Disabled,
        Err(error @ (CallError::TimedOut { .. } | CallError::Failed { .. })) => {
            StepAnswer::error(shortened(error.to_string()))
        }
        Err(error) => StepAnswer::Unavailable(shortened(error.to_string())),
    }
}

fn given(response: ExecuteResponse) -> Result<StepAnswer, &'static str> {
    let phase = match Phase::try_from(response.phase) {
        Ok(Phase::Unspecified) => None,
        Ok(Phase::Running) => Some(StepPhase::Running),
        Ok(Phase::Successful) => Some(StepPhase::Successful),
        Ok(Phase::Failed) => Some(StepPhase::Failed),
        Ok(Phase::Error) => Some(StepPhase::Error),
        Ok(Phase::Inconclusive) | Err(_) => return Err("the plugin answered with a phase that no step has"),
    };
    // A failure aborts, whatever is wrong with the rest.
    let status = status(&response.status_json)
        .or_else(|fault| (phase == Some(StepPhase::Failed)).then_some(None).ok_or(fault))?;
    let requeue_after = Duration::from_secs(response.requeue_after_seconds.into());
    Ok(StepAnswer::Given { phase, message: shortened(response.message), status, requeue_after })
}

/// Argo's CRD takes only an object.
fn status(json: &str) -> Result<Option<RawJson>, &'static str> {
    if json.len() > MAX_STATUS_BYTES {
        return Err("the plugin's status is larger than 32 KiB");
    }
    match if json.is_empty() { Ok(Value::Null) } else { serde_json::from_str(json) } {
        Ok(Value::Null) => Ok(None),
        Ok(object @ Value::Object(_)) if depth(&object) <= MAX_STATUS_DEPTH => Ok(Some((&object).into())),
        _ => Err("the plugin's status is not a JSON object of up to 64 levels"),
    }
}

fn depth(value: &Value) -> usize {
    let parts = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
    parts.map(|part| depth(part) + 1).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_status_that_can_be_stored_is_kept() {
        let (mut random, mut kept) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let phase = random.i32(-1..7);
            let words =
                (0..random.usize(..6)).filter_map(|_| random.choice(["{", "}", "\"a\":", "1", "[", "]", "null"]));
            let response = ExecuteResponse { phase, status_json: words.collect(), ..Default::default() };
            let has_failed = response.phase() == Phase::Failed;
            let StepAnswer::Given { phase, status, .. } = answer(Ok(Some(response))) else { panic!() };
            assert_eq!(has_failed, phase == Some(StepPhase::Failed));
            kept += status.inspect(|status| assert!(status.to_value().is_object())).iter().count();
        }
        assert!(kept > 0);
        assert!(status(&format!("{}1{}", r#"{"a":"#.repeat(65), "}".repeat(65))).is_err());
    }
}
