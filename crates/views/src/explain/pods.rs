//! Why a ReplicaSet lacks pods: it may not create them, they find no node, or their containers do not come up.

use jiff::Timestamp;
use rollweir_api::ReplicaSet;
use serde::Serialize;
use serde_json::Value;

use crate::Family;
use crate::decode;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodTrouble {
    pub replica_set: String,
    /// One of the pods that have this trouble; null if none could be created.
    pub pod: Option<String>,
    /// How many have it.
    pub count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    pub reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    pub restarts: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_exit: Option<Exit>,
    /// The command that tells more.
    pub command: String,
}

#[derive(Debug, Serialize)]
pub struct Exit {
    pub code: i64,
    pub reason: String,
    pub at: Option<Timestamp>,
}

/// One entry for each ReplicaSet and reason, those of the newest revision first.
pub fn pod_troubles(replica_sets: &[ReplicaSet], family: &Family<'_>) -> Vec<PodTrouble> {
    let mut short = Vec::from_iter(replica_sets.iter().filter(|it| it.status.available_replicas < it.spec.replicas));
    short.sort_by_key(|it| std::cmp::Reverse(it.metadata.revision()));
    let mut all: Vec<PodTrouble> = Vec::new();
    for set in short {
        let pods: Vec<Value> = family.owned("Pod", &set.metadata);
        for trouble in refusal(set).into_iter().chain(pods.iter().filter_map(of_pod)) {
            match all.iter_mut().find(|it| it.replica_set == set.metadata.name && it.reason == trouble.reason) {
                Some(alike) => alike.count += 1,
                None => all.push(PodTrouble { replica_set: set.metadata.name.clone(), count: 1, ..trouble }),
            }
        }
    }
    all
}

/// Pod Security, a quota or a webhook has refused its pods.
fn refusal(set: &ReplicaSet) -> Option<PodTrouble> {
    let failure = set.replica_failure()?;
    let command = format!("kubectl describe replicaset {} -n {}", set.metadata.name, set.metadata.namespace);
    Some(PodTrouble {
        reason: failure.reason.clone(),
        message: failure.message.clone(),
        command,
        ..PodTrouble::default()
    })
}

fn of_pod(pod: &Value) -> Option<PodTrouble> {
    let (metadata, status) = (&pod["metadata"], &pod["status"]);
    let condition =
        |kind: &str| items(&status["conditions"]).iter().find(|it| it["type"] == kind).unwrap_or(&Value::Null);
    if condition("Ready")["status"] == "True" || !metadata["deletionTimestamp"].is_null() {
        return None;
    }
    let address = format!("{} -n {}", text(&metadata["name"]), text(&metadata["namespace"]));
    // A sidecar among the init containers is ready while it runs, and any other once it has succeeded.
    let mut containers = items(&status["initContainerStatuses"]).iter().chain(items(&status["containerStatuses"]));
    let trouble = match containers.find(|container| container["ready"] != true) {
        _ if condition("PodScheduled")["status"] == "False" => stated(condition("PodScheduled"), "Unschedulable"),
        _ if status["phase"] == "Failed" => stated(status, "Failed"),
        Some(container) => of_container(container, &address),
        None => stated(condition("Ready"), "Pending"),
    };
    let command = if trouble.command.is_empty() { format!("kubectl describe pod {address}") } else { trouble.command };
    Some(PodTrouble { pod: Some(text(&metadata["name"])), command, ..trouble })
}

fn of_container(container: &Value, address: &str) -> PodTrouble {
    let (state, name) = (&container["state"], text(&container["name"]));
    let (has_ended, is_waiting) = (state["terminated"].is_object(), state["waiting"].is_object());
    let ending = if has_ended { &state["terminated"] } else { &container["lastState"]["terminated"] };
    let exit = |code| Exit { code, reason: text(&ending["reason"]), at: decode(&ending["finishedAt"]).ok() };
    let last_exit = ending["exitCode"].as_i64().map(exit);
    let trouble = if is_waiting {
        stated(&state["waiting"], "Waiting")
    } else if has_ended {
        stated(ending, "Terminated")
    } else {
        let message = "it runs, and is not ready: its start or its probe has yet to succeed".to_owned();
        PodTrouble { reason: "NotReady".to_owned(), message, ..PodTrouble::default() }
    };
    let logs = format!("kubectl logs {address} -c {name}");
    let command = match &last_exit {
        Some(_) if !has_ended => format!("{logs} --previous"),
        // It has never run, so it has no log.
        None if is_waiting => String::new(),
        _ => logs,
    };
    let restarts = container["restartCount"].as_i64().unwrap_or(0);
    PodTrouble { container: Some(name), restarts, last_exit, command, ..trouble }
}

/// From anything that has a `reason` and a `message`.
fn stated(source: &Value, usual_reason: &str) -> PodTrouble {
    let reason = source["reason"].as_str().unwrap_or(usual_reason).to_owned();
    PodTrouble { reason, message: text(&source["message"]), ..PodTrouble::default() }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl PodTrouble {
    /// The reason, and who has it.
    pub fn headline(&self) -> String {
        let Some(pod) = &self.pod else { return format!("{}: ReplicaSet {}", self.reason, self.replica_set) };
        let container = self.container.as_ref().map(|name| format!(", container {name}")).unwrap_or_default();
        let others = if self.count > 1 { format!(" (and {} more)", self.count - 1) } else { String::new() };
        format!("{}: pod {pod}{container}{others}", self.reason)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn trouble(status: Value) -> Option<(String, String)> {
        let pod = json!({"metadata": {"name": "web-1", "namespace": "shop"}, "status": status});
        of_pod(&pod).map(|it| (it.reason, it.command.replace("kubectl ", "").replace(" web-1 -n shop", "")))
    }

    #[test]
    fn each_state_of_a_pod_has_its_reason_and_the_command_that_tells_more() {
        let container = |name, state, last| json!([{"name": name, "state": state, "lastState": last}]);
        let app = |state, last| json!({"containerStatuses": container("app", state, last)});
        let (waiting, none) = (|reason| json!({"waiting": {"reason": reason}}), || Value::Null);
        let killed = || json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
        let mut in_init = app(waiting("PodInitializing"), none());
        in_init["initContainerStatuses"] = container("setup", waiting("CrashLoopBackOff"), killed());
        let gated = json!({"conditions": [{"type": "Ready", "status": "False", "reason": "ReadinessGatesNotReady"}]});
        for (status, reason, command) in [
            (app(waiting("CrashLoopBackOff"), killed()), "CrashLoopBackOff", "logs -c app --previous"),
            (app(killed(), killed()), "OOMKilled", "logs -c app"),
            (app(waiting("ImagePullBackOff"), none()), "ImagePullBackOff", "describe pod"),
            (app(json!({"running": {}}), none()), "NotReady", "logs -c app"),
            (in_init, "CrashLoopBackOff", "logs -c setup --previous"),
            (json!({"conditions": [{"type": "PodScheduled", "status": "False"}]}), "Unschedulable", "describe pod"),
            (json!({"phase": "Failed", "reason": "Evicted"}), "Evicted", "describe pod"),
            (gated, "ReadinessGatesNotReady", "describe pod"),
            (json!({}), "Pending", "describe pod"),
        ] {
            assert_eq!(trouble(status), Some((reason.to_owned(), command.to_owned())));
        }
        assert_eq!(trouble(json!({"conditions": [{"type": "Ready", "status": "True"}]})), None);
    }
}
