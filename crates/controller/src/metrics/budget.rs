//! The series of the budget and the plugins' state: the figures of `/v1/budget`, for Prometheus.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use rollweir_api::admin::{BudgetReport, GrantReport, LaneReport, PluginReport, ProcessReport};

use super::exposition::Rows;

#[derive(Debug)]
pub struct Series(pub BudgetReport);

impl Collector for Series {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        self.write_totals(&mut to)?;
        self.write_processes(&mut to)?;

        let rows = Rows::counter(&mut to, "rollweir_budget_requests_total", "API requests started.")?;
        self.write_lanes(rows, |lane| lane.requests as f64)?;
        let rows = Rows::counter(&mut to, "rollweir_budget_wait_seconds_total", "Time spent waiting for budget.")?;
        self.write_lanes(rows, |lane| lane.waited_seconds)?;
        let rows = Rows::gauge(&mut to, "rollweir_budget_waiting", "Requests waiting for budget now.")?;
        self.write_lanes(rows, |lane| lane.waiting as f64)?;

        let rows = Rows::gauge(&mut to, "rollweir_plugin_up", "1 while the plugin has a session.")?;
        self.write_plugins(rows, |plugin| f64::from(plugin.is_ready()))?;
        let rows = Rows::counter(&mut to, "rollweir_plugin_restarts_total", "Times that the plugin was restarted.")?;
        self.write_plugins(rows, |plugin| plugin.restarts as f64)
    }
}

impl Series {
    fn write_totals(&self, to: &mut DescriptorEncoder) -> fmt::Result {
        let report = &self.0;
        let refused = report.config_refused.is_some();
        for (name, help, value) in [
            ("rollweir_leader", "1 while this pod may write.", f64::from(report.leader)),
            ("rollweir_config_refused", "1 while the config file is bad, and an older one stays.", f64::from(refused)),
            ("rollweir_budget_qps", "The configured rate of the whole pod.", report.qps),
            ("rollweir_budget_burst", "The configured burst of the whole pod.", f64::from(report.burst)),
            ("rollweir_budget_effective_qps", "The rate in force, which 429s lower.", report.effective_qps),
        ] {
            Rows::gauge(to, name, help)?.add(&[], value)?;
        }
        Rows::counter(to, "rollweir_budget_throttled_total", "429s from the API server.")?
            .add(&[], report.throttled as f64)
    }

    fn write_processes(&self, to: &mut DescriptorEncoder) -> fmt::Result {
        let rows = Rows::gauge(to, "rollweir_budget_grant_qps", "The rate granted to the process.")?;
        self.write_grants(rows, |grant| grant.qps)?;
        let rows = Rows::gauge(to, "rollweir_budget_grant_burst", "The burst granted to the process.")?;
        self.write_grants(rows, |grant| f64::from(grant.burst))?;

        let mut rows = Rows::gauge(to, "rollweir_budget_limited", "1 while the process waits on this config key.")?;
        for ProcessReport { name, limited_by, .. } in &self.0.processes {
            limited_by.iter().try_for_each(|key| rows.add(&[("process", name), ("key", key)], 1))?;
        }
        Ok(())
    }

    fn write_grants(&self, mut rows: Rows, value: fn(&GrantReport) -> f64) -> fmt::Result {
        for ProcessReport { name, grant, .. } in &self.0.processes {
            grant.iter().try_for_each(|grant| rows.add(&[("process", name), ("mode", &grant.mode)], value(grant)))?;
        }
        Ok(())
    }

    fn write_lanes(&self, mut rows: Rows, value: fn(&LaneReport) -> f64) -> fmt::Result {
        for ProcessReport { name, lanes, .. } in &self.0.processes {
            lanes.iter().try_for_each(|lane| rows.add(&[("process", name), ("lane", &lane.lane)], value(lane)))?;
        }
        Ok(())
    }

    fn write_plugins(&self, mut rows: Rows, value: fn(&PluginReport) -> f64) -> fmt::Result {
        for ProcessReport { name, plugin, .. } in &self.0.processes {
            plugin.iter().try_for_each(|plugin| rows.add(&[("plugin", name)], value(plugin)))?;
        }
        Ok(())
    }
}
