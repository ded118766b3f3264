//! The benchmark program at a small size. Its counts are asserted, and never its times.

use std::process::Command;

use rollweir_tests::*;

#[test]
fn a_small_fleet_is_updated_on_few_requests_within_the_bound() {
    let output = tempfile::tempdir().unwrap();
    let mut bench = Command::new(binary("rollweir-bench"));
    let run = bench
        .args(["fleet=12", "--qps=10", "--burst=10", "--rest-seconds=2", "--output"])
        .arg(output.path())
        .output()
        .unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

    let read = |name: &str| std::fs::read_to_string(output.path().join(name)).unwrap();
    let document: Value = serde_json::from_str(&read("fleet.json")).unwrap();
    let figures = items(&document["results"][0]["figures"]);
    // A slow machine thins the backlog, and less status is then held back: so these are an idle cluster's limits.
    for (name, limit) in [
        ("requests per update besides events", 26.0),
        ("requests per update", 36.0),
        ("requests over the bound in the worst interval", 0.0),
        ("requests at rest besides the lease and watches", 0.0),
        ("writes of a restart", 0.0),
    ] {
        let value = figures.iter().find(|figure| figure["name"] == name).and_then(|figure| figure["value"].as_f64());
        assert!(value.is_some_and(|value| value <= limit), "{name}:\n{}", String::from_utf8_lossy(&run.stdout));
    }
    assert!(read("fleet-rollweir-requests.svg").contains("rollweir-plugin-istio"));
    assert!(read("fleet-rollweir-finished.svg").contains("Rollouts finished, of 12"));
}
