use std::sync::Arc;

use rollweir_api::analysis::AnalysisTemplate;
use serde_json::{Value, json};

use super::{ids, rollout};
use crate::{Concern, of_rollout, of_template};

/// One web metric, with `fields` merged in. `x` and `y` are open arguments, and `key` is a Secret's.
fn template(fields: Value) -> Arc<AnalysisTemplate> {
    let mut metric = json!({"name": "m", "provider": {"web": {"url": "http://a/", "jsonPath": "{$.v}"}}});
    json_patch::merge(&mut metric, &fields);
    let secret = json!({"name": "key", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}});
    let args = json!([{"name": "x"}, {"name": "y"}, {"name": "unset", "value": ""}, secret]);
    serde_json::from_value(json!({"metadata": {"name": "t"}, "spec": {"args": args, "metrics": [metric]}})).unwrap()
}

fn web(fields: Value) -> Value {
    json!({"provider": {"web": fields}})
}

fn passes_if(condition: &str) -> Value {
    json!({"successCondition": condition})
}

fn prometheus(query: &str, condition: &str) -> Value {
    json!({"successCondition": condition, "provider": {"web": null, "prometheus": {"address": "http://p", "query": query}}})
}

#[test]
fn a_template_is_faulted_only_for_what_no_argument_could_mend() {
    let with_token = json!({"authentication": {"oauth2": {"tokenUrl": "http://t"}}, "headers": [{"key": "Tenant"}]});
    for (fields, expected) in [
        (passes_if("result >= 0.95"), ""),
        (passes_if("result >= 0.95 and ("), "broken-analysis"),
        (passes_if("asFlot(result) > 1"), "broken-analysis"),
        (passes_if("$env.result > 1"), "broken-analysis"),
        (passes_if("result {{args.x}} {{ args.y }}"), ""),
        (passes_if("{{args.x}}"), ""),
        (passes_if("result > {{args.unset}}"), ""),
        (passes_if("result > {{args.x}} and ("), "broken-analysis"),
        (passes_if("result > {{args.z}}"), "broken-analysis"),
        (web(json!({"jsonPath": "$.v"})), "broken-analysis"),
        (web(json!({"jsonPath": "{{args.x}}", "url": "{{args.y}}"})), ""),
        (json!({"count": "many"}), "broken-analysis"),
        (json!({"provider": {"web": null, "plugin": {"acme/x": {}}}}), ""),
        (json!({"provider": {"web": null, "datadog": {"queries": {"a": "q"}}}}), "broken-analysis"),
        (
            json!({"successCondition": "all(result, # < 1)", "provider": {"web": null, "prometheus": {}}}),
            "passes-without-data",
        ),
        (web(json!({"authentication": {"basicAuth": {"username": "u", "password": "p"}}})), "basic-auth-sent"),
        (web(json!({"authentication": {"basicAuth": {}}})), ""),
        (web(json!({"authentication": {"basicAuth": {"username": "u"}}, "headers": [{"key": "Authorization"}]})), ""),
        (json!({"provider": {"web": null, "prometheus": with_token}}), "token-headers"),
        (web(json!({"url": "http://a/?token={{args.key}}"})), "secret-escaped"),
        (web(json!({"headers": [{"key": "Token", "value": "{{args.key}}"}]})), ""),
        (json!({"successCondition": "result == 'ok'", "provider": {"web": {"jsonPath": null}}}), "reply-not-json"),
        (prometheus("up", "asInt(result[0]) > 0"), "as-int"),
        (json!({"interval": "200ms", "count": 2}), "short-interval"),
    ] {
        assert_eq!(ids(&of_template(&template(fields.clone()).spec)), expected, "{fields}");
    }
}

fn in_step(step: Value, fields: Value) -> Vec<Concern> {
    of_rollout(&rollout(json!({"steps": [step]})), None, &|_| Some(template(fields.clone())))
}

