//! `list`: a row for each Rollout, Experiment or AnalysisRun.

mod row;

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use jiff::Timestamp;
use rollweir_api::{ResourceKind, Rollout, names};
use rollweir_engine::rollout::GateKind;
use rollweir_releases::report::Report;
use serde_json::{Value, json};

use self::row::Row;
use crate::admin::AdminFlags;
use crate::context::Context;
use crate::live::{self, Live};
use crate::output::{Cell, Printer, Table, age};
use crate::subject::{parse_kind, parse_name};
use rollweir_access::{Cluster, Query};
use rollweir_views::Family;
use rollweir_views::Objects;
use rollweir_views::decode;

const PHASES: [&str; 10] = [
    "Healthy",
    "Progressing",
    "Paused",
    "Degraded",
    "Pending",
    "Running",
    "Successful",
    "Failed",
    "Error",
    "Inconclusive",
];
/// So that a selector fits a URL.
const HASHES_PER_REQUEST: usize = 200;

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
    /// Only objects with one of these statuses, such as degraded,paused
    #[arg(long, value_name = "STATUS", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(PHASES))]
    status: Vec<String>,
    /// Only objects that have failed, or are held up by something other than a planned pause
    #[arg(long)]
    stuck: bool,
    /// After listing, print a row whenever one changes
    #[arg(long, short)]
    watch: bool,
    /// Begin each row with the time at which it was printed
    #[arg(long)]
    timestamps: bool,
    #[command(flatten)]
    admin: AdminFlags,
}

impl List {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (table, kind, printer) = (self.table()?, self.kind.name(), &context.printer);
        let mut cluster = context.connect().await?;
        if self.all_namespaces {
            cluster = cluster.within(None);
        }
        let mut query = self.name.as_ref().map_or_else(|| Query::all(kind), |name| Query::named(kind, name));
        query.selector.label_selector.clone_from(&self.selector);
        let shows_pods = self.kind == ResourceKind::Rollout && !printer.wants_data();
        if self.watch {
            let replica_sets = shows_pods.then(|| Query::labelled("ReplicaSet", names::HASH_LABEL).optional());
            let queries = [query].into_iter().chain(replica_sets).collect();
            return self.follow(Live::start(&cluster, queries).await?, table, printer).await;
        }
        let mut objects = live::read(&cluster, &[query]).await?;
        let mut gates = Report::default();
        if shows_pods {
            objects.extend(read_unsettled(&cluster, &objects).await?);
            let mut rollouts = objects.of_kind(kind).filter_map(|object| decode::<Rollout>(object).ok());
            if let Some(queued) = rollouts.find(|it| GateKind::named_in(&it.status) == Some(GateKind::Limit)) {
                // Few may read the admin port, and the status says where it joined the line.
                gates = self.admin.releases_for(&queued.metadata, context).await.unwrap_or_default();
            }
        }
        self.show(&objects, &gates, table, printer)
    }

    fn show(&self, objects: &Objects, gates: &Report, mut table: Table, printer: &Printer) -> Result<()> {
        let (items, rows): (Vec<&Value>, Vec<Row>) = self.rows(objects).filter(|(_, row)| self.wants(row)).unzip();
        if items.is_empty() && !printer.wants_data() {
            eprintln!("No {} found.", self.kind.plural());
            return Ok(());
        }
        for (object, mut row) in items.iter().zip(rows) {
            let [namespace, name] =
                ["namespace", "name"].map(|field| object["metadata"][field].as_str().unwrap_or_default());
            gates.find(namespace, name).and_then(|it| it.place).into_iter().for_each(|place| row.set_place(place));
            table.push(self.cells(object, &row));
        }
        printer.show(&json!({"apiVersion": "v1", "kind": "List", "items": items}), || table.to_string())
    }

    /// A row that stops passing the filters is printed once more, to show that its trouble is over.
    async fn follow(&self, mut live: Live, mut table: Table, printer: &Printer) -> Result<()> {
        let mut shown: HashMap<String, String> = HashMap::new();
        loop {
            let mut current = HashMap::new();
            for (object, row) in self.rows(&live.objects) {
                let uid = object["metadata"]["uid"].to_string();
                let content = printer.render(object, || row.to_string())?;
                match shown.get(&uid) {
                    None if !self.wants(&row) => {}
                    Some(previous) if *previous == content => {}
                    _ if printer.wants_data() => printer.print(&content)?,
                    _ => table.push(self.cells(object, &row)),
                }
                current.extend(self.wants(&row).then_some((uid, content)));
            }
            if !printer.wants_data() {
                printer.print(&table.flush())?;
            }
            shown = current;
            live.changed().await?;
        }
    }

    fn rows<'a>(&self, objects: &'a Objects) -> impl Iterator<Item = (&'a Value, Row)> {
        let (kind, family) = (self.kind, Family::new(objects));
        objects.of_kind(kind.name()).map(move |object| (object, Row::of(kind, object, &family)))
    }

    fn wants(&self, row: &Row) -> bool {
        let has_status = self.status.is_empty() || self.status.iter().any(|it| it.eq_ignore_ascii_case(&row.status));
        has_status && (row.is_stuck || !self.stuck)
    }

    fn table(&self) -> Result<Table> {
        let is_listable =
            [ResourceKind::Rollout, ResourceKind::Experiment, ResourceKind::AnalysisRun].contains(&self.kind);
        ensure!(is_listable, "this command lists rollouts, experiments or analysisruns");
        let leading =
            [self.timestamps.then_some("TIMESTAMP"), self.all_namespaces.then_some("NAMESPACE"), Some("NAME")];
        let own = Row::headings(self.kind).iter().copied();
        Ok(Table::headed(&Vec::from_iter(leading.into_iter().flatten().chain(own).chain(["AGE", "CAUSE"]))))
    }

    fn cells(&self, object: &Value, row: &Row) -> Vec<Cell> {
        let (metadata, now) = (&object["metadata"], Timestamp::now());
        let text = |field: &str| Cell::new(metadata[field].as_str().unwrap_or_default());
        let stamp = self.timestamps.then(|| Cell::new(format_args!("{now:.0}")));
        let leading = [stamp, self.all_namespaces.then(|| text("namespace")), Some(text("name"))];
        let trailing = [Cell::new(age(decode(&metadata["creationTimestamp"]).ok(), now)), row.cause_cell()];
        leading.into_iter().flatten().chain(row.cells.clone()).chain(trailing).collect()
    }
}

/// The ReplicaSets and pods of the Rollouts that are updating or lack pods, which are few even in a large fleet.
async fn read_unsettled(cluster: &Cluster, objects: &Objects) -> Result<Vec<Value>> {
    let statuses = objects.of_kind("Rollout").map(|rollout| &rollout["status"]);
    let unsettled = statuses.filter(|it| it["phase"] != "Healthy" || it["stableRS"] != it["currentPodHash"]);
    let hashes =
        unsettled.flat_map(|status| [&status["stableRS"], &status["currentPodHash"]]).filter_map(Value::as_str);
    let hashes: BTreeSet<&str> = hashes.filter(|hash| hash.len() < 64 && names::is_subdomain(hash)).collect();
    let mut found = Vec::new();
    for some in Vec::from_iter(hashes).chunks(HASHES_PER_REQUEST) {
        let selector = format!("{} in ({})", names::HASH_LABEL, some.join(","));
        for kind in ["ReplicaSet", "Pod"] {
            found.extend(cluster.list(&Query::labelled(kind, &selector).optional()).await?);
        }
    }
    Ok(found)
}
