//! `kubectl rollweir lint` on manifests that Argo accepts.

use std::process::Command;

use rollweir_tests::{Value, binary, reference_data};

#[test]
fn lint_passes_every_case_that_argo_rolls_out() {
    let verdicts: Value =
        serde_json::from_slice(&std::fs::read(reference_data("manifests/verdicts.json")).unwrap()).unwrap();
    let cases: Vec<_> = verdicts.as_object().unwrap().iter().filter(|(_, verdict)| *verdict == "updates").collect();
    assert!(!cases.is_empty());
    let refusal = |case: &str| {
        let path = reference_data(&format!("manifests/{case}"));
        let output = Command::new(binary("kubectl-rollweir")).args(["lint", "-f"]).arg(path).output().unwrap();
        (!output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let refusals: String = cases.into_iter().filter_map(|(case, _)| refusal(case)).collect();
    assert!(refusals.is_empty(), "{refusals}");
}
