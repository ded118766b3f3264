//! The commands that need no cluster.

use rollweir_tests::*;

use super::{Outcome, assert_says, command, outcome};

const ROLLOUT: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  replicas: 10
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: 'web:1'}]}
  strategy:
    canary:
      steps:
        - setWeight: 25
        - pause: {}
";

/// Runs in a folder of these files, with `good.yaml` as standard input and a kubeconfig that does not exist.
async fn run_offline(line: &str) -> Outcome {
    let folder = tempfile::tempdir().or_fail();
    let utf_16: Vec<u8> = format!("\u{feff}{ROLLOUT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let bad = format!("{ROLLOUT}---\n{}", ROLLOUT.replace("25", "250"));
    for (name, bytes) in [("good.yaml", ROLLOUT.as_bytes()), ("utf-16.yml", &utf_16), ("bad.yaml", bad.as_bytes())] {
        std::fs::write(folder.path().join(name), bytes).or_fail();
    }
    let mut command = command(&folder.path().join("absent"), line);
    command.current_dir(&folder).stdin(std::fs::File::open(folder.path().join("good.yaml")).or_fail());
    outcome(command).await
}

#[tokio::test]
async fn lint_reads_files_folders_and_standard_input() {
    assert_eq!(run_offline("lint -f good.yaml -f utf-16.yml -f -").await.succeeded(), "3 objects checked: ok\n");
    run_offline("lint -f .")
        .await
        .assert_failed(1, "bad.yaml:28: error: Rollout/web: spec.strategy.canary.steps[0].setWeight");
    run_offline("lint -f absent.yaml").await.assert_failed(1, "absent.yaml: error: No such file");
    let report: Value = serde_json::from_str(&run_offline("lint -f bad.yaml -o json").await.stdout).or_fail();
    assert_eq!((&report["errors"], &report["findings"][0]["line"]), (&json!(1), &json!(28)));
}

async fn lint_folder(files: &[(&str, &str)], line: &str) -> Outcome {
    let folder = tempfile::tempdir().or_fail();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).or_fail();
        std::fs::write(path, text).or_fail();
    }
    let mut command = command(&folder.path().join("absent"), line);
    command.current_dir(&folder);
    outcome(command).await
}

#[tokio::test]
async fn lint_walks_a_repository_and_leaves_out_what_is_yet_to_be_rendered() {
    let patch = "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}\nspec: {replicas: 2}\n";
    let mut files = vec![
        ("apps/base/web.yaml", ROLLOUT),
        ("apps/base/kustomization.yaml", "resources: [web.yaml]"),
        ("apps/prod/kustomization.yaml", "resources: [../base]\npatches: [{path: patches/size.yaml}]"),
        ("apps/prod/patches/size.yaml", patch),
        ("chart/Chart.yaml", "name: web"),
        ("chart/templates/web.yaml", "{{- if .Values.on }}"),
        (".github/ci.yaml", "on: push"),
        ("renovate.json", "{}"),
    ];
    let passed = lint_folder(&files, "lint -f .").await.succeeded();
    assert_says(
        &passed,
        &["size.yaml: warning: Kustomize", "chart: warning: Helm", "1 object checked: 0 errors, 3 warnings"],
    );
    lint_folder(&files, "lint --strict -f .").await.assert_failed(1, "size.yaml: error: Kustomize");
    lint_folder(&files, "lint -f apps/base/kustomization.yaml apps/base/web.yaml").await.succeeded();

    let bad = ROLLOUT.replace("25", "250");
    files.push(("apps/deep/er/web.yaml", &bad));
    lint_folder(&files, "lint -f apps").await.assert_failed(1, "apps/deep/er/web.yaml:13: error");
}

#[tokio::test]
async fn lint_does_not_pass_nothing() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}";
    let files =
        [("good.yaml", ROLLOUT), ("empty.yaml", "# nothing\n---\n"), ("docs/a.txt", ""), ("service.yaml", service)];
    for path in ["-", "empty.yaml", "docs"] {
        lint_folder(&files, &format!("lint -f good.yaml -f {path}"))
            .await
            .assert_failed(1, "there is no manifest here");
    }
    lint_folder(&files, "lint -f service.yaml").await.succeeded();
    lint_folder(&files, "lint --strict -f service.yaml").await.assert_failed(1, "there is no Rollout");
}

#[tokio::test]
async fn version_needs_no_cluster() {
    let expected = format!("kubectl-rollweir: v{}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(run_offline("version --short --cache-dir /none").await.succeeded(), expected);
}

#[tokio::test]
async fn plan_prints_the_pods_and_the_traffic_of_each_step() {
    assert_says(&run_offline("plan -f good.yaml").await.succeeded(), &[" 25 3 8 27.3%\n1 ", "promoted 100 10 0 100%"]);
    let plans: Value = serde_json::from_str(&run_offline("plan -f - --replicas 4 -o json").await.stdout).or_fail();
    assert_eq!([&plans[0]["steps"][0]["canaryPods"], &plans[0]["steps"][0]["stablePods"]], [1, 3]);
    run_offline("plan -f bad.yaml").await.assert_failed(1, "bad.yaml:28");
}

#[tokio::test]
async fn it_completes_for_shells_and_for_kubectl() {
    assert_says(&run_offline("completion bash").await.succeeded(), &["kubectl-rollweir", "promote"]);
    assert!(run_offline("__complete prom").await.succeeded().starts_with("promote End a pause"));
    assert!(run_offline("__complete promote --fu").await.succeeded().starts_with("--full "));
    assert_eq!(run_offline("__complete list -o y").await.succeeded(), "yaml\n:4\n");
}