fn given(x: Value, fields: Value) -> Vec<Concern> {
    let x = if x.is_string() { json!({"name": "x", "value": x}) } else { json!({"name": "x", "valueFrom": x}) };
    in_step(
        json!({"analysis": {"templates": [{"templateName": "t"}], "args": [x, {"name": "y", "value": "1"}]}}),
        fields,
    )
}

#[test]
fn an_argument_is_reported_where_escaping_changes_its_meaning() {
    let url = |url: &str| web(json!({"url": url}));
    let json_body = web(json!({"method": "POST", "body": r#"{"v": "{{args.x}}"}"#}));
    for (value, fields, expected) in [
        ("a%20b", url("http://a/?v={{args.x}}"), "argument-escaped"),
        ("a=1&b=2", url("http://a/?{{args.x}}"), "argument-escaped"),
        ("ready?full=1", url("http://a/{{args.x}}/b"), "argument-escaped"),
        ("up{job=\"a/b:c\"}", url("http://a/?query={{args.x}}"), ""),
        ("v1/ready", url("http://a/{{args.x}}"), ""),
        ("web.shop:8080", url("http://{{args.x}}/"), ""),
        (r#"a\"b"#, json_body.clone(), "argument-escaped"),
        ("a b", json_body, ""),
        (r#"a",code="200"#, prometheus(r#"up{job="{{args.x}}"}"#, "true"), "argument-escaped"),
        ("a|b", prometheus(r#"up{job=~"{{args.x}}"}"#, "true"), ""),
    ] {
        let concerns = given(value.into(), fields);
        assert_eq!(ids(&concerns), expected, "{value}");
        assert!(concerns.iter().all(|concern| !concern.detail.contains(value)));
    }
}

#[test]
fn a_rollout_is_faulted_for_its_arguments_and_not_again_for_its_template() {
    let field = |path: &str| json!({"fieldRef": {"fieldPath": path}});
    for (value, fields, expected) in [
        (json!("0.9"), passes_if("result > {{args.x}}"), ""),
        (json!("1"), passes_if("result > {{args.unset}}"), "broken-analysis"),
        (json!("90%"), passes_if("result > {{args.x}}"), "broken-analysis"),
        (json!("often"), json!({"count": "{{args.x}}", "interval": "1m"}), "broken-analysis"),
        (json!("1"), passes_if("result > {{args.x}} and ("), ""),
        (json!({"podTemplateHashValue": "Latest"}), passes_if("result == '{{args.x}}'"), ""),
        (field("status.canary.weights.canary.weight"), passes_if("result > {{args.x}}"), ""),
        (field("spec.absent"), json!({}), "broken-analysis"),
    ] {
        assert_eq!(ids(&given(value.clone(), fields)), expected, "{value}");
    }
    let args = json!([{"name": "x", "value": "1"}, {"name": "y", "value": "1"}, {"name": "key", "value": "k"}]);
    let step = json!({"analysis": {"templates": [{"templateName": "t"}], "args": args}});
    assert_eq!(ids(&in_step(step, json!({}))), "secret-overridden");
}

#[test]
fn an_experiments_analyses_are_checked_with_its_placeholders() {
    let with = |args: Value| {
        let analyses = json!([{"name": "a", "templateName": "t", "args": args}]);
        in_step(
            json!({"experiment": {"templates": [{"name": "new", "specRef": "canary"}], "analyses": analyses}}),
            json!({}),
        )
    };
    let args = |x: &str| json!([{"name": "x", "value": x}, {"name": "y", "value": "1"}]);
    assert_eq!(with(args("{{templates.new.podTemplateHash}}")), []);
    let misspelt = with(args("{{templates.neu.podTemplateHash}}"));
    assert_eq!(
        (&*ids(&misspelt), &*misspelt[0].field),
        ("broken-experiment", "spec.strategy.canary.steps[0].experiment.analyses[0].args")
    );
    assert!(with(json!([]))[0].detail.contains("args.x"));
}
