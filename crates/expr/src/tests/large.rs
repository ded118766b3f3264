//! Large JSON, which is read in place, means what small JSON means.

use serde_json::{Value, json};

use super::{assert_all_hold, now};
use crate::{Document, Error, JsonPath, Meter, MetricValue, NotADocument, condition, condition_within};

fn parsed(text: String) -> Document {
    Document::parse(text).ok().unwrap()
}

fn repeated(element: &str, count: usize) -> Document {
    parsed(format!("[{element}{}]", format!(",{element}").repeat(count - 1)))
}

#[test]
fn every_element_of_four_megabytes_can_be_judged() {
    let document = repeated(r#"{"a":1}"#, 520_000);
    let last = JsonPath::parse("{$[?(@.a==1)].a}").unwrap().first_match(&document, Meter::FULL);
    assert_eq!(last, Ok(json!(1).into()));
    let result = MetricValue::Json(document);
    assert_all_hold(&result, &["len(result) == 520000 && all(result, .a == 1)"]);
    assert_eq!(condition_within(Meter::QUICK, "len(result) > 0", &result, now()), Err(Error::TooMuchWork));
    assert!((101..120).contains(&result.text_up_to(100).len()));
    assert_eq!(size_of::<crate::Value>(), 16);
}

#[test]
fn what_a_predicate_unpacks_is_paid_for_only_while_it_is_kept() {
    let element = r#"{"name": "pod-12345", "tags": ["a", "b"], "state": {"ms": 123, "ok": true}}"#;
    let result = MetricValue::Json(repeated(element, 50_000));
    assert_all_hold(&result, &["all(result, .state.ok && len(.tags) == 2)"]);
    assert_eq!(condition("len(map(result, [.tags, .tags])) > 0", &result, now()), Err(Error::TooMuchWork));
}

#[test]
fn a_packed_object_behaves_as_an_unpacked_one() {
    let element = r#"{"n": 0, "n": 2, "s\u0041": "x\"]", "list": [1, {"deep": null}], "map": {"k": true}, "e": {}}"#;
    let (small, large) = (MetricValue::Json(repeated(element, 2)), MetricValue::Json(repeated(element, 4_000)));
    assert!(large.to_value(&mut Meter::FULL.clone()).unwrap().list().unwrap()[0].packed().is_some());
    let source = r#"let it = result[0]; it.n == 2 && it.sA == 'x"]' && it["list"][1].deep == nil && it.map.k
        && it.absent == nil && "n" in it && "z" not in it && len(it) == 5 && len(it.e) == 0 && it == result[1]
        && it.map == {k: true} && it != it.map && keys(it)[0] == "e" && values(it.map) == [true] && type(it) == "map"
        && toPairs(it.map) == [["k", true]] && string(it.map) == "map[k:true]" && fromJSON(toJSON(it)) == it
        && get(it, "n") == 2 && len(uniq(take(result, 2))) == 1"#;
    assert_all_hold(&small, &[source]);
    assert_all_hold(&large, &[source]);
    for source in ["result[0][1] == 1", "result[0] > 1", "result[0].list[2] == 1"] {
        assert_eq!(condition(source, &large, now()).unwrap_err(), condition(source, &small, now()).unwrap_err());
    }
}

#[test]
fn what_would_take_too_much_memory_is_refused() {
    let result = MetricValue::Json(repeated("[]", 1_300_000));
    assert_eq!(condition("len(result) > 0", &result, now()), Err(Error::ResultTooLarge));
    assert!(matches!(Document::parse("[".repeat(128) + &"]".repeat(128)), Err(NotADocument::TooDeep)));
}

fn arbitrary(random: &mut fastrand::Rng, depth: u8) -> Value {
    let text = |random: &mut fastrand::Rng| -> String {
        (0..random.usize(..4))
            .map(|_| random.choice(['"', '\\', ']', '}', '[', ',', ':', ' ', 'é', '\n']).unwrap())
            .collect()
    };
    match random.u8(..if depth == 0 { 4 } else { 7 }) {
        0 => Value::Null,
        1 => random.bool().into(),
        2 => random.i16(..).into(),
        3 => text(random).into(),
        4 => (0..random.u8(..4)).map(|_| arbitrary(random, depth - 1)).collect(),
        _ => (0..random.u8(..4)).map(|_| (text(random), arbitrary(random, depth - 1))).collect(),
    }
}

#[test]
fn any_json_reads_back_as_it_was_written() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2_000 {
        let value = arbitrary(&mut random, 4);
        for text in [value.to_string(), format!(" {value:#}\r\n")] {
            assert_eq!(MetricValue::Json(parsed(text)).text(), value.to_string());
        }
    }
}
