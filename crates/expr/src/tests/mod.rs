//! The language as a user meets it: a source and a result go in, an outcome or a message comes out.

mod large;

use jiff::Timestamp;
use serde_json::json;

use crate::{Error, MetricValue, check_condition, condition, time};

fn now() -> Timestamp {
    "2025-03-09T14:37:21Z".parse().unwrap()
}

fn reply() -> MetricValue {
    MetricValue::Json(
        json!({
            "code": 200, "state": "ok", "empty": [], "at": "2025-03-09T14:30:00Z",
            "checks": [{"name": "db", "ms": 14, "up": true}, {"name": "cache", "ms": 3, "up": false}],
        })
        .into(),
    )
}

fn assert_all_hold(result: &MetricValue, sources: &[&str]) {
    for source in sources {
        assert_eq!(condition(source, result, now()), Ok(true), "{source}");
    }
}

#[test]
fn operators_bind_and_convert_as_in_go() {
    assert_all_hold(
        &MetricValue::Float(12.0),
        &[
            "-2 ** 2 == -4 && 2 ** 3 ** 2 == 512 && 7 / 2 == 3.5 && -7 % 2 == -1",
            "0 < result <= 12 < 13 and not (1 < 0 < result)",
            "result in 1..20 && result not in [1, 2] && int(result) in 0..9000000000",
            "1_000 == 1e3 && 0x10 == 16 && 0b11 == 3 && 0o17 == 15 && .5 == 5e-1 && 1. == 1",
            "9223372036854775807 + 1 < 0",
            "[1, 2] == [1.0, 2.0] && {a: 1} != {a: 1.0}",
            "let low = 10; let high = 20; if result < low { false } else if result < high { true } else { false }",
            "'a\\x41\\u00e9\\101\\'' == \"aAéA'\" && `a``b\\n` == 'a`b\\\\n'",
            "\u{feff}result > 1 /* one */ &&\r\n result < 20 // twenty\r\n",
        ],
    );
}

#[test]
fn a_fixed_outcome_needs_no_data() {
    let empty = MetricValue::Floats(Vec::new());
    assert_all_hold(&empty, &["result[0] > 1 || true", "result[0] > 1 or 'a' == 'a'", "!(result[0] > 1 && !true)"]);
    assert!(condition("result[0] > 1 || false", &empty, now()).is_err());
}

#[test]
fn collections_and_strings() {
    assert_all_hold(
        &reply(),
        &[
            "result.checks | filter(.up) | map(.name) | join(',') == 'db'",
            "sortBy(result.checks, .ms)[0].name == 'cache' && sort([2, 3, 1], 'desc') == [3, 2, 1]",
            "len(groupBy(result.checks, .up)[true]) == 1 && findLastIndex(result.checks, .ms > 1) == 1",
            "reduce(result.checks, #acc + .ms * #index, 0) == 3 && sum(result.checks, .ms) == 17",
            "all(result.checks, { let ms = .ms; any(1..20, # == ms) && .name != '' })",
            "result.gone?.a.b == nil && (result.gone ?? 1) == 1 && get(result.empty, 0) == nil",
            "uniq(flatten([1, [2, [1]]])) == [1, 2] && take(concat([1], reverse([3, 2])), 2) == [1, 2]",
            "fromPairs(toPairs(result)).code == 200 && fromJSON(toJSON(result)) == result",
            "split('a,b,c', ',', 2) == ['a', 'b,c'] && splitAfter('a,b', ',') == ['a,', 'b'] && split('é1', '') == ['é', '1']",
            "replace('aaa', 'a', 'b', 2) == 'bba' && trim('-a-', '-') == 'a' && fromBase64(toBase64('é')) == 'é'",
            "string(1000000.0) == '1e+06' && string([1, 'a', nil]) == '[1 a <nil>]' && bitshl(1, 4) == 16",
            r#"'{"a": 1}' matches `^{"a":\s\d{1,2}}$` && '٣' not matches `\d` && 'a.[' matches `^\Qa.\E[[\w]$`"#,
        ],
    );
}

#[test]
fn times_and_durations() {
    assert_all_hold(
        &reply(),
        &[
            "now() - date(result.at) < duration('10m') && (now() - date(result.at)).Seconds() == 441",
            "now().Weekday().String() == 'Sunday' && int(now().Month()) == 3 && now().Unix() == 1741531041",
            "now().In(timezone('Asia/Kolkata')).Format('Jan _2 3:04PM Z07:00') == 'Mar  9 8:07PM +05:30'",
            "date('2025-01-31').AddDate(0, 1, 0) == date('2025-03-03')",
            "date('Sun, 09 Mar 2025 14:37:21 GMT') == now() && string(duration('90.5m')) == '1h30m30s'",
        ],
    );
    let start = time("now().Truncate(duration('5m')) - 2 * duration('1h')", now());
    assert_eq!(start, Ok("2025-03-09T12:35:00Z".parse().unwrap()));
    assert_eq!(time("result", now()), Err(Error::Type("unknown name result".to_owned())));
}

#[test]
fn a_message_names_the_mistake() {
    let empty = MetricValue::Floats(Vec::new());
    for (result, source, message) in [
        (&empty, "result[0] != 0", "index out of range: 0 (array length is 0)"),
        (&empty, "true || result > 1", "invalid operation: > (mismatched types array and int)"),
        (&empty, "true || avg(result) > 1", "unknown function avg"),
        (&empty, "now().ISOWeek() > 1", "type time.Time has no method ISOWeek"),
        (&empty, "len(result) >", "unexpected end of expression at character 14"),
        (&empty, "len(result)", "expected bool, but got int"),
        (&empty, "let max = 1; true", "cannot redeclare max"),
        (&MetricValue::Float(f64::NAN), "asInt(result) < 5", "asInt: NaN does not fit an int"),
        (&reply(), "asFloat(result.state) > 1", "asFloat: cannot read \"ok\" as a float"),
        (&reply(), "result.gone.deep == 1", "cannot fetch deep from nil"),
        (&reply(), "result.code not in ['500']", "expected a string to look for among strings, but got float"),
    ] {
        assert_eq!(condition(source, result, now()).unwrap_err().to_string(), message, "{source}");
    }
}

