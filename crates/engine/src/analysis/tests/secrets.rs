//! A Secret reaches the request and nothing else.

use super::*;

const SECRET: &str = "hunter2-swordfish";

fn prepare(metric: Value) -> (Bench, Probe, Prepared) {
    let token = json!({"name": "token", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}});
    let unused = json!({"name": "unused", "valueFrom": {"secretKeyRef": {"name": "other", "key": "k"}}});
    let mut bench = Bench::new(json!({"metrics": [web("m", metric)], "args": [token, unused]}));
    let probe = bench.begin().remove(0);
    let mut secrets = Secrets::default();
    assert_eq!(probe.secrets.len(), 1);
    probe.secrets.iter().for_each(|reference| secrets.insert(reference.clone(), format!("{SECRET}\n")));
    let prepared = probe.prepare(secrets, START).unwrap();
    (bench, probe, prepared)
}

fn saved(mut bench: Bench, probe: &Probe, outcome: Outcome) -> String {
    bench.memory.finish(probe, outcome);
    bench.write();
    let status = bench.status().to_string();
    assert!(!status.contains("hunter2") && !status.contains("swordfish"), "{status}");
    status
}

#[test]
fn an_echoed_header_is_masked_even_where_the_value_is_cut() {
    let headers = json!([{"key": "Authorization", "value": "Bearer {{args.token}}"}]);
    let (bench, probe, prepared) = prepare(json!({"provider": {"web": {"url": "http://a", "headers": headers}}}));
    let Request::Http(metric, occasion) = &prepared.request else { panic!("not a web request") };
    assert_eq!(metric.query.call(occasion).unwrap().headers["authorization"], format!("Bearer {SECRET}"));
    let echo = MetricValue::Text(format!("{}{SECRET}", "x".repeat(4088)));
    let outcome = prepared.judge(&Reading { metadata: [("warnings", SECRET)].into(), ..echo.into() }, START);
    assert!(saved(bench, &probe, outcome).contains("x*****"));
}

#[test]
fn a_query_and_the_pieces_that_a_parser_quotes_are_masked() {
    let provider = json!({"web": null, "prometheus": {"query": "up{{args.token}}"}});
    let (bench, probe, prepared) = prepare(json!({"provider": provider}));
    let outcome = prepared.failed("parse error: unexpected identifier \"swordfish\"", START);
    assert!(saved(bench, &probe, outcome).contains(r#""ResolvedPrometheusQuery":"up*****""#));
}

#[test]
fn an_error_in_a_condition_that_holds_a_secret_gives_no_detail() {
    let (bench, probe, prepared) = prepare(json!({"successCondition": "result == {{args.token}}"}));
    let outcome = prepared.judge(&MetricValue::Float(1.0).into(), START);
    assert!(saved(bench, &probe, outcome).contains("could not evaluate successCondition"));
}

#[test]
fn a_missing_secret_ends_the_run() {
    let (mut bench, probe, _) = prepare(json!({"successCondition": "result == {{args.token}}"}));
    bench.memory.finish(&probe, Outcome::missing_secret("secret 's' not found"));
    assert_eq!(bench.finish(), ("Error", "Unable to resolve metric arguments: secret 's' not found"));
}

#[test]
fn a_derived_credential_is_masked_in_a_run_without_secrets() {
    let probe = Bench::of(json!({}), &[]).begin().remove(0);
    let mut prepared = probe.prepare(Secrets::default(), START).unwrap();
    prepared.hide(vec!["dTpw/+==".to_owned()]);
    let Outcome::Measured(measured) = prepared.failed("bad Basic dTpw&#x2F;%2B==", START) else { panic!("unresolved") };
    assert_eq!(measured.message, "bad Basic *****");
}
