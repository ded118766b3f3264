//! Schedules, selectors and orders. Fleets are played in the engine's simulator.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::{Rollout, StringMap};
use serde_json::{Value, json};

use crate::orders::Orders;
use crate::window::Window;
use crate::{Gatekeeper, Rules, Selector};

fn at(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn window(mut fields: Value) -> Window {
    json_patch::merge(&mut fields, &json!({"name": "w", "timeZone": "Europe/Berlin"}));
    serde_json::from_value(fields).unwrap()
}

#[test]
fn a_window_begins_by_the_local_clock_and_lasts_real_hours_across_daylight_saving() {
    let weekend = window(json!({"deny": "0 17 * * FRI", "duration": "63h"}));
    for (now, outlook) in [
        ("2027-03-19T15:59:59.9Z", "open until Fri 2027-03-19 17:00 CET, then closed until Mon 2027-03-22 08:00 CET"),
        ("2027-03-26T16:00:00Z", "closed until Mon 2027-03-29 09:00 CEST, then open until Fri 2027-04-02 17:00 CEST"),
        ("2027-10-31T01:30:00Z", "closed until Mon 2027-11-01 07:00 CET, then open until Fri 2027-11-05 17:00 CET"),
    ] {
        assert_eq!(weekend.outlook(at(now), 2), outlook);
    }
}

#[test]
fn a_start_that_the_clock_skips_or_repeats_happens_once() {
    let nightly = window(json!({"allow": "30 2 * * *", "duration": "20m"}));
    let spring = "closed until Sun 2027-03-28 03:00 CEST, then open until Sun 2027-03-28 03:20 CEST, \
                  then closed until Mon 2027-03-29 02:30 CEST";
    assert_eq!(nightly.outlook(at("2027-03-27T12:00:00Z"), 3), spring);
    let autumn = "closed until Sun 2027-10-31 02:30 CEST, then open until Sun 2027-10-31 02:50 CEST, \
                  then closed until Mon 2027-11-01 02:30 CET";
    assert_eq!(nightly.outlook(at("2027-10-30T12:00:00Z"), 3), autumn);
}

#[test]
fn a_state_holds_until_the_time_that_it_names_and_then_changes() {
    let mut random = fastrand::Rng::with_seed(1);
    let lines = ["30 2 * * *", "0 2,14 * * *", "*/20 * * * SUN", "0 0 * * *", "45 1 * * MON-SUN", "0 3 L * *"];
    let zones = ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "America/New_York"];
    let changes =
        ["2027-03-28T01:00Z", "2027-10-31T01:00Z", "2027-09-05T04:00Z", "2027-04-03T15:00Z", "2027-11-07T06:00Z"];
    for _ in 0..3000 {
        let fields = json!({
            "name": "w",
            "deny": random.choice(lines),
            "duration": format!("{}m", random.choice([10, 45, 90, 600]).unwrap()),
            "timeZone": random.choice(zones),
        });
        let window: Window = serde_json::from_value(fields.clone()).unwrap();
        let now = at(random.choice(changes).unwrap()) + SignedDuration::from_millis(random.i64(-9_000_000..9_000_000));
        let state = window.state(now);
        let until = state.until.unwrap();
        assert!(until > now, "{fields} at {now}");
        let between = now + now.duration_until(until).mul_f64(random.f64());
        assert_eq!(window.state(between), state, "{fields} at {now} and {between}");
        assert_ne!(window.state(until).is_closed, state.is_closed, "{fields} at {now}");
    }
}

fn closed(windows: Value, orders: &[(&str, &str)], now: &str) -> Option<String> {
    let rules: Rules = serde_json::from_value(json!({"windows": windows})).unwrap();
    rules.check().unwrap();
    let data: BTreeMap<_, _> = orders.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    let metadata = json!({"namespace": "shop", "name": "web", "labels": {"tier": "prod"}});
    let status = json!({"stableRS": "old", "currentPodHash": "new"});
    let rollout: Rollout = serde_json::from_value(json!({"metadata": metadata, "status": status})).unwrap();
    let mut keeper = Gatekeeper::default();
    keeper.configure(rules, Orders::read(&data), at(now));
    keeper.see(&rollout, at(now));
    keeper.decide(at(now));
    Some(keeper.clearance(&rollout, at(now))?.closed?.message)
}

