//! From a Rollout and its templates to a run, or to InvalidSpec.

use rollweir_api::{ReplicaSet, Rollout};

use super::*;

fn rollout(canary: Value) -> Rollout {
    let spec = json!({
        "replicas": 3,
        "selector": {"matchLabels": {"app": "shop"}},
        "template": {"spec": {"containers": [{"image": "shop:v2"}]}},
        "strategy": {"canary": canary},
    });
    serde_json::from_value(json!({"metadata": {"name": "shop", "labels": {"a.b/team": "x"}}, "spec": spec})).unwrap()
}

/// `specs` by name; a cluster's template has a name that starts with `/`.
fn templates(rollout: &Rollout, specs: &Value) -> Templates {
    Templates::for_rollout(rollout, |reference| {
        let name = format!("{}{}", if reference.is_cluster_scope() { "/" } else { "" }, reference.template_name);
        serde_json::from_value(json!({"metadata": {"name": name}, "spec": specs.get(&name)?})).ok()
    })
}

fn revision(hash: &str) -> ReplicaSet {
    let metadata =
        json!({"labels": {"rollouts-pod-template-hash": hash}, "annotations": {"rollout.argoproj.io/revision": "2"}});
    serde_json::from_value(json!({"metadata": metadata})).unwrap()
}

#[test]
fn nested_templates_are_flattened_once_each_and_given_their_arguments() {
    let field = |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
    let args = json!([
        {"name": "value", "value": "given"},
        {"name": "hash", "valueFrom": {"podTemplateHashValue": "Stable"}},
        field("team", "metadata.labels['a.b/team']"),
        field("image", "spec.template.spec.containers[0].image"),
        field("size", "spec.replicas"),
        {"name": "undeclared", "value": "dropped"},
    ]);
    let rollout = rollout(json!({"steps": [{"analysis": {"templates": [{"templateName": "outer"}], "args": args}}]}));
    let declared = ["value", "hash", "team", "image", "size"].map(|name| json!({"name": name}));
    let specs = json!({
        "outer": {"templates": [{"templateName": "shared", "clusterScope": true}, {"templateName": "inner"}], "args": declared},
        "inner": {"metrics": [web("inner", json!({}))], "templates": [{"templateName": "outer"}]},
        "/shared": {"metrics": [web("shared", json!({}))], "args": [{"name": "value", "value": "default"}]},
    });
    let templates = templates(&rollout, &specs);
    assert_eq!(validate_references(&rollout, &templates, &none_configured()), Ok(()));

    let update = Update { rollout: &rollout, stable: &revision("old"), latest: &revision("new") };
    let (purpose, analysis) = (RunPurpose::Step(0), rollout.spec.steps()[0].analysis.as_ref().unwrap());
    let write = update.new_run(purpose, analysis, &templates, &update.run_name(purpose)).unwrap();
    let Verb::Create(run) = write.verb else { panic!("not a creation") };
    let column = |list: &str, field: &str| {
        run["spec"][list].as_array().unwrap().iter().map(|it| it[field].clone()).collect::<Value>()
    };
    assert_eq!(write.name, "shop-new-2-0");
    assert_eq!(column("metrics", "name"), json!(["inner", "shared"]));
    assert_eq!(column("args", "value"), json!(["given", "old", "x", "shop:v2", "3"]));
    let labels = json!({"app": "shop", "rollout-type": "Step", "rollouts-pod-template-hash": "new", "step-index": "0"});
    assert_eq!(run["metadata"]["labels"], labels);
}

#[test]
fn a_run_has_the_labels_of_a_selector_that_came_from_a_workload() {
    let mut rollout = rollout(json!({"analysis": {"templates": [{"templateName": "check"}]}}));
    let mut latest = revision("new");
    latest.spec.selector = rollout.spec.selector.take().unwrap();
    let templates = templates(&rollout, &json!({"check": {"metrics": [web("m", json!({}))]}}));
    let reference = serde_json::from_value(json!({"templates": [{"templateName": "check"}]})).unwrap();
    let update = Update { rollout: &rollout, stable: &revision("old"), latest: &latest };
    let write = update.new_run(RunPurpose::Background, &reference, &templates, "run").unwrap();
    assert!(matches!(write.verb, Verb::Create(run) if run["metadata"]["labels"]["app"] == "shop"));
}

#[test]
fn faults_of_templates_make_the_rollout_invalid_some_only_outside_background_analysis() {
    let metric = web("m", json!({}));
    let secret = json!({"secretKeyRef": {"name": "s", "key": "k"}});
    for (spec, cause, in_background_too) in [
        (json!({"templates": [{"templateName": "absent"}]}), "AnalysisTemplate 'absent' not found", true),
        (json!({"metrics": [metric], "args": [{"name": "open"}]}), "args.open was not resolved", true),
        (json!({"args": [{"name": "a", "value": "1"}, {"name": "a", "value": "2"}]}), "different values", true),
        (json!({"args": [{"name": "a", "value": "x".repeat(1_500_000)}]}), "that a run can hold", true),
        (json!({"metrics": [metric, metric]}), "two metrics have the same name", true),
        (json!({"dryRun": [{"metricName": "m"}, {"metricName": "m"}]}), "two dry-run rules", true),
        (json!({"metrics": [{"name": "m", "provider": {"plugin": {"acme/x": {}}}}]}), "the metric plugin acme/x", true),
        (json!({"metrics": [web("m", json!({"interval": "1m"}))]}), "runs indefinitely", false),
        (json!({"metrics": [web("{{args.x}}", json!({}))]}), "failed to resolve {{args.x}}", false),
        (json!({"args": [{"name": "a", "value": "1", "valueFrom": secret}]}), "both value and valueFrom", false),
    ] {
        let verdict = |canary: Value| {
            let rollout = rollout(canary);
            validate_references(&rollout, &templates(&rollout, &json!({"t": spec})), &none_configured())
                .map_err(|error| error.to_string())
        };
        let analysis = json!({"analysis": {"templates": [{"templateName": "t"}]}});
        let error = verdict(json!({"steps": [analysis]})).unwrap_err();
        assert!(
            error.starts_with("spec.strategy.canary.steps[0].analysis.templates: ") && error.contains(cause),
            "{error}"
        );
        assert_eq!(verdict(analysis).is_err(), in_background_too, "{cause}");
    }
}

#[test]
fn a_template_is_checked_as_far_as_its_open_arguments_allow() {
    let check = |metric: Value| {
        let spec = json!({"metrics": [web("m", metric)], "args": [{"name": "n"}]});
        validate_template(&serde_json::from_value(spec).unwrap()).is_ok()
    };
    assert!(check(json!({"count": 3, "interval": "{{args.n}}s"})));
    assert!(!check(json!({"count": 3, "successCondition": "result > {{args.n}}"})));
    assert!(!check(json!({"interval": "{{args.other}}"})));
}