#[test]
fn each_limit_refuses_what_is_past_it() {
    let doubled = "reduce(1..90, [#acc, #acc], 0)";
    for (source, error) in [
        (format!("{}true", " ".repeat(65_536)), Error::TooLong),
        (format!("{}true{}", "(".repeat(64), ")".repeat(64)), Error::TooDeep),
        (format!("{}true", "!".repeat(9_000)), Error::TooDeep),
        (format!("1{}", " | abs()".repeat(5_000)), Error::TooDeep),
        ("reduce(1..9999, [#acc], 0) == []".to_owned(), Error::ValueTooDeep),
        ("len(1..9223372036854775807) > 0".to_owned(), Error::TooMuchWork),
        ("all(1..9999, all(1..9999, true))".to_owned(), Error::TooMuchWork),
        ("reduce(1..99, #acc + #acc, 'x') == ''".to_owned(), Error::TooMuchWork),
        ("repeat('x', 99999999999) == ''".to_owned(), Error::TooMuchWork),
        ("let s = repeat('x', 99999); replace(s, 'x', s) == ''".to_owned(), Error::TooMuchWork),
        ("repeat('ab', 500000) matches 'a[ab]{1000}c'".to_owned(), Error::TooMuchWork),
        (format!("'a' matches `(?i){}`", r"[\Wa]".repeat(21)), Error::TooMuchWork),
        ("all(1..99, 'a' not matches string(#) + `\\pL{9}`)".to_owned(), Error::TooMuchWork),
        (format!("let {0} = true; all(1..9999, {0})", "x".repeat(30_000)), Error::TooMuchWork),
        (format!("all(1..9999, # > 0{})", " || # > 0".repeat(5_000)), Error::TooMuchWork),
        (format!("{doubled} == {doubled}"), Error::TooMuchWork),
        (format!("string({doubled}) == ''"), Error::TooMuchWork),
    ] {
        assert_eq!(condition(&source, &reply(), now()), Err(error), "{source:.60}");
    }
}

#[test]
fn what_is_within_the_limits_is_evaluated() {
    let long = format!("{}result[0] < 1", "result[0] > 1 || ".repeat(3_000));
    let deep = format!("{}true{}", "all([1], ".repeat(62), ")".repeat(62));
    let large = "let m = mean(result); all(0..len(result) - 1, result[#] <= m * len(result))";
    assert_all_hold(&MetricValue::Floats(vec![0.5; 50_000]), &[&long, &deep, large]);
    let page = MetricValue::Text(format!("{}status: 200", "<p>".repeat(100_000)));
    assert_all_hold(&page, &[r"result matches `(?i)status:\s+2\d\d.*$`"]);
}

#[test]
fn no_run_of_tokens_panics() {
    let words: Vec<_> = "result .checks .code [ ] ( ) { } , ; : ? ?. ?? .. | # #acc - * % ** ! not in == < && 0 1 -1 \
        9223372036854775807 2.5 1e 0x 'é' '' `` '\\u{' \" nil true let x = if else map( reduce( sort( split( date( \
        take( max( get( repeat( now() duration('1h') .Add( .Format( matches /* é"
        .split_whitespace()
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    let evaluated = (0..30_000).filter(|_| {
        let source: String = (0..random.usize(1..7)).map(|_| words[random.usize(..words.len())]).collect();
        !matches!(condition(&source, &reply(), now()), Err(Error::Syntax { .. }))
    });
    assert!(evaluated.count() > 1_000);
}

#[test]
fn a_value_is_printed_as_argo_prints_it() {
    let samples = MetricValue::Floats(vec![0.5, 1.0, 1e21, f64::NAN, f64::INFINITY]);
    assert_eq!(samples.text(), "[0.5,1,1000000000000000000000,NaN,+Inf]");
    let json = MetricValue::Json(json!({"b": [1.0, 1e21, 1e-7, 12345678], "a": "<x>"}).into());
    assert_eq!(json.text(), r#"{"a":"\u003cx\u003e","b":[1,1e+21,1e-7,12345678]}"#);
}

#[test]
fn missing_or_unusable_data_has_a_caveat() {
    for (value, word) in [
        (MetricValue::Floats(Vec::new()), "no data"),
        (MetricValue::Json(json!(null).into()), "no data"),
        (MetricValue::Floats(vec![1.0, f64::NAN]), "NaN"),
        (MetricValue::Text("<html>".to_owned()), "not JSON"),
    ] {
        assert!(value.caveat().unwrap().contains(word), "{value:?}");
    }
    assert_eq!(reply().caveat(), None);
}

#[test]
fn a_condition_is_checked_without_a_result() {
    for source in ["result[0] > 0.9", "result.ok", "all(result, # < 1)", "default(result, 0) < 1", "result"] {
        assert_eq!(check_condition(source), Ok(()), "{source}");
    }
    for (source, message) in [
        ("result[0] >", "character"),
        ("reslt > 1", "unknown name reslt"),
        ("asfloat(result) > 1", "asfloat"),
        ("len(result)", "expected bool"),
        ("result matches '('", "invalid regular expression"),
    ] {
        assert!(check_condition(source).unwrap_err().to_string().contains(message), "{source}");
    }
}
