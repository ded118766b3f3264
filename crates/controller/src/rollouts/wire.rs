//! The engine's traffic types in the plugin contract's terms, and back.

use std::time::Duration;

use rollweir_api::RouterStatus;
use rollweir_engine::traffic::{Answer, Backend, HeaderMatch, Observed, RouteCall, StringMatch, Traffic, Verdict};
use rollweir_plugin_host::CallError;
use rollweir_protocol::v1;

use crate::key::Key;

pub fn rollout_ref(key: &Key, uid: &str) -> v1::RolloutRef {
    v1::RolloutRef { namespace: key.namespace().to_owned(), name: key.name().to_owned(), uid: uid.to_owned() }
}

/// The host fills in the rest of the call.
pub fn call(dry_run: bool) -> Option<v1::Call> {
    Some(v1::Call { dry_run, ..v1::Call::default() })
}

pub fn apply_request(rollout: v1::RolloutRef, route: &RouteCall) -> v1::ApplyRequest {
    v1::ApplyRequest {
        call: call(route.dry_run),
        rollout: Some(rollout),
        config_json: route.config.clone(),
        traffic: Some(traffic(&route.traffic)),
        rollout_json: String::new(),
    }
}

fn traffic(wanted: &Traffic) -> v1::Traffic {
    let header_rules = wanted
        .header_rules
        .iter()
        .map(|rule| v1::HeaderRule { name: rule.name.clone(), matches: headers(&rule.matches) });
    let mirror_rules = wanted.mirror_rules.iter().map(|rule| {
        let matches = rule.matches.iter().map(|request| v1::RequestMatch {
            method: request.method.as_ref().map(string_match),
            path: request.path.as_ref().map(string_match),
            headers: headers(&request.headers),
        });
        v1::MirrorRule { name: rule.name.clone(), matches: matches.collect(), percentage: rule.percentage }
    });
    v1::Traffic {
        stable: Some(backend(&wanted.stable)),
        canary: Some(backend(&wanted.canary)),
        additional: wanted.additional.iter().map(backend).collect(),
        total_weight: wanted.total_weight,
        managed_routes: wanted.managed_routes.clone(),
        header_rules: header_rules.collect(),
        mirror_rules: mirror_rules.collect(),
        retired_services: wanted.retired_services.clone(),
    }
}

fn backend(backend: &Backend) -> v1::Backend {
    let Backend { service, pod_template_hash, weight, port } = backend.clone();
    v1::Backend { service, pod_template_hash, weight, port }
}

fn headers(matches: &[HeaderMatch]) -> Vec<v1::HeaderMatch> {
    matches.iter().map(|it| v1::HeaderMatch { name: it.name.clone(), value: Some(string_match(&it.value)) }).collect()
}

fn string_match(wanted: &StringMatch) -> v1::StringMatch {
    use v1::string_match::Kind;
    let kind = match wanted.clone() {
        StringMatch::Exact(text) => Kind::Exact(text),
        StringMatch::Prefix(text) => Kind::Prefix(text),
        StringMatch::Regex(text) => Kind::Regex(text),
    };
    v1::StringMatch { kind: Some(kind) }
}

/// A plugin's words go into a Rollout's status, which has to stay small.
const MAX_REASON_BYTES: usize = 1024;
const MAX_STATUS_BYTES: usize = 64 << 10;

/// `took` is the length of the call.
pub fn answer(outcome: Result<v1::ApplyResponse, CallError>, took: Duration) -> Answer {
    match outcome {
        Ok(response) => answered(response),
        Err(CallError::NotConfigured { router }) if router == "appMesh" => {
            let reason = "AWS shut App Mesh down on 30 September 2026; move to another router".to_owned();
            Verdict::Invalid { field: String::new(), reason }.into()
        }
        Err(error @ CallError::NotConfigured { .. }) => {
            Verdict::Invalid { field: String::new(), reason: error.to_string() }.into()
        }
        Err(CallError::WaitingForBudget { .. }) => Answer { budget_wait: took, ..Verdict::TimedOut.into() },
        Err(CallError::TimedOut { .. } | CallError::Superseded) => Verdict::TimedOut.into(),
        Err(error) => Verdict::Unavailable(shortened(error.to_string())).into(),
    }
}

fn answered(response: v1::ApplyResponse) -> Answer {
    let kind = response.verdict();
    let reason = shortened(response.reason);
    let verdict = match kind {
        v1::Verdict::Applied => Verdict::Applied { verified: response.verified },
        v1::Verdict::Pending => Verdict::Pending(reason),
        v1::Verdict::Blocked => Verdict::Blocked(reason),
        v1::Verdict::Invalid => Verdict::Invalid { field: shortened(response.field), reason },
        v1::Verdict::Unspecified => Verdict::Blocked("the plugin answered without a verdict".to_owned()),
    };
    let (verdict, status) = match router_status(&response.status_json) {
        Ok(status) => (verdict, status),
        Err(why) => (Verdict::Blocked(shortened(format!("its status_json is refused: {why}"))), None),
    };
    let observed = response.observed.map(|it| Observed {
        stable_weight: it.stable_weight,
        canary_weight: it.canary_weight,
        stable_hash: it.stable_hash,
        canary_hash: it.canary_hash,
        managed_rules: it.managed_rules,
    });
    let budget_wait = Duration::from_micros(response.budget_wait_micros);
    Answer { verdict, budget_wait, changed: !response.changes.is_empty(), observed, status }
}

fn router_status(json: &str) -> Result<Option<Box<RouterStatus>>, String> {
    match json.len() {
        0 => Ok(None),
        1..=MAX_STATUS_BYTES => serde_json::from_str(json).map_err(|error| error.to_string()),
        _ => Err(format!("it is larger than {} KiB", MAX_STATUS_BYTES >> 10)),
    }
}

pub fn shortened(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_REASON_BYTES));
    text
}

pub fn describe(change: &v1::Change) -> String {
    let v1::ObjectRef { kind, namespace, name } = change.object.clone().unwrap_or_default();
    shortened(format!("{kind} {namespace}/{name}: {}", change.summary))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_field_that_no_router_may_set_holds_the_rollout_and_is_named() {
        let with = |status_json: &str| {
            answered(v1::ApplyResponse {
                verdict: v1::Verdict::Applied.into(),
                status_json: status_json.into(),
                ..Default::default()
            })
        };
        assert_eq!(with("").status, None);
        assert_eq!(with(r#"{"alb": {"ingress": "web"}}"#).status.unwrap().alb.unwrap().ingress, "web");
        for (json, cause) in [(r#"{"abort": true}"#, "`abort`"), (&" ".repeat(MAX_STATUS_BYTES + 1), "64 KiB")] {
            assert!(matches!(with(json).verdict, Verdict::Blocked(reason) if reason.contains(cause)), "{cause}");
        }
    }
}
