//! Conditions and range times give the outcomes that Argo's evaluator gave.

use jiff::Timestamp;
use rollweir_expr::{MetricValue, condition, time};
use serde_json::{Value, json};

fn recorded(section: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(rollweir_tests::reference_data("argo/expressions.json")).unwrap();
    let cases = serde_json::from_str::<Value>(&text).unwrap()[section].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

fn result_of(case: &Value) -> MetricValue {
    let float = |sample: &Value| sample.as_f64().unwrap_or_else(|| sample.as_str().unwrap().parse().unwrap());
    let result = &case["result"];
    match case["type"].as_str().unwrap() {
        "float" => MetricValue::Float(float(result)),
        "floats" => MetricValue::Floats(result.as_array().unwrap().iter().map(float).collect()),
        "json" => MetricValue::Json(result.clone().into()),
        "string" => MetricValue::Text(result.as_str().unwrap().to_owned()),
        other => panic!("unknown type of result: {other}"),
    }
}

fn assert_outcomes(section: &str, evaluate: impl Fn(&Value) -> Result<Value, rollweir_expr::Error>) {
    let mismatches: Vec<String> = recorded(section)
        .iter()
        .map(|case| (case, evaluate(case)))
        .filter(|(case, ours)| case["outcome"] != ours.clone().unwrap_or(json!("error")))
        .map(|(case, ours)| format!("{case} gave {ours:?}"))
        .collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn every_condition_has_argos_outcome() {
    assert_outcomes("cases", |case| {
        condition(case["condition"].as_str().unwrap(), &result_of(case), Timestamp::UNIX_EPOCH).map(Value::from)
    });
}

#[test]
fn every_time_has_argos_value() {
    assert_outcomes("times", |case| {
        time(case["expression"].as_str().unwrap(), Timestamp::UNIX_EPOCH).map(|time| json!(time.to_string()))
    });
}
