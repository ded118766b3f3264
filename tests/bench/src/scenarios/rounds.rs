//! Whether memory stays flat over many updates.

use anyhow::Result;
use rollweir_tests::json;

use crate::bench::{AMPLE, Bench};
use crate::fleet::{Fleet, reference_app};
use crate::report::Report;

const ROUNDS: u32 = 10;
/// From this round on, history is at its limit, so the cluster holds the same number of objects.
const FIRST_FULL_ROUND: u32 = 3;

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let fleet = Fleet::new(0..size, |index| reference_app(index).spec(json!({"revisionHistoryLimit": 2})));
    let controller = bench.launch(AMPLE, &[]).await?;
    fleet.deploy(bench).await?;

    let mut report = Report::default();
    let mut baseline = f64::NAN;
    for round in 1..=ROUNDS {
        bench.say(&format!("round {round} of {ROUNDS}"));
        fleet.update(bench, round + 1, |_| {}).await?;
        report.add(format!("memory after round {round}, MiB"), controller.resident_mib());
        if round == FIRST_FULL_ROUND {
            baseline = controller.resident_mib();
        }
    }
    let growth = 100.0 * (controller.resident_mib() / baseline - 1.0);
    report.add(format!("growth since round {FIRST_FULL_ROUND}, %"), growth).at_most(5.0);
    Ok(report)
}
