//! `notifications check`: the config's faults, and who would be told of what for one Rollout.

use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use rollweir_api::Rollout;
use rollweir_notify::{Config, Problem, Prospect, audiences, review};
use serde::Serialize;

use super::sources::{Sources, scene};
use crate::context::Context;
use crate::output::{Cell, Table, printable};
use rollweir_views::decode;

#[derive(Args)]
pub struct Check {
    /// Its name, or a file
    rollout: Option<String>,
}

#[derive(Default, Serialize)]
struct Report {
    errors: Vec<String>,
    warnings: Vec<String>,
    subscriptions: Vec<Prospect>,
}

impl Check {
    pub async fn run(self, sources: &Sources, context: &Context) -> Result<bool> {
        let configs: Vec<_> = sources.configs(context).await?.into_iter().map(Arc::new).collect();
        let mut report = Report::default();
        configs.iter().for_each(|config| report.add_problems_of(config));
        if let Some(rollout) = &self.rollout {
            let scene = scene(rollout, context).await?;
            let all = audiences(&configs, &decode::<Rollout>(&scene.rollout)?.metadata, &mut report.errors);
            report.subscriptions = all.iter().flat_map(|audience| review(audience, &scene)).collect();
            if report.subscriptions.is_empty() {
                report.errors.push(
                    "nobody is told: no annotation subscribes to this Rollout, and no `subscriptions` select it".into(),
                );
            }
        }
        let has_passed = report.errors.is_empty() && report.subscriptions.iter().all(|it| it.can_send);
        context.printer.show(&report, || report.describe(has_passed)).map(|()| has_passed)
    }
}

impl Report {
    fn add_problems_of(&mut self, config: &Config) {
        let name = &config.namespace;
        for Problem { entry, text, disables } in &config.problems {
            match disables {
                true => self.errors.push(format!("{name}: {entry} is disabled: {text}")),
                false => self.warnings.push(format!("{name}: {entry}: {text}")),
            }
        }
        if config.is_tenants() {
            let condition = "only with --self-service-notification-enabled, and within notifications.tenantHosts";
            self.warnings.push(format!("{name}: the controller uses a namespace's own config {condition}"));
        }
    }

    fn describe(&self, has_passed: bool) -> String {
        let mut table = Table::headed(&["TRIGGER", "DESTINATION", "CONFIG", "SENT"]);
        let mut warnings = self.warnings.clone();
        for Prospect { trigger, destination, config, can_send, detail, warnings: doubts } in &self.subscriptions {
            let sent = if *can_send { detail.clone() } else { format!("never: {detail}") };
            table.push([trigger, destination, config, &sent].map(Cell::new));
            warnings.extend(
                doubts.iter().map(|doubt| format!("{trigger} to {destination}, as the Rollout is now: {doubt}")),
            );
        }
        let table = if self.subscriptions.is_empty() { String::new() } else { table.flush() };
        let lines = warnings.iter().map(|it| ("warning", it)).chain(self.errors.iter().map(|it| ("error", it)));
        let lines: String = lines.map(|(level, text)| format!("{level}: {}\n", printable(text))).collect();
        format!("{table}{lines}{}", if has_passed { "ok\n" } else { "" })
    }
}
