//! Puts together the text of one scrape: what was recorded, the caches, the budget and the plugins' own metrics.

use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use rollweir_api::Rollout;
use rollweir_api::admin::BudgetReport;
use rollweir_process::metrics::{heap_bytes, render, render_into};

use super::{Metrics, Recorded, activity, budget, merge, queue, rollouts};

impl Metrics {
    /// Adds series that are computed at each scrape.
    pub fn collect(&self, collector: impl Collector) {
        self.0.objects.lock().register_collector(Box::new(collector));
    }

    /// Says how to list the Rollouts at each scrape.
    pub fn list_rollouts_with(&self, list: impl Fn() -> Vec<Arc<Rollout>> + Send + Sync + 'static) {
        self.collect(rollouts::Series(Box::new(list)));
    }

    /// `plugins` holds each plugin's name and the text that it gave. Takes time in proportion to the fleet.
    pub fn scrape(&self, budget: BudgetReport, plugins: &[(String, String)]) -> String {
        let mut registry = Registry::default();
        self.0.register(&mut registry);
        register_version(&mut registry);
        if let Some(bytes) = heap_bytes() {
            let help = "The controller's resident heap and stacks, under the name that Argo's dashboard asks for";
            registry.register("go_memstats_heap_alloc_bytes", help, ConstGauge::new(bytes));
        }
        registry.register_collector(Box::new(budget::Series(budget)));
        let mut text = render(&self.0.objects.lock());
        render_into(&mut text, &registry);
        let processes = merge::processes(&text, &render(&self.0.process), plugins);
        text + &processes
    }
}

fn register_version(registry: &mut Registry) {
    let version = ("version", env!("CARGO_PKG_VERSION"));
    registry.register("argo_rollouts_controller", "The running version", Info::new([version]));
    let build = [version, ("goarch", std::env::consts::ARCH), ("goversion", ""), ("commit", "")];
    registry.register("build", "The running build", Info::new(build));
}

impl Recorded {
    fn register(&self, registry: &mut Registry) {
        registry.register_collector(Box::new(activity::Series(self.activity.clone())));
        registry.register_collector(Box::new(queue::Series(self.queues.clone())));
        registry.register_collector(Box::new(self.requests.clone()));
        self.providers.register(registry);
        registry.register("rollweir_events_shed", "Events dropped to save budget", self.events_shed.clone());
        registry.register(
            "rollweir_measurement_lateness_seconds",
            "How long after it was due a measurement started",
            self.lateness.clone(),
        );
        registry.register(
            "rollweir_plugin_call_duration_seconds",
            "How long a call to a plugin took, its wait for budget included",
            self.plugin_calls.clone(),
        );
        for (name, help, family) in [
            ("rollout_duration_seconds", "The length of an update", &self.update_total),
            ("rollout_progression_duration_seconds", "An update less its manual pauses", &self.update_progression),
            ("rollout_manual_pause_duration_seconds", "An update's manual pauses", &self.update_manual_pause),
        ] {
            registry.register(name, help, family.clone());
        }
    }
}
