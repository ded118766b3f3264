//! The Deployment behind a `workloadRef` gives up its pods as `scaleDown` says, and never ahead of the Rollout's.

use rollweir_api::{Rollout, WorkloadScaleDown};

use crate::world::World;

impl World {
    pub fn deployment_size(&self) -> Option<i32> {
        self.cluster.workloads().next()?.spec.replicas
    }

    pub(super) fn judge_deployment(&mut self, basis: &Rollout) {
        let missing = (basis.spec.replicas() - self.total_available() - self.all_just_broken()).max(0);
        let may_shrink = match basis.spec.workload_ref.as_ref().and_then(|it| it.scale_down.as_ref()) {
            Some(WorkloadScaleDown::OnSuccess) => missing == 0,
            Some(WorkloadScaleDown::Progressively) => self.deployment_size() >= Some(missing),
            _ => false,
        };
        if !may_shrink {
            self.fail(
                "B",
                format!("the Deployment shrank to {:?} with {missing} pods missing", self.deployment_size()),
            );
        }
    }

    pub fn judge_first_deploy(&mut self) {
        let scale_down = self.story.spec["workloadRef"]["scaleDown"].as_str();
        if scale_down.is_some_and(|it| it != "never") && self.deployment_size() != Some(0) {
            self.fail("C", "the Deployment kept its pods");
        }
    }
}
