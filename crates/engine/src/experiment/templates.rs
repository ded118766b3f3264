//! Brings each template's pods and Service up, reports on them, and takes them down at the end.

use jiff::{SignedDuration, Timestamp};
use rollweir_api::experiment::{ExperimentTemplate, TemplateState, TemplateStatus};
use rollweir_api::{ReplicaSet, Service, names};
use serde_json::json;

use super::objects::{is_of_template, new_replica_set, new_service};
use super::pass::ExperimentPlanner;
use crate::plan::{Event, EventLevel, Kind, Write};
use crate::time::{later, whole_seconds};
use crate::write::{delete, event, patch};

/// One template and what exists of it.
#[derive(Clone, Copy)]
struct Parts<'a> {
    template: &'a ExperimentTemplate,
    pods: Option<&'a ReplicaSet>,
    service: Option<&'a Service>,
}

impl<'a> ExperimentPlanner<'a> {
    pub fn follow_templates(&mut self) {
        let (is_ending, time_is_up) = (self.is_ending(), self.time_is_up());
        let mut statuses = Vec::new();
        for template in self.templates() {
            let parts = self.parts(template);
            let mut status = self.observe(parts);
            if status.status.phase().is_final() || self.experiment.status.phase.is_final() {
                self.take_down(parts);
            }
            if !status.status.phase().is_final() {
                (status.status, status.message) = match is_ending {
                    true => (TemplateState::Successful, String::new()),
                    false => self.keep_up(parts, &status, time_is_up),
                };
            }
            statuses.push(status);
        }
        self.status.template_statuses = statuses;
        // A template that was taken out of the spec has nothing left to wait for.
        for pods in self.snapshot.replica_sets.iter().filter(|pods| pods.spec.replicas > 0) {
            let is_of = |template: &ExperimentTemplate| is_of_template(&pods.metadata, self.experiment, &template.name);
            if !self.templates().any(is_of) {
                self.scale_down(pods);
            }
        }
    }

