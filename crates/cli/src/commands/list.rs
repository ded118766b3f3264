//! `list`: a row for each Rollout, Experiment or AnalysisRun.

use std::collections::HashMap;

use anyhow::{Result, bail};
use clap::Args;
use jiff::Timestamp;
use rollweir_api::{AnalysisPhase, ObjectMeta, ResourceKind, Rollout};
use serde_json::{Value, json};

use crate::cli::Context;
use crate::cluster::{Query, decode};
use crate::health::{Health, step_of, strategy_of, weight_of};
use crate::live::{Live, Objects};
use crate::output::{Cell, Printer, Table, age};
use crate::subject::{parse_kind, parse_name};

#[derive(Args)]
pub struct List {
    /// rollouts, experiments or analysisruns
    #[arg(value_name = "TYPE", default_value = "rollouts", value_parser = parse_kind)]
    kind: ResourceKind,
    /// List in every namespace
    #[arg(long, short = 'A')]
    all_namespaces: bool,
    /// Only objects with these labels, such as team=shop
    #[arg(long, short = 'l', value_name = "LABELS")]
    selector: Option<String>,
    /// Only the object with this name
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// After listing, print a row whenever one changes
    #[arg(long, short)]
    watch: bool,
}

impl List {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (table, kind) = (self.table()?, self.kind.name());
        let mut cluster = context.connect().await?;
        if self.all_namespaces {
            cluster = cluster.within(None);
        }
        let mut query = self.name.as_ref().map_or_else(|| Query::all(kind), |name| Query::named(kind, name));
        query.selector.label_selector.clone_from(&self.selector);
        if self.watch {
            self.follow(Live::start(&cluster, vec![query]).await?, table, &context.printer).await
        } else {
            self.show(&Objects::read(&cluster, &[query]).await?, table, &context.printer)
        }
    }

    fn show(&self, objects: &Objects, mut table: Table, printer: &Printer) -> Result<()> {
        let items: Vec<&Value> = objects.of_kind(self.kind.name()).collect();
        if items.is_empty() && !printer.wants_data() {
            eprintln!("No {} found.", self.kind.plural());
            return Ok(());
        }
        items.iter().for_each(|object| table.push(self.row(object).into_iter().chain([age_of(object)])));
        printer.show(&json!({"apiVersion": "v1", "kind": "List", "items": items}), || table.to_string())
    }

    async fn follow(&self, mut live: Live, mut table: Table, printer: &Printer) -> Result<()> {
        let mut shown: HashMap<String, String> = HashMap::new();
        loop {
            let mut current = HashMap::new();
            for object in live.objects.of_kind(self.kind.name()) {
                let (uid, row) = (object["metadata"]["uid"].to_string(), self.row(object));
                let content = printer.render(object, || row.iter().map(|cell| format!("{cell} ")).collect())?;
                match shown.get(&uid) {
                    Some(previous) if *previous == content => {}
                    _ if printer.wants_data() => printer.print(&content)?,
                    _ => table.push(row.into_iter().chain([age_of(object)])),
                }
                current.insert(uid, content);
            }
            if !printer.wants_data() {
                printer.print(&table.flush())?;
            }
            shown = current;
            live.changed().await?;
        }
    }

    fn table(&self) -> Result<Table> {
        let own: &[&str] = match self.kind {
            ResourceKind::Rollout => &["STRATEGY", "STATUS", "STEP", "WEIGHT", "DESIRED", "UP-TO-DATE", "AVAILABLE"],
            ResourceKind::Experiment | ResourceKind::AnalysisRun => &["STATUS"],
            _ => bail!("this command lists rollouts, experiments or analysisruns"),
        };
        let namespace: &[&str] = if self.all_namespaces { &["NAMESPACE"] } else { &[] };
        Ok(Table::headed(&[namespace, &["NAME"], own, &["AGE"]].concat()))
    }

    /// All but the age, which changes by itself.
    fn row(&self, object: &Value) -> Vec<Cell> {
        let metadata: ObjectMeta = decode(&object["metadata"]).unwrap_or_default();
        let namespace = self.all_namespaces.then(|| Cell::new(&metadata.namespace));
        let own = if self.kind == ResourceKind::Rollout {
            decode(object)
                .map_or_else(|_| vec![Cell::or_dash(None::<&str>), Cell::state("Unreadable")], |it| rollout_cells(&it))
        } else {
            vec![Cell::state(decode::<AnalysisPhase>(&object["status"]["phase"]).unwrap_or_default())]
        };
        namespace.into_iter().chain([Cell::new(&metadata.name)]).chain(own).collect()
    }
}

fn rollout_cells(rollout: &Rollout) -> Vec<Cell> {
    vec![
        Cell::new(strategy_of(rollout)),
        Cell::state(Health::of(rollout).phase),
        Cell::or_dash(step_of(rollout)),
        Cell::or_dash(weight_of(rollout)),
        Cell::new(rollout.spec.replicas()),
        Cell::new(rollout.status.updated_replicas),
        Cell::new(rollout.status.available_replicas),
    ]
}

fn age_of(object: &Value) -> Cell {
    Cell::new(age(decode(&object["metadata"]["creationTimestamp"]).ok(), Timestamp::now()))
}
