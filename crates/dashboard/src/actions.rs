//! Carries out a viewer's action with the viewer's own rights, unless the Rollout has moved on since it was shown.

use anyhow::anyhow;
use axum::http::StatusCode;
use jiff::Timestamp;
use rollweir_access::{Cluster, Holder, Query};
use rollweir_api::{ReplicaSet, Rollout, names};
use rollweir_views::actions::{Action, offers, position};
use rollweir_views::history::choose_revision;
use rollweir_views::{decode, patches};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::Failure;

/// The controller's own writes can come between our read and our patch.
const ATTEMPTS: usize = 10;
const MOVED_ON: &str = "The Rollout has moved on since the page showed it, so nothing was changed.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    action: Action,
    /// As the Rollout's view gave it.
    position: String,
    container: Option<String>,
    image: Option<String>,
    revision: Option<u32>,
}

pub async fn carry_out(cluster: &Cluster, name: &str, order: &Order) -> Result<(), Failure> {
    for _ in 0..ATTEMPTS {
        let rollout: Rollout = cluster.get("Rollout", name).await?;
        Failure::unless(position(&rollout) == order.position, StatusCode::PRECONDITION_FAILED, MOVED_ON)?;
        let is_offered =
            order.action == Action::RollBack || offers(&rollout).iter().any(|it| it.action == order.action);
        Failure::unless(
            is_offered,
            StatusCode::BAD_REQUEST,
            "This action does not apply to the Rollout as it stands.",
        )?;
        match attempt(cluster, &rollout, order).await {
            Err(failure) if failure.code() == StatusCode::CONFLICT => {}
            outcome => return outcome,
        }
    }
    Err(Failure::new(StatusCode::CONFLICT, "The Rollout kept changing; try again."))
}

async fn attempt(cluster: &Cluster, rollout: &Rollout, order: &Order) -> Result<(), Failure> {
    let of_status = |status: Option<Value>| status.map(|status| json!({"status": status}));
    let first = match order.action {
        Action::Promote => of_status(patches::next_step(rollout).map_err(Failure::bad_request)?),
        Action::PromoteFull => of_status(patches::full_promotion(rollout)),
        Action::Abort | Action::Retry => Some(patches::abort(order.action == Action::Abort)),
        Action::Pause => Some(patches::pause(true)),
        Action::Restart => Some(patches::restart(Timestamp::now())),
        Action::SetImage | Action::RollBack => return change_template(cluster, rollout, order).await,
    };
    let resumes = rollout.spec.paused && matches!(order.action, Action::Promote | Action::PromoteFull);
    let (name, mut version) = (&rollout.metadata.name, Some(rollout.metadata.resource_version.as_str()));
    for mut patch in first.into_iter().chain(resumes.then(|| patches::pause(false))) {
        if let Some(status) = patch.get("status") {
            let patched = cluster.patch_status(name, status, version.take()).await?;
            Failure::unless(patched.is_some(), StatusCode::CONFLICT, MOVED_ON)?;
        } else {
            version.take().into_iter().for_each(|version| patch["metadata"] = json!({"resourceVersion": version}));
            cluster.patch("Rollout", name, &patch).await?;
        }
    }
    Ok(())
}

async fn change_template(cluster: &Cluster, rollout: &Rollout, order: &Order) -> Result<(), Failure> {
    let (again, holder) = Holder::find(cluster, &rollout.metadata.name).await?;
    Failure::unless(position(&again) == order.position, StatusCode::PRECONDITION_FAILED, MOVED_ON)?;
    let patch = match order {
        Order { action: Action::SetImage, container: Some(container), image: Some(image), .. } => {
            patches::image_patch(holder.template(), holder.pointer, &[format!("{container}={}", image.trim())])
        }
        Order { action: Action::RollBack, revision: Some(revision @ 1..), .. } => {
            let listed = cluster.list(&Query::labelled("ReplicaSet", names::HASH_LABEL)).await?;
            let sets = listed
                .iter()
                .filter_map(|it| decode::<ReplicaSet>(it).ok())
                .filter(|it| it.metadata.is_controlled_by(&rollout.metadata));
            choose_revision(sets.collect(), (*revision).into(), |_| false)
                .map(|chosen| patches::restore(holder.pointer, &chosen))
        }
        _ => Err(anyhow!("setImage needs a container and an image, and rollBack a revision")),
    };
    let mut patch = patch.map_err(Failure::bad_request)?;
    let guard = json!({"op": "replace", "path": "/metadata/resourceVersion", "value": holder.object["metadata"]["resourceVersion"]});
    patch.as_array_mut().into_iter().for_each(|operations| operations.push(guard.clone()));
    Ok(cluster.patch(holder.kind, &holder.name, &patch).await.map(drop)?)
}
