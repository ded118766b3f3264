//! `top`: where the API budget goes.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use rollweir_api::admin::{BudgetReport, ProcessReport};
use rollweir_duration::parse_setting;
use rollweir_views::budget::trouble;

use crate::admin::AdminFlags;
use crate::context::Context;
use crate::output::{Cell, Table};

#[derive(Args)]
pub struct Top {
    #[command(flatten)]
    admin: AdminFlags,
    /// The controller's --instance-id
    #[arg(long, value_name = "ID")]
    instance_id: Option<String>,
    /// Keep reporting, which is the default on a terminal
    #[arg(long, short)]
    watch: bool,
    /// Report once, which is the default into a pipe or with --output
    #[arg(long, conflicts_with = "watch")]
    once: bool,
    /// The time between reports
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = parse_setting)]
    interval: Duration,
}

impl Top {
    pub async fn run(self, context: &Context) -> Result<()> {
        const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
        let port = self.admin.locate(self.instance_id.as_deref(), context).await?;
        let printer = &context.printer;
        let frame = |report: BudgetReport| printer.render(&report, || describe(&report));
        let mut screen = printer.screen();
        let first = frame(port.report().await?)?;
        if self.once || !(self.watch || screen.in_place) {
            return printer.print(&first);
        }
        screen.draw(first)?;
        loop {
            tokio::time::sleep(self.interval.max(SHORTEST_INTERVAL)).await;
            match port.report().await {
                Ok(report) => screen.draw(frame(report)?)?,
                Err(error) => eprintln!("warning: {error:#}; trying again"),
            }
        }
    }
}

fn describe(report: &BudgetReport) -> String {
    let used: f64 = report.processes.iter().map(|process| process.used_qps).sum();
    let at_least = if report.processes.iter().any(|process| process.usage_unreported) { "at least " } else { "" };
    let mut text =
        format!("Budget: {} qps, burst {}; {at_least}{used:.1} qps in use\n", rate(report.qps), report.burst);
    if !report.leader {
        text += "This controller is a standby: it grants nothing.\n";
    }
    if let Some(refusal) = &report.config_refused {
        text += &format!("The config file is refused, and an older one is in force: {}\n", Cell::new(refusal));
    }
    if report.effective_qps < report.qps && report.throttled > 0 {
        text += &format!(
            "Slowed to {} qps after {} 429s from the API server.\n",
            rate(report.effective_qps),
            report.throttled
        );
    }
    let headings = ["PROCESS", "STATE", "MODE", "GRANT", "BURST", "USE", "REQUESTS", "WAITED", "WAITING", "LIMITED BY"];
    let mut table = Table::headed(&headings);
    report.processes.iter().for_each(|process| table.push(row(process)));
    let troubles: String =
        report.processes.iter().filter_map(trouble).map(|it| format!("\n{}", Cell::new(it))).collect();
    format!("{text}\n{table}{troubles}{}", if troubles.is_empty() { "" } else { "\n" })
}

fn row(process: &ProcessReport) -> [Cell; 10] {
    let grant = process.grant.as_ref();
    let lanes =
        process.lanes.iter().filter(|lane| lane.waiting > 0).map(|lane| format!("{} {}", lane.waiting, lane.lane));
    let reported = |figure: String| (!process.usage_unreported).then_some(figure);
    [
        Cell::new(&process.name),
        Cell::state(process.plugin.as_ref().map_or("ready", |plugin| &plugin.state)),
        Cell::or_dash(grant.map(|grant| &grant.mode)),
        Cell::or_dash(grant.map(|grant| format!("{}/s", rate(grant.qps)))),
        Cell::or_dash(grant.map(|grant| grant.burst)),
        Cell::new(reported(format!("{:.1}/s", process.used_qps)).as_deref().unwrap_or("not reported")),
        Cell::or_dash(reported(process.requests().to_string())),
        Cell::or_dash(reported(format!("{:.1}s", process.waited_seconds()))),
        Cell::or_dash(lanes.reduce(|left, right| format!("{left}, {right}"))),
        Cell::or_dash(process.limited_by.as_ref()),
    ]
}

fn rate(qps: f64) -> f64 {
    (qps * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refused_config_and_a_silent_plugin_are_not_shown_as_all_well() {
        let silent = json!({"name": "nginx", "plugin": {"state": "ready"}, "usageUnreported": true});
        let report = json!({"leader": true, "configRefused": "budget.qps: must be above 0", "processes": [silent]});
        let text = describe(&serde_json::from_value(report).unwrap());
        assert!(text.contains("The config file is refused") && text.contains("budget.qps: must be above 0"), "{text}");
        assert!(text.contains("not reported") && !text.contains("0.0/s"), "{text}");
    }
}
