//! No reply that is broken, partial or foreign gives a value.

use serde_json::json;

use super::*;

const PAGE: &str = "<GetMetricDataResponse><GetMetricDataResult><MetricDataResults><member><Id>a</Id>\
    <StatusCode>Complete</StatusCode><Values><member>4</member><member>3.5</member></Values></member>\
    </MetricDataResults></GetMetricDataResult></GetMetricDataResponse>";

fn cloudwatch() -> Value {
    json!({"cloudWatch": {"metricDataQueries": [{"id": "a", "expression": "b"}]}})
}

#[track_caller]
fn assert_fails(provider: &Value, status: u16, reply: &str, words: &str) {
    let message = play(provider, status, &[reply]).1.unwrap_err().to_string();
    assert!(message.contains(words), "{provider} on {reply:?}: {message}");
}

#[test]
fn a_page_from_a_proxy_is_named() {
    let others = [cloudwatch(), json!({"prometheus": {"address": "http://a"}})];
    for provider in cases()["providers"].as_object().unwrap().values().chain(&others) {
        assert_fails(provider, 200, "\n<!DOCTYPE html><html><body>Sign in</body></html>", "HTML page");
        assert_fails(provider, 502, "<html>Bad gateway</html>", "502");
    }
}

#[test]
fn no_start_of_a_good_reply_gives_a_value() {
    let all = cases();
    let single = all["cases"].as_object().unwrap().values().filter(|case| case["use"] != "kayenta");
    let good = single
        .map(|case| (all["providers"][case["use"].as_str().unwrap()].clone(), case["replies"][0].as_str().unwrap()));
    for (provider, reply) in good.chain([(cloudwatch(), PAGE)]) {
        // CSV that ends between two rows is whole, as far as its text can tell.
        for end in (0..reply.len()).step_by(3).filter(|end| !reply[..*end].ends_with('\n')) {
            assert!(play(&provider, 200, &[&reply[..end]]).1.is_err(), "{provider} on {:?}", &reply[..end]);
        }
    }
    assert_fails(&all["providers"]["v1"], 200, r#"{"series":[{"pointl"#, "cut short");
    assert_fails(&cloudwatch(), 200, &PAGE[..150], "cut short");
}

#[test]
fn nan_is_named() {
    let providers = &cases()["providers"];
    assert_fails(&providers["v1"], 200, r#"{"series":[{"pointlist":[[1,NaN]]}]}"#, "NaN");
    assert_fails(&providers["graphite"], 200, r#"[{"datapoints":[["NaN",1]]}]"#, "NaN");
    assert_fails(&providers["graphite"], 200, r#"[{"datapoints":[[1e9999,1]]}]"#, "infinity");
    assert_fails(&providers["influxdb"], 200, "#datatype,double\n,_value\n,NaN\n", "NaN");
    assert_fails(&cloudwatch(), 200, &PAGE.replace("3.5", "NaN"), "NaN");
}

#[test]
fn cloudwatch_gives_all_of_the_points_or_none() {
    assert_eq!(play(&cloudwatch(), 200, &[PAGE]).1.unwrap().text.unwrap(), "[[4 3.5]]");
    let paged = PAGE.replace("</MetricDataResults>", "</MetricDataResults><NextToken>more</NextToken>");
    assert_fails(&cloudwatch(), 200, &paged, "first of several pages");
    assert_fails(&cloudwatch(), 200, &PAGE.replace("Complete", "Forbidden"), "Forbidden");

    let refusal =
        "<ErrorResponse><Error><Code>Throttling</Code><Message>Rate exceeded</Message></Error></ErrorResponse>";
    assert_fails(&cloudwatch(), 400, refusal, "Throttling: Rate exceeded");
    let query = Kind::named("cloudWatch").unwrap().metric("", json!({})).unwrap().query;
    assert!(query.is_throttled(&Reply { status: StatusCode::BAD_REQUEST, body: refusal.into() }));
}

#[test]
fn of_many_groups_those_at_both_ends_are_shown() {
    let tags = Vec::from_iter((0..300).map(|number| [format!("host{number}")]));
    let columns =
        json!([{"type": "group", "values": tags}, {"type": "number", "values": Vec::from_iter((0..300).rev())}]);
    let reply = json!({"data": {"attributes": {"columns": columns}}}).to_string();
    let metadata = play(&cases()["providers"]["v2"], 200, &[&reply]).1.unwrap().metadata;
    let groups: Vec<Value> = serde_json::from_str(metadata.get("groups").unwrap()).unwrap();
    assert_eq!(json!([groups.len(), groups[0]["name"], groups[99]["name"]]), json!([100, "host299", "host0"]));
    assert_eq!(metadata.get("groups_truncated"), Some("true"));
}
