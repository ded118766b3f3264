//! A stand-in for the controller of Experiments.

use std::sync::Arc;

use rollweir_api::experiment::Experiment;
use rollweir_engine::plan::{Kind, Verb};
use serde_json::json;

use crate::story::pick;
use crate::world::World;

impl World {
    /// An Experiment runs for some seconds, and like a run it ends as a success when it is terminated.
    pub fn wake_experiment(&mut self, name: String) {
        let Some(experiment) = self.live_experiment(&name) else { return };
        if experiment.spec.terminate {
            self.within(10..500, move |world| world.end_experiment(&name));
        } else {
            self.within(100..2500, move |world| world.open_experiment(name));
        }
    }

    fn live_experiment(&self, name: &str) -> Option<Arc<Experiment>> {
        self.cluster.experiments().find(|it| it.metadata.name == name && !it.status.phase.is_final()).cloned()
    }

    /// Its pods are available, behind a Service of its own name if it asks for one.
    fn open_experiment(&mut self, name: String) {
        let Some(experiment) = self.live_experiment(&name) else { return };
        if experiment.spec.templates[0].service.is_some() {
            if self.cluster.services().all(|service| service.metadata.name != name) {
                self.create(Kind::Service, &name, json!({"ports": [{"port": 80}]}));
            }
            let template = json!({"name": "try", "status": "Running", "availableReplicas": 1, "serviceName": name});
            let status = json!({"phase": "Running", "availableAt": self.now, "templateStatuses": [template]});
            self.write(Kind::Experiment, &name, Verb::PatchStatus(json!({"status": status})));
        }
        self.within(3000..8000, move |world| world.end_experiment(&name));
    }

    fn end_experiment(&mut self, name: &str) {
        let Some(experiment) = self.live_experiment(name) else { return };
        let is_bad = !experiment.spec.terminate && self.goes_wrong(2);
        let phase = if is_bad { pick(&mut self.rng, &["Failed", "Inconclusive"]) } else { "Successful" };
        self.note(|| format!("Experiment {name} is {phase}"));
        if !is_bad && !experiment.spec.terminate {
            self.analyst.deserving.insert(name.to_owned());
        }
        self.write(Kind::Experiment, name, Verb::PatchStatus(json!({"status": {"phase": phase}})));
    }
}
