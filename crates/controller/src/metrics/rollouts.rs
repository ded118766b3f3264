//! The series of each Rollout, computed from the cache at each scrape.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use rollweir_api::{ConditionType, Rollout};

use super::exposition::Rows;
use crate::key::Key;

/// Each reason of the Progressing condition that has a `phase` label of its own.
const PHASES: [(&str, &str); 5] = [
    ("NewReplicaSetAvailable", "Completed"),
    ("RolloutPaused", "Paused"),
    ("ProgressDeadlineExceeded", "Timeout"),
    ("RolloutAborted", "Abort"),
    ("ReplicaSetCreateError", "Error"),
];
const PROGRESSING: &str = "Progressing";

/// The `traffic_router` label of each router that Argo has built in. A plugin's is empty.
const ROUTERS: [(&str, &str); 6] = [
    ("alb", "ALB"),
    ("ambassador", "Ambassador"),
    ("appMesh", "AppMesh"),
    ("istio", "Istio"),
    ("nginx", "Nginx"),
    ("smi", "SMI"),
];

type Count = fn(&Rollout) -> i32;

const REPLICA_COUNTS: [(&str, &str, Count); 4] = [
    ("rollout_info_replicas_desired", "Pods wanted.", |rollout| rollout.spec.replicas()),
    ("rollout_info_replicas_updated", "Pods of the newest revision.", |rollout| rollout.status.updated_replicas),
    ("rollout_info_replicas_available", "Pods available.", |rollout| rollout.status.available_replicas),
    ("rollout_info_replicas_unavailable", "Pods not available.", |rollout| {
        rollout.status.replicas.saturating_sub(rollout.status.available_replicas)
    }),
];

pub struct Series(pub Box<dyn Fn() -> Vec<Arc<Rollout>> + Send + Sync>);

impl fmt::Debug for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rollouts")
    }
}

impl Collector for Series {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        let keyed = |rollout: Arc<Rollout>| (Key::new(&rollout.metadata.namespace, &rollout.metadata.name), rollout);
        let rollouts: Vec<_> = self.0().into_iter().map(keyed).collect();

        let mut rows = Rows::gauge(&mut to, "rollout_info", "A Rollout's strategy, router and phase.")?;
        for (key, rollout) in &rollouts {
            let labels =
                [("phase", phase(rollout)), ("strategy", strategy(rollout)), ("traffic_router", router(rollout))];
            rows.add_for(key, &labels, 1)?;
        }
        for (name, help, count) in REPLICA_COUNTS {
            let mut rows = Rows::gauge(&mut to, name, help)?;
            rollouts.iter().try_for_each(|(key, rollout)| rows.add_for(key, &[], count(rollout)))?;
        }
        let mut rows = Rows::gauge(&mut to, "rollout_phase", "1 for the Rollout's phase. Prefer rollout_info.")?;
        for (key, rollout) in &rollouts {
            let current = phase(rollout);
            for phase in PHASES.map(|(_, phase)| phase).into_iter().chain([PROGRESSING]) {
                rows.add_for(key, &[("phase", phase), ("strategy", strategy(rollout))], phase == current)?;
            }
        }
        let mut rows = Rows::gauge(&mut to, "rollweir_rollout_waiting", "1 while the Rollout waits, by reason.")?;
        for (key, rollout) in &rollouts {
            if let Some(waiting) = rollout.status.condition(&ConditionType::Waiting) {
                rows.add_for(key, &[("reason", &waiting.reason)], 1)?;
            }
        }
        Ok(())
    }
}

/// This is not `status.phase`.
fn phase(rollout: &Rollout) -> &'static str {
    if rollout.status.condition(&ConditionType::InvalidSpec).is_some() {
        return "InvalidSpec";
    }
    let progressing = rollout.status.condition(&ConditionType::Progressing);
    progressing.and_then(|condition| look_up(&PHASES, &condition.reason)).unwrap_or(PROGRESSING)
}

fn strategy(rollout: &Rollout) -> &'static str {
    match (rollout.spec.blue_green(), rollout.spec.canary()) {
        (Some(_), _) => "blueGreen",
        (None, Some(_)) => "canary",
        (None, None) => "none",
    }
}

fn router(rollout: &Rollout) -> &'static str {
    let routers = rollout.spec.traffic_routing().into_iter().flat_map(|routing| routing.routers());
    routers.filter(|router| !router.is_plugin).find_map(|router| look_up(&ROUTERS, router.name)).unwrap_or_default()
}

fn look_up(table: &[(&str, &'static str)], wanted: &str) -> Option<&'static str> {
    table.iter().find(|(key, _)| *key == wanted).map(|(_, value)| *value)
}
