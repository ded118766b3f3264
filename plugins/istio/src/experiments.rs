//! Which destinations and subsets an experiment left behind.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::Wanted;

/// The characters of a pod template hash.
const HASH_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";

/// Whether the Service of this name was an additional destination and is no longer wanted.
pub fn is_retired(service: &str, recorded: &BTreeSet<String>, wanted: &Wanted) -> bool {
    let was_added = recorded.contains(service)
        || wanted.retired_services.iter().any(|retired| retired == service)
        || is_step_service(service, &wanted.rollout.name);
    was_added
        && wanted.additional_backend(service).is_none()
        && service != wanted.stable.service
        && service != wanted.canary.service
}

/// `<rollout>-<hash>-<revision>-<step>-<template>`. Argo can leave such a destination with no other record of it.
fn is_step_service(service: &str, rollout: &str) -> bool {
    let Some(rest) = service.strip_prefix(rollout).and_then(|rest| rest.strip_prefix('-')) else { return false };
    let is_hash = |text: &str| (6..=10).contains(&text.len()) && text.chars().all(|c| HASH_ALPHABET.contains(c));
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let parts = Vec::from_iter(rest.splitn(4, '-'));
    matches!(parts[..], [hash, revision, step, _] if is_hash(hash) && is_number(revision) && is_number(step))
}
