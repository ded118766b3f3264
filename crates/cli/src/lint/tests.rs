//! What `lint` says about files as people write them, and on which line.

use super::*;
use crate::manifest::parse;

const CLEAN: &str = "\
apiVersion: v1
kind: Service
metadata: {name: web-stable}
spec:
  selector: {app: web}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
spec:
  replicas: 5
  selector:
    matchLabels: &labels
      app: web
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: web
          image: web:1
          env: [{name: PORT, value: '80'}]
  strategy:
    canary:
      stableService: web-stable
      canaryService: in-the-cluster
      steps:
        - setWeight: 20
        - pause: {duration: 5m}
        - analysis: {templates: [{templateName: errors}]}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: errors}
spec:
  metrics:
    - name: errors
      count: 1
      provider: {web: {url: 'http://metrics.test'}}
";

fn lint(text: &str) -> Vec<String> {
    lint_with(Options::default(), text)
}

fn lint_with(options: Options, text: &str) -> Vec<String> {
    let findings = match parse("web.yaml", text) {
        Ok(documents) => {
            documents.iter().flat_map(|document| Linter::with(&documents, options).check(document)).collect()
        }
        Err(failure) => vec![Finding::from(failure)],
    };
    findings.iter().map(|finding| anstream::adapter::strip_str(&finding.to_string()).to_string()).collect()
}

#[test]
fn a_clean_file_passes_however_it_is_saved() {
    let objects: Vec<Value> = parse("", CLEAN).unwrap().into_iter().map(|document| document.object).collect();
    let list = serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects});
    for text in [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("---\n# nothing\n---\n{CLEAN}...\n---\n"),
        CLEAN.replace("setWeight: 20", "setWeight: 20.0 # of 100"),
        format!("{list:#}"),
    ] {
        assert_eq!(parse("", &text).unwrap().len(), 3, "{text}");
        assert_eq!(lint(&text), [""; 0], "{text}");
    }
}

#[test]
fn each_mistake_is_named_with_its_line() {
    for (right, wrong, line, words) in [
        ("setWeight: 20", "setWeight: 120", 29, "error: Rollout/web: spec.strategy.canary.steps[0].setWeight"),
        ("setWeight: 20", "setWeight: '20'", 29, "remove the quotes"),
        ("setWeight: 20", "setWieght: 20", 29, "unknown field; did you mean setWeight?"),
        ("{duration: 5m}", "{duration: 1d}", 30, "a duration such as"),
        ("{duration: 5m}", "", 30, "`pause: {}`"),
        ("'80'", "80", 23, "put it in quotes"),
        ("image:", "imgae:", 22, "warning: Rollout/web: spec.template.spec.containers[0].imgae"),
        ("*labels", "{app: api}", 18, "does not match"),
        ("{app: web}", "{app: api}", 26, "app=api"),
        ("      steps:", "      trafficRouting: {istio: {}}\n      steps:", 28, "exactly one of virtualService"),
        ("count: 1", "interval: 1m", 31, "runs indefinitely"),
        ("count: 1", "initialDelay: soon", 38, "AnalysisTemplate/errors: spec.metrics[0]"),
        ("count: 1", "successCondition: result >= 0.95 and (", 39, "spec.metrics[0].successCondition"),
        ("count: 1", "failureCondition: asFlot(result) > 1", 39, "asFlot"),
        (".test'", ".test', jsonPath: $.ok", 40, "spec.metrics[0].provider.web.jsonPath"),
        ("errors}]}", "errors}], dryRun: [{metricName: erors}]}", 31, "didn't match any metric"),
        ("kind: Rollout", "kind: rollout", 8, "must be written Rollout"),
        ("kind: Rollout", "kind: Rolout", 8, "must be written Rollout"),
        ("argoproj.io/v1alpha1", "apps/v1", 7, "must be argoproj.io/v1alpha1"),
        ("  name: web\n", "  name: Web\n", 10, "is not a name"),
        ("  name: web\n", "  labels: {}\n", 9, "metadata.name: is required"),
        ("  replicas: 5", "  replicas: 5\n  replicas: 6", 13, "replicas"),
        ("replicas: 5", "replicas:\u{a0}5", 13, "line 12 has a no-break space"),
        ("  replicas: 5", "  replicas: [5", 13, "error"),
    ] {
        let findings = lint(&CLEAN.replacen(right, wrong, 1));
        let is_expected = |it: &String| it.starts_with(&format!("web.yaml:{line}: ")) && it.contains(words);
        assert!(matches!(&findings[..], [only] if is_expected(only)), "{wrong}: {findings:?}");
    }
}

const ROUTE: &str = "
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec: {rules: [{backendRefs: [{name: web-stable}, {name: in-the-cluster}]}]}
";

fn routed() -> String {
    CLEAN.replace(
        "      steps:",
        "      trafficRouting: {plugins: {argoproj-labs/gatewayAPI: {httpRoute: web}}}\n      steps:",
    )
}

#[test]
fn a_complete_render_must_hold_all_that_it_names() {
    let strict = |text: &str| lint_with(Options { strict: true, ..Options::default() }, text);
    let whole = format!("{}{ROUTE}---\napiVersion: v1\nkind: Service\nmetadata: {{name: in-the-cluster}}", routed());
    assert_eq!(strict(&whole), [""; 0]);
    for (right, wrong, words) in [
        ("metadata: {name: web-stable}", "metadata: {name: other}", "hold no Service \"web-stable\""),
        ("metadata: {name: errors}", "metadata: {name: other}", "hold no AnalysisTemplate \"errors\""),
        (
            "  metrics:",
            "  templates: [{templateName: more, clusterScope: true}]\n  metrics:",
            "ClusterAnalysisTemplate",
        ),
        ("metadata: {name: web}", "metadata: {name: other}", "httpRoute: these files hold no HTTPRoute \"web\""),
        ("[{name: web-stable}, ", "[", "HTTPRoute \"web\" lacks \"web-stable\""),
    ] {
        let text = whole.replacen(right, wrong, 1);
        assert!(
            matches!(&strict(&text)[..], [only] if only.contains("error: ") && only.contains(words)),
            "{:?}",
            strict(&text)
        );
        assert!(lint(&text).iter().all(|finding| finding.contains("warning: ")), "{:?}", lint(&text));
    }
}

#[test]
fn differences_from_argo_are_reported_only_on_request() {
    let text = routed() + &ROUTE.replace("]}]}", "]}, {backendRefs: [{name: web-stable}, {name: legacy}]}]}");
    assert_eq!(lint(&text), [""; 0]);
    let findings = lint_with(Options { from_argo: true, ..Options::default() }, &text);
    assert!(matches!(&findings[..], [only] if only.ends_with("[rule-left-alone]")), "{findings:?}");
}

#[test]
fn other_projects_kinds_are_left_alone_and_what_is_no_object_is_not() {
    assert_eq!(lint("apiVersion: rollouts.kruise.io/v1beta1\nkind: Rollout\nspec: 1"), [""; 0]);
    assert_eq!(lint("apiVersion: argoproj.io/v1alpha1\nkind: Application"), [""; 0]);
    assert_eq!(lint("\nreplicas: 5"), ["web.yaml:2: error: apiVersion: is required"]);
    assert_eq!(lint("just words").len(), 1);
}

#[test]
fn endless_nesting_and_alias_bombs_are_refused() {
    let bomb: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for text in ["[".repeat(10_000), format!("a0: &a0 x\n{bomb}")] {
        assert!(parse("", &text).is_err());
    }
}
