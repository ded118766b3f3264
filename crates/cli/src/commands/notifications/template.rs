//! `notifications template get` and `notify`.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use clap::Subcommand;
use rollweir_notify::{Clients, Config, Destination, NoThreads, Scene};

use super::sources::{Sources, scene};
use crate::context::Context;
use crate::output::{Cell, Table};

const CONSOLE: &str = "console";
const PREVIEW_LETTERS: usize = 80;

#[derive(Subcommand)]
pub enum Template {
    /// List the templates, or with -o yaml print them
    Get { name: Option<String> },
    /// Render a template for a Rollout, and print or send the message
    Notify {
        name: String,
        /// Its name, or a file
        rollout: String,
        /// Where it goes; may be repeated
        #[arg(long = "recipient", value_name = "SERVICE:RECIPIENT", default_value = "console:stdout")]
        recipients: Vec<String>,
    },
}

impl Template {
    pub async fn run(self, sources: &Sources, context: &Context) -> Result<bool> {
        let config = sources.config(context).await?;
        let (name, rollout, recipients) = match self {
            Self::Get { name } => return list(&config, name.as_deref(), context).map(|()| true),
            Self::Notify { name, rollout, recipients } => (name, rollout, recipients),
        };
        let (scene, clients, mut has_passed) = (scene(&rollout, context).await?, Clients::from_env(), true);
        for destination in recipients.iter().map(|text| Destination::parse(text)) {
            let told = match destination.service.as_str() {
                CONSOLE => print(&config, &name, &destination, &scene, context),
                _ => send(&config, &name, &destination, &scene, &clients, context).await,
            };
            if let Err(error) = told {
                eprintln!("error: cannot notify {destination}: {error:#}");
                has_passed = false;
            }
        }
        Ok(has_passed)
    }
}

fn list(config: &Config, wanted: Option<&str>, context: &Context) -> Result<()> {
    let found: BTreeMap<_, _> = config.templates().filter(|(name, _)| wanted.is_none_or(|it| it == *name)).collect();
    if let Some(name) = wanted.filter(|_| found.is_empty()) {
        bail!(config.why_absent("template", name));
    }
    context.printer.show(&found, || {
        let mut table = Table::headed(&["NAME", "PREVIEW"]);
        for (name, template) in &found {
            let first_line =
                template["message"].as_str().and_then(|message| message.lines().next()).unwrap_or_default();
            table.push([Cell::new(name), Cell::new(first_line.chars().take(PREVIEW_LETTERS).collect::<String>())]);
        }
        table.flush()
    })
}

fn print(config: &Config, name: &str, destination: &Destination, scene: &Scene, context: &Context) -> Result<()> {
    let data = Scene { hides_secrets: true, ..scene.clone() }.data(config);
    let message = config.preview(name, destination, &data).map_err(|error| anyhow!(error))?;
    let yaml = serde_saphyr::to_string(&message)?;
    context.printer.show(&message, || yaml)
}

async fn send(
    config: &Config,
    name: &str,
    destination: &Destination,
    scene: &Scene,
    clients: &Clients,
    context: &Context,
) -> Result<()> {
    let letter =
        config.compose(&[name.to_owned()], destination, &scene.data(config), scene.now).map_err(|it| anyhow!(it))?;
    let sent = clients.deliver(config, &letter, &NoThreads, &Default::default()).await;
    sent.map_err(|failure| anyhow!("{}", failure.text()))?;
    context.printer.show(&serde_json::json!({"sent": destination.to_string()}), || format!("sent to {destination}\n"))
}
