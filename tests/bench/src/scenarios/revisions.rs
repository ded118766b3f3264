//! What old ReplicaSets with large pod templates cost in memory.

use anyhow::Result;
use rollweir_tests::{App, json};

use crate::bench::{AMPLE, Bench};
use crate::fleet::Fleet;
use crate::report::Report;

const OLD_REVISIONS: usize = 10;

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let mut memory = Vec::new();
    for versions in [1..=1, 2..=OLD_REVISIONS + 1] {
        let deployer = bench.launch(AMPLE, &[]).await?;
        for version in versions {
            let fleet = Fleet::new(0..size, |index| app(index, version));
            for (namespace, app) in fleet.members.iter().filter(|_| version > 1) {
                bench
                    .cluster
                    .within(namespace)
                    .patch(&format!("Rollout/{}", app.name), &json!({"spec": app.rollout["spec"]}))
                    .await?;
            }
            fleet.deploy(bench).await?;
        }
        bench.until_quiet(&mut bench.world.audit()).await?;
        drop(deployer);
        memory.push(bench.launch_to_rest(bench.budget()).await?.0.data_mib());
    }
    let mut report = Report::default();
    report.add("data in memory with no old ReplicaSet, MiB", memory[0]);
    let old = (bench.cluster.list("ReplicaSet").await?.len() - size - 1) as f64;
    report.add("old ReplicaSets", old).at_least((size * OLD_REVISIONS) as f64);
    report.add("memory for each, KiB", (memory[1] - memory[0]) * 1024.0 / old).at_most(1.0);
    Ok(report)
}

/// Its template has 20 kB, and only its image changes.
fn app(index: usize, version: usize) -> App {
    let mut random = fastrand::Rng::with_seed(index as u64);
    let variable = |number| json!({"name": format!("SETTING_{number}"), "value": String::from_iter((0..64).map(|_| random.alphanumeric()))});
    let container =
        json!({"name": "app", "image": format!("app:v{version}"), "env": Vec::from_iter((0..200).map(variable))});
    App::plain(&format!("app-{index}")).replicas(0).spec(json!({"template": {"spec": {"containers": [container]}}}))
}
