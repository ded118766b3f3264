//! All that a pass reads. Nothing here changes while it runs.

use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{LabelSelector, ObjectMeta, PodTemplate, RolloutSpec, RolloutStatus, Service};

use super::revisions::{Revision, Revisions};
use super::{Settings, Snapshot};
use crate::analysis::writes::whole_seconds;
use crate::plan::{Kind, Verb, Write};

pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    pub metadata: &'a ObjectMeta,
    pub spec: &'a RolloutSpec,
    /// The status as the API server has it.
    pub stored: &'a RolloutStatus,
    pub revisions: Revisions<'a>,
    pub settings: Settings,
    pub now: Timestamp,
}

impl<'a> View<'a> {
    pub fn new(snapshot: &'a Snapshot, revisions: Revisions<'a>, now: Timestamp) -> Self {
        let rollout = &*snapshot.rollout;
        let settings = snapshot.settings.for_rollout(rollout).unwrap_or(snapshot.settings);
        Self {
            snapshot,
            metadata: &rollout.metadata,
            spec: &rollout.spec,
            stored: &rollout.status,
            revisions,
            settings,
            now,
        }
    }

    pub fn replicas(&self) -> i32 {
        self.spec.replicas()
    }

    pub fn template(&self) -> &'a PodTemplate {
        template_of(self.snapshot)
    }

    pub fn selector(&self) -> Option<&'a LabelSelector> {
        selector_of(self.snapshot)
    }

    /// Now, in the whole seconds that a status stores.
    pub fn stamp(&self) -> Timestamp {
        whole_seconds(self.now)
    }

    /// A Service that no other Rollout manages.
    pub fn service(&self, name: &str) -> Option<&'a Service> {
        let service = self.snapshot.services.iter().find(|service| service.metadata.name == name)?;
        service.managed_by().is_none_or(|manager| manager == self.metadata.name).then_some(service)
    }

    pub fn new_available(&self) -> i32 {
        self.revisions.new.map_or(0, |new| new.available)
    }

    pub fn new_size(&self) -> i32 {
        self.revisions.new.map_or(0, Revision::size)
    }

    /// Whether the new revision is an earlier one within `rollbackWindow`.
    pub fn is_within_rollback_window(&self) -> bool {
        let window = self.spec.rollback_window.as_ref().and_then(|window| usize::try_from(window.revisions).ok());
        window.is_some_and(|window| self.revisions.distance_back().is_some_and(|distance| distance < window))
    }

    pub fn write(&self, kind: Kind, name: &str, verb: Verb) -> Write {
        Write { kind, namespace: self.metadata.namespace.clone(), name: name.to_owned(), verb }
    }
}

pub fn template_of(snapshot: &Snapshot) -> &PodTemplate {
    snapshot.stored_template.as_ref().map_or(snapshot.written_template(), |stored| &stored.template)
}

pub fn selector_of(snapshot: &Snapshot) -> Option<&LabelSelector> {
    snapshot.rollout.spec.selector.as_ref().or_else(|| snapshot.workload.as_ref()?.spec.selector.as_ref())
}

/// A spec's number of seconds, of which a negative one means none.
pub fn seconds(count: i32) -> Duration {
    Duration::from_secs(count.try_into().unwrap_or(0))
}
