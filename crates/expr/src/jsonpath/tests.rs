//! Templates against one document.

use serde_json::{Value, json};

use super::JsonPath;
use crate::Meter;

fn document() -> Value {
    json!({
        "ok": true, "none": null, "app.version": "2", "x-id": 7,
        "checks": [{"name": "db", "ms": 14.5, "up": true}, {"name": "a)b", "ms": 3, "up": false, "why": "slow"}],
    })
}

fn find(template: &str, document: &Value) -> Result<Value, String> {
    let found = JsonPath::parse(template)?.first_match(&document.clone().into(), Meter::FULL);
    Ok(serde_json::from_str(found.map_err(|error| error.to_string())?.root().0).unwrap())
}

#[test]
fn the_first_match_is_the_result() {
    for (template, expected) in [
        ("", document()),
        ("{$}", document()),
        (" { .ok }\n", json!(true)),
        ("{$.none}", json!(null)),
        ("{$.x-id}", json!(7)),
        (r"{$.app\.version}", json!("2")),
        (r"{$['app\.version']}", json!("2")),
        ("{$.checks[-1].name}", json!("a)b")),
        ("{$.checks[*].why}", json!("slow")),
        ("{$.checks[1:].ms}", json!(3)),
        ("{$.checks[1,0]['name','ms']}", json!("a)b")),
        ("{$.checks[0].*}", json!(14.5)),
        ("{..why}", json!("slow")),
        ("{.checks[?(@.name == 'a)b')].ms}", json!(3)),
        ("{.checks[?(@.ms<10.0)].name}", json!("a)b")),
        ("{.checks[?(@.up==true)].name}", json!("db")),
        ("{.checks[?(@.why)].ms}", json!(3)),
        (r#"{range .checks[*]}{.name}{"\n"}{end}"#, json!("db")),
    ] {
        assert_eq!(find(template, &document()), Ok(expected), "{template}");
    }
}

#[test]
fn a_miss_or_a_mistake_is_named() {
    for (template, message) in [
        ("{$.gone}", "gone is not found"),
        ("{$.checks[2]}", "index 2, length 2"),
        ("{$.ok[0]}", "not an array"),
        ("{.checks[?(@.name=='cdn')].ms}", "matches no value"),
        ("{.checks[?(@.name>1)]}", "different types"),
        ("$.ok", "must be in braces"),
        ("{$.ok", "expected }"),
        ("{$.checks[one]}", "brackets must hold"),
        ("{$.checks[::0]}", "brackets must hold"),
        (&"{.a}".repeat(300), "longer than the limit"),
    ] {
        let error = find(template, &document()).unwrap_err();
        assert!(error.contains(message), "{template}: {error}");
    }
}

#[test]
fn a_path_that_multiplies_the_document_is_refused() {
    let nested = (0..100).fold(json!(1), |inner, _| json!([inner]));
    assert!(find("{..*..*..*..*..*..*}", &nested).unwrap_err().contains("more than the limit"));
}
