//! How a pod behaves, as its image, command and annotations say.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::items;

/// On a pod: the seconds it takes to turn ready.
pub const START_DELAY_ANNOTATION: &str = "sandbox.rollweir.io/start-delay";
/// On a pod: the seconds it goes on answering after it is told to end.
pub const STOP_DELAY_ANNOTATION: &str = "sandbox.rollweir.io/stop-delay";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Ready,
    NeverReady,
    ImageMissing,
    Crashes,
    Unschedulable,
    Exits { code: u8 },
}

pub fn fate(pod: &Value) -> Fate {
    let containers = items(&pod["spec"]["containers"]);
    let any_image_ends_in = |suffix| containers.iter().any(|container| image(container).ends_with(suffix));
    let endings = [
        ("-missing", Fate::ImageMissing),
        ("-unready", Fate::NeverReady),
        ("-crashing", Fate::Crashes),
        ("-unschedulable", Fate::Unschedulable),
    ];
    if let Some((_, fate)) = endings.into_iter().find(|(suffix, _)| any_image_ends_in(*suffix)) {
        return fate;
    }
    let runs_once = matches!(pod["spec"]["restartPolicy"].as_str(), Some("Never" | "OnFailure"));
    match pod["spec"]["containers"][0]["command"][0].as_str() {
        _ if !runs_once => Fate::Ready,
        Some("sleep") => Fate::Ready,
        Some("false") => Fate::Exits { code: 1 },
        _ => Fate::Exits { code: 0 },
    }
}

/// The tag of the first container's image.
pub fn version(pod: &Value) -> &str {
    image(&pod["spec"]["containers"][0]).rsplit(':').next().unwrap_or_default()
}

pub fn delay(pod: &Value, annotation: &str) -> Option<Duration> {
    let text = pod["metadata"]["annotations"][annotation].as_str()?;
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    let (least, most): (f64, f64) = (least.parse().ok()?, most.parse().ok()?);
    Duration::try_from_secs_f64(least + (most - least) * fastrand::f64()).ok()
}

pub fn is_ending(pod: &Value) -> bool {
    !pod["metadata"]["deletionTimestamp"].is_null()
}

pub fn is_ready(pod: &Value) -> bool {
    let mut conditions = items(&pod["status"]["conditions"]).iter();
    conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

/// The status that a kubelet would report once the pod has met its fate.
pub fn status(pod: &Value, ip: &str, now: Timestamp) -> Value {
    let now = format!("{now:.0}");
    let fate = fate(pod);
    let (phase, state) = match fate {
        Fate::Ready | Fate::NeverReady => ("Running", json!({"running": {"startedAt": now}})),
        Fate::ImageMissing => {
            ("Pending", json!({"waiting": {"reason": "ErrImagePull", "message": "the image does not exist"}}))
        }
        Fate::Crashes => (
            "Running",
            json!({"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 10s restarting failed container"}}),
        ),
        Fate::Unschedulable => {
            let (reason, message) = ("Unschedulable", "0/1 nodes are available: 1 Insufficient cpu.");
            let unplaced = json!({"type": "PodScheduled", "status": "False", "reason": reason, "message": message});
            return json!({"phase": "Pending", "conditions": [unplaced]});
        }
        Fate::Exits { code } => (
            if code == 0 { "Succeeded" } else { "Failed" },
            json!({"terminated": {"exitCode": code, "startedAt": now, "finishedAt": now}}),
        ),
    };
    let ready = fate == Fate::Ready;
    let condition =
        |kind| json!({"type": kind, "status": if ready { "True" } else { "False" }, "lastTransitionTime": now});
    let (restarts, last_state) = match fate {
        Fate::Crashes => (1, json!({"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": now}})),
        _ => (0, json!({})),
    };
    let container = |spec: &Value| json!({"name": spec["name"], "image": spec["image"], "imageID": "", "restartCount": restarts, "ready": ready, "state": state, "lastState": last_state});
    json!({
        "phase": phase,
        "startTime": now,
        "podIP": ip,
        "podIPs": [{"ip": ip}],
        "conditions": [condition("ContainersReady"), condition("Ready")],
        "containerStatuses": items(&pod["spec"]["containers"]).iter().map(container).collect::<Vec<_>>(),
    })
}

fn image(container: &Value) -> &str {
    container["image"].as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn image_and_command_decide_a_pods_fate() {
        let of = |restart: &str, image: &str, command: &str| {
            fate(&json!({"spec": {"restartPolicy": restart, "containers": [{"image": image, "command": [command]}]}}))
        };
        assert_eq!(of("Always", "app:v1", "false"), Fate::Ready);
        assert_eq!(of("Always", "app:v2-unready", "serve"), Fate::NeverReady);
        assert_eq!(of("Never", "job:v1-missing", "true"), Fate::ImageMissing);
        assert_eq!(of("Never", "job:v1", "false"), Fate::Exits { code: 1 });
        assert_eq!(of("OnFailure", "job:v1", "curl"), Fate::Exits { code: 0 });
        assert_eq!(of("Never", "job:v1", "sleep"), Fate::Ready);
    }
}