    pub fn pods_of(&self, template: &ExperimentTemplate) -> Option<&'a ReplicaSet> {
        let mut owned = self.snapshot.replica_sets.iter().map(AsRef::as_ref);
        owned.find(|pods: &&ReplicaSet| is_of_template(&pods.metadata, self.experiment, &template.name))
    }

    fn parts(&self, template: &'a ExperimentTemplate) -> Parts<'a> {
        let mut services = self.snapshot.services.iter().map(AsRef::as_ref);
        let service = services.find(|it: &&Service| is_of_template(&it.metadata, self.experiment, &template.name));
        Parts { template, pods: self.pods_of(template), service }
    }

    fn observe(&self, Parts { template, pods, service }: Parts<'_>) -> TemplateStatus {
        let saved = self.experiment.status.template(&template.name).cloned().unwrap_or_default();
        let counts = pods.map(|pods| pods.status.clone()).unwrap_or_default();
        let progressed = (counts.replicas, counts.ready_replicas, counts.available_replicas)
            != (saved.replicas, saved.ready_replicas, saved.available_replicas);
        let last_change = saved.last_transition_time.filter(|_| !progressed);
        TemplateStatus {
            name: template.name.clone(),
            replicas: counts.replicas,
            updated_replicas: counts.replicas,
            ready_replicas: counts.ready_replicas,
            available_replicas: counts.available_replicas,
            last_transition_time: last_change.or(Some(whole_seconds(self.now))),
            service_name: service.map(|service| service.metadata.name.clone()).unwrap_or_default(),
            pod_template_hash: service.and(pods).map(|pods| pods.hash().to_owned()).unwrap_or_default(),
            ..saved
        }
    }

    fn keep_up(&mut self, parts: Parts<'_>, status: &TemplateStatus, time_is_up: bool) -> (TemplateState, String) {
        let missing = self.next_write(parts, status.collision_count);
        let is_complete = missing.is_none();
        let setback = match missing.map(|(write, event)| self.require(write, event)).transpose() {
            Ok(setback) => setback.unwrap_or_default(),
            Err(refusal) => return (TemplateState::Error, refusal),
        };
        if is_complete && status.available_replicas >= parts.template.replicas() {
            let lacks_service = parts.template.service.is_some() && parts.service.is_none();
            let remark = if lacks_service { "No container has a port, so there is no Service" } else { "" };
            return (if time_is_up { TemplateState::Successful } else { TemplateState::Running }, remark.to_owned());
        }
        let seconds = self.experiment.spec.progress_deadline_seconds();
        let last_change = status.last_transition_time.unwrap_or(self.now);
        if self.waits_until(after_seconds(last_change, seconds)) {
            self.plan.waiting.get_or_insert_with(|| format!("the pods of template {}", status.name));
            return (TemplateState::Progressing, setback);
        }
        let late = format!("Template '{}' exceeded its progressDeadlineSeconds ({seconds})", status.name);
        (TemplateState::Failed, if setback.is_empty() { late } else { format!("{late}. {setback}") })
    }

    /// None if the ReplicaSet and the Service are as wanted.
    fn next_write(&self, parts: Parts<'_>, collisions: Option<i32>) -> Option<(Write, Option<Event>)> {
        let Parts { template, pods, service } = parts;
        let Some(pods) = pods else {
            let write = new_replica_set(self.experiment, template, collisions);
            let created =
                event(EventLevel::Detail, "NewReplicaSetCreated", format!("Created ReplicaSet {}", write.name));
            return Some((write, Some(created)));
        };
        // A deadline is left over when the Experiment is retried.
        if pods.spec.replicas != template.replicas() || pods.scale_down_deadline().is_some() {
            return Some(scaling(pods, template.replicas()));
        }
        let lacking = template.service.is_some() && service.is_none();
        lacking.then(|| new_service(self.experiment, template, pods)).flatten().map(|write| (write, None))
    }

    /// The routes let go, the delay runs, the pods go, and then the Service.
    fn take_down(&mut self, Parts { pods, service, .. }: Parts<'_>) {
        if let Some(service) = service.filter(|service| self.is_routed_to(service, pods)) {
            self.plan.waiting = Some(format!("the routes to let go of Service {}", service.metadata.name));
            return;
        }
        let delay = self.experiment.spec.scale_down_delay_seconds();
        match (pods.filter(|pods| pods.spec.replicas > 0), pods.and_then(ReplicaSet::scale_down_deadline)) {
            (Some(pods), None) if delay > 0 => {
                let deadline = after_seconds(whole_seconds(self.now), delay);
                let annotations = json!({names::SCALE_DOWN_DEADLINE_ANNOTATION: deadline});
                self.change(
                    patch(Kind::ReplicaSet, &pods.metadata, json!({"metadata": {"annotations": annotations}})),
                    None,
                );
            }
            (Some(_), Some(deadline)) if self.waits_until(deadline) => {}
            (Some(pods), _) => self.scale_down(pods),
            (None, _) if pods.is_some_and(|pods| pods.status.available_replicas > 0) => {}
            (None, _) => {
                if let Some(service) = service.filter(|service| !service.metadata.is_deleting()) {
                    self.change(delete(Kind::Service, &service.metadata), None);
                }
            }
        }
    }

    fn is_routed_to(&self, service: &Service, pods: Option<&ReplicaSet>) -> bool {
        let weights = self.snapshot.rollout.and_then(|rollout| rollout.status.canary.weights.as_ref());
        let was_released = pods.is_none_or(|pods| pods.spec.replicas == 0 || pods.scale_down_deadline().is_some());
        weights.is_some_and(|weights| {
            let is_listed = weights.additional.iter().any(|it| it.service_name == service.metadata.name);
            is_listed || (weights.verified == Some(false) && !was_released)
        })
    }

    fn scale_down(&mut self, pods: &ReplicaSet) {
        let (write, event) = scaling(pods, 0);
        self.change(write, event);
    }
}

fn scaling(pods: &ReplicaSet, replicas: i32) -> (Write, Option<Event>) {
    let annotations = json!({names::SCALE_DOWN_DEADLINE_ANNOTATION: null});
    let changes = json!({"metadata": {"annotations": annotations}, "spec": {"replicas": replicas}});
    let message = format!("Scaled ReplicaSet {} from {} to {replicas}", pods.metadata.name, pods.spec.replicas);
    (patch(Kind::ReplicaSet, &pods.metadata, changes), Some(event(EventLevel::Detail, "ScalingReplicaSet", message)))
}

/// Counts from the end of the second that `stored` was rounded down from.
fn after_seconds(stored: Timestamp, seconds: i32) -> Timestamp {
    later(stored, SignedDuration::from_secs(i64::from(seconds) + 1))
}
