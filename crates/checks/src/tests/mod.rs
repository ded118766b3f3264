//! Each cause, beside the nearest thing that must not raise it.

mod analysis;
mod routing;

use rollweir_api::Rollout;
use serde_json::{Value, json};

use crate::{Cause, Concern};

fn rollout(canary: Value) -> Rollout {
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web"}]}});
    let spec =
        json!({"selector": {"matchLabels": {"app": "web"}}, "template": template, "strategy": {"canary": canary}});
    serde_json::from_value(json!({"metadata": {"name": "web", "namespace": "shop"}, "spec": spec})).unwrap()
}

fn ids(concerns: &[Concern]) -> String {
    Vec::from_iter(concerns.iter().map(|concern| concern.cause.id)).join(" ")
}

#[test]
fn the_manual_lists_every_cause() {
    let manual = include_str!("../../../../docs/migrating.md");
    for cause in Cause::ALL {
        assert!(manual.contains(&format!("`{}`", cause.id)), "{}", cause.id);
    }
}