#[test]
fn any_window_that_allows_opens_unless_one_denies_and_the_opening_named_is_the_real_one() {
    let windows = json!([
        {"name": "morning", "allow": "0 9 * * MON-FRI", "duration": "3h"},
        {"name": "evening", "allow": "0 20 * * *", "duration": "1h", "selector": "tier=prod"},
        {"name": "holidays", "from": "2027-12-24", "until": "2027-12-27 10:00"},
        {"name": "others", "deny": "* * * * *", "duration": "1h", "namespaces": ["bank"]},
    ]);
    for (now, message) in [
        ("2027-12-23T09:00Z", None),
        ("2027-12-23T12:00Z", Some("evening is closed until Thu 2027-12-23 20:00 UTC")),
        ("2027-12-23T20:59Z", None),
        ("2027-12-23T21:00Z", Some("morning is closed until Mon 2027-12-27 10:00 UTC")),
        ("2027-12-24T09:00Z", Some("holidays is closed until Mon 2027-12-27 10:00 UTC")),
    ] {
        assert_eq!(closed(windows.clone(), &[], now), message.map(|it| format!("the release window {it}")), "{now}");
    }
    let always = json!([{"name": "w", "deny": "* * * * *", "duration": "1h"}]);
    assert!(closed(always, &[], "2027-01-01T00:00Z").unwrap().ends_with("with no opening in sight"));
}

#[test]
fn a_freeze_holds_what_it_selects_until_it_ends_and_one_that_is_garbled_holds_everything() {
    let frozen = |text, now| closed(json!([]), &[("freeze.1", text)], now);
    let freeze = r#"{"reason": "incident", "selector": "tier=prod", "until": "2027-01-01T12:00:00Z"}"#;
    assert_eq!(
        frozen(freeze, "2027-01-01T11:00Z").unwrap(),
        "releases are frozen until Fri 2027-01-01 12:00 UTC: incident"
    );
    assert_eq!(frozen(freeze, "2027-01-01T12:00Z"), None);
    assert_eq!(frozen(r#"{"reason": "x", "namespaces": ["bank"]}"#, "2027-01-01T11:00Z"), None);
    assert!(frozen(r#"{"selectr": "a=b"}"#, "2027-01-01T11:00Z").unwrap().contains("freeze.1 cannot be read"));
}

#[test]
fn a_selector_reads_as_in_kubectl() {
    let labels = StringMap::from([("tier", "prod"), ("example.com/team", "shop"), ("empty", "")]);
    let matches = |text: &str| text.parse::<Selector>().map(|selector| selector.matches(&labels)).ok();
    for text in
        ["", " tier = prod ", "tier==prod,!old", "tier in (dev, prod),example.com/team", "x!=y", "x notin(y)", "empty="]
    {
        assert_eq!(matches(text), Some(true), "{text}");
    }
    for text in ["tier=dev", "tier=prod,old", "tier notin (prod)", "!tier"] {
        assert_eq!(matches(text), Some(false), "{text}");
    }
    for text in ["tier: prod", "tier=prod,", "tier in (a", "tier in a", "=prod", "a=b=c", "tier>1", "a=b c=d", "tier=*"]
    {
        assert_eq!(matches(text), None, "{text}");
    }
}

#[test]
fn whatever_is_typed_is_refused_or_reads_back_the_same() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = [
        "a", "b/c", "=", "!", ",", "(", ")", " ", " in ", " notin ", "é", "-", "*", "5", "L", "#", "/", "FRI", "@daily",
    ];
    let mut read = 0;
    for _ in 0..3000 {
        let text: String = (0..random.usize(1..10)).map(|_| random.choice(pieces).unwrap()).collect();
        if let Ok(selector) = text.parse::<Selector>() {
            read += 1;
            assert_eq!(selector.to_string().parse::<Selector>().unwrap().to_string(), selector.to_string(), "{text}");
        }
        let line = format!("{} {text} * *", random.choice(["* *", "0 0"]).unwrap());
        if let Ok(window) = serde_json::from_value::<Window>(json!({"name": "w", "deny": line, "duration": "1s"})) {
            assert!(window.state(at("2027-01-01T00:00Z")).until.is_some(), "{line}");
        }
    }
    assert!(read > 50);
}
