//! All that the reconciler needs of the world: the API server and the controller.

use std::time::Duration;

use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::{DynamicObject, Request, Resource, Status};
use rollweir_budget::Gate;

use super::kind::Key;
use super::object::{Object, Received};
use super::state::Message;
use crate::serve::LiveCall;
use crate::{Permit, Session};

/// A request is given up this long before its call ends, so that the call can still answer with the cause.
const TIME_TO_ANSWER: Duration = Duration::from_millis(500);
/// With less of the call left, it is not the server that took the time.
const FAIR_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    NotFound(String),
    /// The object has changed since we read it, or so it seems.
    #[error("{0}")]
    Conflict(String),
    /// Certainly not written.
    #[error("{0}")]
    Refused(String),
    /// Perhaps written.
    #[error("{0}")]
    Unanswered(String),
}

#[derive(Clone, Copy)]
pub(super) enum Verb<'a> {
    Get,
    Patch(&'a json_patch::Patch),
    /// A patch as the server's dry run: it answers with what it would have stored.
    Try(&'a json_patch::Patch),
    Create(&'a serde_json::Value),
    /// Of the object with this UID. The reply is blank unless a finalizer keeps the object.
    Delete(&'a str),
}

pub(super) trait ApiAccess: Send + Sync {
    type Permit: Send;

    /// Waits for the budget of one request.
    fn reserve(&self) -> impl Future<Output = Self::Permit> + Send;

    fn request(
        &self,
        permit: Self::Permit,
        key: &Key,
        api_version: &str,
        verb: Verb<'_>,
    ) -> impl Future<Output = Result<Object, Failure>> + Send;

    fn tell(&self, message: Message);
}

pub(super) struct SessionAccess {
    pub session: Session,
    pub field_manager: &'static str,
}

impl ApiAccess for SessionAccess {
    type Permit = Permit;

    async fn reserve(&self) -> Permit {
        self.session.reserve().await
    }

    async fn request(&self, permit: Permit, key: &Key, version: &str, verb: Verb<'_>) -> Result<Object, Failure> {
        let requests = Request::new(DynamicObject::url_path(&key.kind.resource(version), Some(&key.namespace)));
        let params = PatchParams {
            field_manager: Some(self.field_manager.into()),
            dry_run: matches!(verb, Verb::Try(_)),
            ..PatchParams::default()
        };
        let request = match verb {
            Verb::Patch(patch) | Verb::Try(patch) => {
                requests.patch(&key.name, &params, &Patch::<()>::Json(patch.clone()))
            }
            Verb::Create(manifest) => {
                let params = PostParams { field_manager: params.field_manager, dry_run: false };
                requests.create(&params, manifest.to_string().into_bytes())
            }
            Verb::Delete(uid) => {
                let preconditions = Preconditions { uid: Some(uid.into()), resource_version: None };
                requests.delete(&key.name, &DeleteParams::default().preconditions(preconditions))
            }
            Verb::Get => requests.get(&key.name, &GetParams::default()),
        };
        let request = request.map_err(|error| Failure::Refused(error.to_string()))?;
        let time_left = LiveCall.time_left();
        let patience = if time_left > FAIR_TIME { time_left - TIME_TO_ANSWER } else { Duration::MAX };
        let response = tokio::time::timeout(patience, self.session.send(permit, request)).await.map_err(|_| {
            Failure::Unanswered("the API server did not answer in time; an admission webhook may be slow".into())
        })?;
        let response = response.map_err(|error| Failure::Unanswered(error.to_string()))?;
        if !response.status().is_success() {
            return Err(failure(response.status().as_u16(), response.body()));
        }
        let received = serde_json::from_slice::<Received>(response.body());
        received.map(Object::from).map_err(|error| Failure::Unanswered(error.to_string()))
    }

    fn tell(&self, message: Message) {
        match message {
            Message::Notice(rollout) => self.session.notify(rollout),
            Message::Unclaimed(rollout, objects) => self.session.report_unclaimed(rollout, objects),
        }
    }
}

fn failure(code: u16, body: &[u8]) -> Failure {
    let status: Option<Status> = serde_json::from_slice(body).ok();
    // A failed `test` of a JSON Patch is a 422 that, unlike a failed validation, lists no causes.
    let has_causes = status.iter().flat_map(|status| &status.details).any(|details| !details.causes.is_empty());
    let message = status.map_or_else(|| format!("the API server answered {code}"), |status| status.message);
    match code {
        404 => Failure::NotFound(message),
        409 => Failure::Conflict(message),
        422 if !has_causes => Failure::Conflict(message),
        400..500 => Failure::Refused(message),
        _ => Failure::Unanswered(message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_guard_is_a_conflict_and_a_failed_validation_is_not() {
        let guard =
            br#"{"kind":"Status","metadata":{},"status":"Failure","message":"rejected","details":{},"code":422}"#;
        let validation =
            br#"{"status":"Failure","message":"is invalid","details":{"causes":[{"field":"spec"}]},"code":422}"#;
        assert!(matches!(failure(422, guard), Failure::Conflict(_)));
        assert!(matches!(failure(422, validation), Failure::Refused(message) if message == "is invalid"));
        assert!(matches!(failure(429, b"Too many requests"), Failure::Refused(message) if message.contains("429")));
        assert!(matches!(failure(504, b""), Failure::Unanswered(_)));
    }
}
