use serde_json::json;

use super::*;

fn render(source: &str) -> Result<String, Error> {
    let rollout = json!({
        "name": "cart",
        "step": 2,
        "images": ["reg/a:v1", "reg/b:v2"],
        "runs": [{"phase": "Failed"}],
        "text": "say \"hi\"\n",
        "at": "2026-01-02T03:04:05Z",
    });
    Template::parse(source)?.render(&Data::new(
        &[("r", &rollout)],
        Numbers::Floats,
        "2026-06-01T00:00:00Z".parse().unwrap(),
    ))
}

/// Each line is a template, and what Go prints for it with sprig 3.3.
#[test]
fn templates_print_what_they_print_in_go() {
    for (source, printed) in include_str!("cases.txt").lines().map(|line| line.split_once(" => ").unwrap()) {
        assert_eq!(render(source).unwrap_or_else(|error| error.to_string()), printed, "{source}");
    }
}

#[test]
fn a_float_compares_with_an_integer_and_a_stored_time_is_a_time() {
    assert_eq!(render(r#"{{eq .r.step 2}} {{gt .r.step 1}} {{date "Jan 2" .r.at}}"#).unwrap(), "true true Jan 2");
}

#[test]
fn the_manual_names_every_function() {
    let manual = include_str!("../../../docs/notification-templates.md");
    let of_go = "and or not len index call eq ne lt le gt ge print println printf html js urlquery";
    for name in function_names().filter(|name| of_go.split(' ').all(|own| own != *name)) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn missing_functions_are_named_even_in_a_branch_not_taken() {
    let error = Template::parse(r#"{{if false}}{{env "HOME"}}{{else}}{{(genCA).x}}{{end}}"#).err().unwrap();
    assert_eq!(error.to_string(), "there is no function env or genCA");
}

#[test]
fn a_template_that_would_not_end_or_fit_is_stopped() {
    let fork = |level: usize| {
        format!(r#"{{{{define "{level}"}}}}{0}{0}{{{{end}}}}"#, format_args!(r#"{{{{template "{}"}}}}"#, level + 1))
    };
    let forks = (0..50).map(fork).collect::<String>() + r#"{{define "50"}}{{end}}{{template "0"}}"#;
    let sources = [
        &forks,
        "{{range 100000}}{{range 100000}}{{end}}{{end}}",
        r#"{{$x := "ab"}}{{range 60}}{{$x = printf "%s%s" $x $x}}{{end}}"#,
        "{{$x := 1}}{{range 60}}{{$x = list $x $x}}{{end}}",
        "{{$x := 1}}{{range 10000}}{{$x = list $x}}{{end}}",
        r#"{{printf (repeat 9000 "%[1]s") (repeat 1000000 "a")}}"#,
        r#"{{printf (repeat 9000 "%65000[1]d") 1}}"#,
        r#"{{repeat 9000000000 "a"}}"#,
        r#"{{repeat 300000 "a"}}"#,
        r#"{{replace "a" (repeat 100000 "b") (repeat 100000 "a")}}"#,
        r#"{{indent 100000 (repeat 100000 "\n")}}"#,
        r#"{{regexReplaceAll "" (repeat 16000 "a") (repeat 100000 "b")}}"#,
        "{{until 9000000000}}",
    ];
    for source in sources {
        let error = render(source).unwrap_err().to_string();
        assert!(error.contains("the limit of") || error.contains("nested"), "{source}: {error}");
    }
}

#[test]
fn no_nesting_overflows_the_stack() {
    let wrapped = |open: &str, middle: &str, close: &str, count| open.repeat(count) + middle + &close.repeat(count);
    let deepest = wrapped("(print ", "1", ")", 31);
    for source in [
        format!("{{{{{}}}}}", wrapped("(", "now", ").UTC.UTC", 90)),
        format!("{{{{{}}}}}", wrapped("(", "1", ")", 20_000)),
        format!("{{{{now{}}}}}", ".UTC".repeat(10_000)),
        wrapped("{{if 1}}", "", "{{end}}", 4000),
        format!("{{{{if 0}}}}{}{}", "{{else if 0}}".repeat(64), "{{if 1}}".repeat(200)),
        format!("{{{{if 0}}}}{}{{{{end}}}}", "{{else if 0}}".repeat(4000)),
        format!(
            r#"{{{{define "a"}}}}{{{{range 1}}}}{{{{{deepest}}}}}{{{{template "a"}}}}{{{{end}}}}{{{{end}}}}{{{{template "a"}}}}"#
        ),
    ] {
        assert!(render(&source).is_err(), "{source:.60}");
    }
}

#[test]
fn no_function_panics_on_any_arguments() {
    let values = ["0", "-1", "9223372036854775807", "1.5", "\"\"", "\"é(\"", ".r", ".r.images", ".absent", "now"];
    let mut random = fastrand::Rng::with_seed(1);
    for name in function_names().filter(|name| !name.starts_with('.')) {
        for count in (0..60).map(|round| round % 4) {
            let operands: Vec<_> = (0..count).map(|_| random.choice(values).unwrap()).collect();
            let source = format!("{{{{{name} {}}}}}", operands.join(" "));
            assert!(!render(&source).is_err_and(|error| error.to_string().contains("panicked")), "{source}");
        }
    }
}
