//! What people do to a Rollout, with the patches that kubectl sends.

use std::time::Duration;

use rollweir_api::{PauseReason, Phase};
use rollweir_engine::plan::{Kind, Verb};
use serde_json::{Value, json};

use crate::story::{self, Style, containers, pick};
use crate::world::World;

impl World {
    pub fn patch_spec(&mut self, spec: Value) {
        self.referee.edits += u32::from(spec.get("template").or(spec.get("strategy")).is_some());
        self.note(|| format!("USER spec {spec}"));
        self.write(Kind::Rollout, "app", Verb::Patch(json!({"spec": spec})));
    }

    pub fn patch_status(&mut self, status: Value) {
        self.note_command(&status);
        self.note(|| format!("USER status {status}"));
        self.write(Kind::Rollout, "app", Verb::PatchStatus(json!({"status": status})));
    }

    pub fn set_image(&mut self, image: &str) {
        let spec = json!({"template": {"spec": {"containers": containers(image)}}});
        if self.cluster.workloads().next().is_none() {
            return self.patch_spec(spec);
        }
        self.referee.edits += 1;
        self.note(|| format!("USER Deployment {spec}"));
        self.write(Kind::Deployment, "app", Verb::Patch(json!({"spec": spec})));
    }

    pub fn promote(&mut self) {
        let rollout = self.cluster.rollout().clone();
        let steps = rollout.spec.steps().len() as i32;
        let next = rollout.status.current_step_index.map(|index| steps.min(index + 1));
        let is_inconclusive = rollout.status.pause_condition(&PauseReason::InconclusiveAnalysisRun).is_some();
        if is_inconclusive && rollout.current_step().is_some_and(|step| step.analysis.is_some()) {
            self.patch_status(json!({"pauseConditions": null, "controllerPause": false, "currentStepIndex": next}));
        } else if rollout.status.pause_conditions.is_empty() {
            self.patch_status(json!({"pauseConditions": null, "currentStepIndex": next}));
        } else {
            self.patch_status(json!({"pauseConditions": null}));
        }
    }

    pub fn act_at_random(&mut self) {
        let rollout = self.cluster.rollout().clone();
        let (style, has_bad_images) = (self.story.style, self.story.has_bad_images);
        match self.rng.u8(..27) {
            0..=3 => {
                let image = pick(&mut self.rng, &["v1", "v2", "v3", if has_bad_images { "never-ready" } else { "v4" }]);
                self.set_image(image);
            }
            4..=8 => self.promote(),
            9 if !rollout.status.is_fully_promoted() => self.patch_status(json!({"promoteFull": true})),
            10..=12 => self.patch_status(json!({"abort": !rollout.status.abort})),
            13..=15 => {
                // With no pods to wait for, an image that cannot start would be promoted.
                let replicas = self.rng.i32(i32::from(has_bad_images)..9);
                self.patch_spec(json!({"replicas": replicas}));
                self.referee.resized(self.cluster.rollout());
            }
            16 => self.patch_spec(json!({"paused": !rollout.spec.paused})),
            17 => {
                self.referee.restarting(&rollout, self.now);
                self.patch_spec(json!({"restartAt": self.now}));
            }
            18 if style != Style::BlueGreen => {
                let steps = story::steps(&mut self.rng, style, rollout.spec.max_traffic_weight());
                self.patch_spec(json!({"strategy": {"canary": {"steps": steps}}}));
            }
            19 | 20 if self.is_stormy => self.break_pods(),
            21 if self.is_stormy && style.is_routed() => self.begin_outage(),
            22 if self.is_stormy => self.crash(),
            23 if self.is_stormy => self.begin_undoing_patches(),
            24 => self.orphan_a_replica_set(),
            25 if self.story.has_second_router => {
                self.story.has_second_router = false;
                self.patch_spec(json!({"strategy": {"canary": {"trafficRouting": {"plugins": {"other": null}}}}}));
            }
            _ => {}
        }
    }

    /// Once the faults are over, aborts or promotes until the story has ended, and looks at each resting point.
    pub fn see_it_through(&mut self) {
        let wants_abort = self.rng.u8(..3) == 0;
        if wants_abort && !self.cluster.rollout().status.is_fully_promoted() {
            self.patch_status(json!({"abort": true}));
        }
        for _ in 0..20 {
            self.run_to_rest();
            let rollout = self.cluster.rollout().clone();
            let status = &rollout.status;
            let cannot_start = format!("{:?}", self.cluster.template()).contains("never-ready");
            if self.violation.is_some() {
                return;
            }
            if status.abort && !status.is_fully_promoted() {
                self.judge_end(&status.stable_rs);
            }
            if status.abort && wants_abort {
                return self.judge_rest();
            } else if cannot_start {
                self.set_image("v5");
            } else if status.abort {
                self.patch_status(json!({"abort": false}));
            } else if rollout.spec.paused {
                self.patch_spec(json!({"paused": false}));
            } else if status.phase == Some(Phase::Paused) {
                self.judge_pause();
                self.judge_rest();
                self.patch_status(json!({"pauseConditions": null}));
            } else if status.phase == Some(Phase::Healthy) {
                self.judge_end(&status.current_pod_hash);
                return self.judge_rest();
            } else {
                break;
            }
        }
        let message = self.cluster.rollout().status.message.clone();
        self.fail("C", format!("the story does not end: {message}"));
    }

    /// At rest nothing is written, even by a controller that has just started (rules G and K).
    pub fn judge_rest(&mut self) {
        let before = self.requests.len();
        self.note(|| "the controller restarts at rest".into());
        self.restart_controller();
        self.run_for(Duration::from_secs(3600));
        if let Some(request) = self.requests.get(before).cloned() {
            self.fail("G", format!("at rest: {request}"));
        }
    }
}
