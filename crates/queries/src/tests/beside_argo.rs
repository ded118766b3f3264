//! The same metrics and replies give the requests and measurements that Argo Rollouts' providers were recorded giving.

use jiff::Timestamp;
use serde_json::json;

use super::*;

fn described(call: &Call) -> Value {
    let keys = call.headers.iter().filter(|(name, _)| *name != "content-type");
    json!({
        "line": format!("{} {}", call.method, call.url.path()),
        "query": Value::from_iter(call.url.query_pairs()),
        "keys": Value::from_iter(keys.map(|(name, value)| (name.as_str(), value.to_str().unwrap()))),
        "body": call.body.as_ref().map(|body| serde_json::from_str::<Value>(body).unwrap()),
    })
}

/// Takes out what means nothing: the layout of GraphQL, the order of a map, and a time that Argo took from the clock.
fn essence(mut request: Value) -> Value {
    if let Some(Value::String(query)) = request.pointer_mut("/body/query") {
        query.retain(|character| !character.is_whitespace());
    }
    if let Some(Value::Array(queries)) = request.pointer_mut("/body/data/attributes/queries") {
        queries.sort_by_key(|query| query["name"].to_string());
    }
    for field in ["start", "end"] {
        request.pointer_mut(&format!("/body/variables/duration/{field}")).map(Value::take);
    }
    request
}

fn phase(reading: &Result<Reading, Error>, condition: &str) -> String {
    let Ok(reading) = reading else { return "Error".to_owned() };
    let judged = rollweir_expr::condition(condition, &reading.value, Timestamp::UNIX_EPOCH);
    let judged = judged.map_or("Error", |holds| if holds { "Successful" } else { "Failed" });
    reading.verdict.map_or(judged.to_owned(), |verdict| verdict.to_string())
}

#[test]
fn requests_and_measurements_are_argos_but_where_a_case_says_otherwise() {
    let (all, argos) = (cases(), serde_json::from_str::<Value>(include_str!("argo.json")).unwrap());
    for (name, case) in all["cases"].as_object().unwrap() {
        let replies = Vec::from_iter(case["replies"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
        let status = case["status"].as_u64().unwrap_or(200) as u16;
        let (calls, reading) = play(&all["providers"][case["use"].as_str().unwrap()], status, &replies);
        let argo = &argos[name];
        let theirs = Vec::from_iter(argo["requests"].as_array().unwrap().iter().cloned().map(essence));
        assert_eq!(Vec::from_iter(calls.iter().map(described).map(essence)), theirs, "{name}");

        let phase = phase(&reading, case["passes"].as_str().unwrap());
        assert_eq!(reading.as_ref().is_ok_and(|it| it.lacks_data), case["lacksData"] == true, "{name}");
        match (&case["differs"], reading) {
            (Value::Array(ours), Err(error)) => {
                assert!(phase == ours[0] && phase != argo["phase"], "{name}");
                assert!(error.to_string().contains(ours[1].as_str().unwrap()), "{name}: {error}");
            }
            (Value::Null, Ok(reading)) if phase != "Error" => {
                let value = reading.text.unwrap_or_else(|| reading.value.text());
                assert_eq!(
                    json!([phase, value, reading.metadata]),
                    json!([argo["phase"], argo["value"], argo["metadata"]]),
                    "{name}"
                );
            }
            (differs, _) => assert!(differs.is_null() && phase == argo["phase"], "{name}: {phase}"),
        }
    }
}

#[test]
fn skywalking_is_given_minutes() {
    let (calls, _) = play(&cases()["providers"]["skywalking"], 200, &["{}"]);
    let duration = json!({"start": "2026-03-09 1425", "end": "2026-03-09 1430", "step": "MINUTE"});
    assert_eq!(described(&calls[0])["body"]["variables"]["duration"], duration);
}
