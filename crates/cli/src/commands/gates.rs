//! `gates`: the limits, windows and freezes in force, and who waits at them.

use anyhow::Result;
use clap::Args;
use rollweir_releases::report::{LimitReport, Report};

use crate::admin::AdminFlags;
use crate::context::Context;
use crate::output::{Cell, Table};

#[derive(Args)]
pub struct Gates {
    #[command(flatten)]
    admin: AdminFlags,
    /// The controller's --instance-id
    #[arg(long, value_name = "ID")]
    instance_id: Option<String>,
}

impl Gates {
    pub async fn run(self, context: &Context) -> Result<()> {
        let report = self.admin.locate(self.instance_id.as_deref(), context).await?.releases().await?;
        report.problem.iter().for_each(|problem| eprintln!("warning: {problem}"));
        context.printer.show(&report, || describe(&report))
    }
}

fn describe(Report { limits, windows, freezes, queued, .. }: &Report) -> String {
    let mut queued = Vec::from_iter(queued);
    queued.sort_by_key(|it| (&it.message, it.place));
    let tables = [
        table(&["LIMIT", "NAMESPACE", "ACTIVE", "SURGE PODS", "WAITING", "BRAKE"], limits.iter().map(limit)),
        table(
            &["WINDOW", "STATE", "UNTIL"],
            windows.iter().map(|it| {
                vec![Cell::new(&it.name), Cell::new(if it.closed { "closed" } else { "open" }), Cell::or_dash(it.until)]
            }),
        ),
        table(&["FROZEN", "WHY"], freezes.iter().map(|it| vec![Cell::new(it.scope()), Cell::new(it.message())])),
        table(
            &["NAMESPACE", "QUEUED", "PLACE", "CAUSE"],
            queued.iter().map(|it| {
                vec![Cell::new(&it.namespace), Cell::new(&it.name), Cell::or_dash(it.place), Cell::new(&it.message)]
            }),
        ),
    ];
    let text = Vec::from_iter(tables.into_iter().flatten()).join("\n");
    if text.is_empty() { "No limit, window or freeze is in force.\n".to_owned() } else { text }
}

fn table(headings: &[&str], rows: impl ExactSizeIterator<Item = Vec<Cell>>) -> Option<String> {
    let mut table = (rows.len() > 0).then(|| Table::headed(headings))?;
    rows.for_each(|row| table.push(row));
    Some(table.to_string())
}

fn limit(it: &LimitReport) -> Vec<Cell> {
    let out_of = |count: u64, most: Option<u32>| Cell::or_dash(most.map(|most| format!("{count}/{most}")));
    let brake = it.halted.as_ref().map(|it| format!("halted at {:.0} by {}", it.halted_at, it.aborted.join(", ")));
    vec![
        Cell::new(&it.name),
        Cell::or_dash(Some(&it.namespace).filter(|it| !it.is_empty())),
        out_of(it.active, it.max_active),
        out_of(it.surge_pods, it.max_surge_pods),
        Cell::new(it.waiting),
        Cell::or_dash(brake),
    ]
}
