//! Turns a plan's write into an HTTP request, and the server's refusal into what the engine understands.

use http::{Request, StatusCode};
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::Status;
use rollweir_engine::plan::{Verb, Write, WriteError};
use serde_json::{Value, json};

use crate::cache::Resource;

/// The name that Argo's controller writes under, which Argo CD's `managedFieldsManagers` rules list.
const FIELD_MANAGER: &str = "rollouts-controller";

pub fn encode(write: &Write) -> Result<Request<Vec<u8>>, WriteError> {
    let requests = Resource::from(write.kind).requests(&write.namespace);
    let name = &write.name;
    let post = PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() };
    let patch = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
    let request = match &write.verb {
        Verb::Create(object) => requests.create(&post, object.to_string().into_bytes()),
        Verb::Patch(change) => requests.patch(name, &patch, &Patch::Merge(change)),
        Verb::PatchStatus(change) => requests.patch_subresource("status", name, &patch, &Patch::Merge(change)),
        Verb::Delete { uid } => {
            let only_this = Preconditions { uid: Some(uid.clone()), resource_version: None };
            // A Job's pods are orphaned unless the policy is given.
            requests.delete(name, &DeleteParams::background().preconditions(only_this))
        }
        Verb::Evict { uid } => {
            requests.create_subresource("eviction", name, &post, eviction(name, uid).to_string().into_bytes())
        }
    };
    request.map_err(|error| WriteError::Invalid(error.to_string()))
}

fn eviction(pod: &str, uid: &str) -> Value {
    json!({
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod},
        "deleteOptions": {"preconditions": {"uid": uid}},
    })
}

pub fn refusal(code: StatusCode, body: &[u8]) -> WriteError {
    // Priority and fairness, and proxies, answer in plain text.
    let status: Status = serde_json::from_slice(body).unwrap_or_default();
    let mut causes = status.details.iter().flat_map(|details| &details.causes);
    let disruption_budget = causes.any(|cause| cause.reason == "DisruptionBudget");
    let exists = status.is_already_exists();
    let message = if status.message.is_empty() { format!("the API server answered {code}") } else { status.message };
    match code.as_u16() {
        409 if exists => WriteError::AlreadyExists,
        409 => WriteError::Conflict,
        404 => WriteError::NotFound,
        422 => WriteError::Invalid(message),
        429 if disruption_budget => WriteError::Refused(message),
        401 | 408 | 429 | 500.. => WriteError::Unavailable(message),
        _ => WriteError::Refused(message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused(code: u16, body: &str) -> WriteError {
        refusal(StatusCode::from_u16(code).unwrap(), body.as_bytes())
    }

    #[test]
    fn a_name_clash_is_not_a_conflict() {
        assert_eq!(refused(409, r#"{"reason":"AlreadyExists"}"#), WriteError::AlreadyExists);
        assert_eq!(refused(409, r#"{"reason":"Conflict"}"#), WriteError::Conflict);
    }

    #[test]
    fn a_disruption_budget_is_told_from_an_overloaded_server() {
        let budget = r#"{"message":"not now","details":{"causes":[{"reason":"DisruptionBudget"}]}}"#;
        assert_eq!(refused(429, budget), WriteError::Refused("not now".to_owned()));
        assert_eq!(
            refused(429, "Too many requests, please try again later."),
            WriteError::Unavailable("the API server answered 429 Too Many Requests".to_owned())
        );
    }
}
