//! Files as people write them, and the mistakes they make.

use std::time::Duration;

use rollweir_process::priority::Priority;

use super::*;

const CLEAN: &str = "\
budget: {qps: 40.5, burst: 80}
process: {priority: above-normal}
traffic: {settle: 1500ms, drain: 5s}
analysis: {defaultTTL: 30d}
plugins:
  - name: argoproj-labs/gatewayAPI
    command: [rollweir-plugin-gateway-api, '8080']
    budget: {minQps: 5, maxQps: 30, burst: 10, weight: 2}
  - name: istio
    socket: /run/rollweir/istio.sock
    budget: {mode: reserved, maxQps: 8, burst: 2}
";

fn load_with(flags: ConfigFlags, text: &str) -> Result<Settings, String> {
    let source = Source { flags: ConfigFlags { file: Some("c.yaml".into()), ..flags }, ..Source::default() };
    source.resolve(Ok(text.into())).map_err(|error| error.to_string())
}

fn load(text: &str) -> Result<Settings, String> {
    load_with(ConfigFlags::default(), text)
}

#[test]
fn every_key_is_read() {
    let settings = load(CLEAN).unwrap();
    assert_eq!(settings.budget, Rate { qps: 40.5, burst: 80 });
    assert_eq!(settings.process.priority, Priority::AboveNormal);
    assert_eq!(settings.traffic.settle, Duration::from_millis(1500));
    assert_eq!(settings.analysis.default_ttl, Some(Duration::from_secs(30 * 86_400)));
    assert_eq!(settings.plugins.len(), 2);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = load(CLEAN).unwrap();
    for text in [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        format!("# ours\n---\n---\n{CLEAN}...\n---\n# nothing more\n"),
        CLEAN.replace("40.5", "\"40.5\"").replace("80}", "'80'}").replace("weight: 2", "weight: \"2\""),
        CLEAN.replace("burst: 80", "burst: 80.0").replace("'8080'", "8080").replace("5s", "5"),
        serde_json::to_string_pretty(&clean).unwrap().replace("  ", "\t"),
        CLEAN.replace("name: istio", "name: ' istio '"),
        serde_saphyr::to_string(&clean).unwrap(),
    ] {
        assert_eq!(load(&text).as_ref(), Ok(&clean), "{text}");
    }
}

#[test]
fn what_is_left_out_has_its_default() {
    for text in ["", "# empty\n", "{}", "budget:\nplugins:\n", "budget: {qps: 40}"] {
        assert_eq!(load(text), Ok(Settings::default()), "{text}");
    }
    assert_eq!(load("plugins: []").unwrap().plugins, []);
}

#[test]
fn flags_override_the_file_and_take_the_blame() {
    let qps = |qps| ConfigFlags { qps: Some(qps), ..ConfigFlags::default() };
    assert_eq!(load_with(qps(20.), CLEAN).unwrap().budget, Rate { qps: 20., burst: 80 });
    assert!(load_with(qps(0.), CLEAN).unwrap_err().contains("--qps"));
}

#[test]
fn a_refusal_names_the_file_the_key_and_the_fix() {
    let twice = "plugins: [{name: a, command: [a]}, {name: a, command: [b]}]";
    for (text, expected) in [
        ("budget: {qsp: 1}", "budget.qsp: unknown key; "),
        ("budgets: {}", "budgets: unknown key; did you mean `budget`?"),
        ("plugins: [{name: a, budget: {maxQPS: 1}}]", "plugins[0].budget.maxQPS: unknown key; did you mean `maxQps`?"),
        ("budget: {qps: fast}", "budget.qps: cannot be string \"fast\"; use a number above zero"),
        ("budget: {qps: '1,5'}", "budget.qps: cannot be"),
        ("budget: {qps: }", "budget.qps: cannot be"),
        ("budget: {qps: 0}", "budget.qps: "),
        ("budget: {qps: -1}", "budget.qps: "),
        ("budget: {burst: 1.5}", "budget.burst: cannot be floating point `1.5`; use a whole number"),
        ("budget: {burst: -1}", "budget.burst: cannot be integer `-1`; use a whole number"),
        ("process: {priority: urgent}", "process.priority: unknown value `urgent`; "),
        ("traffic: {drain: -5s}", "traffic.drain: \"-5s\" is not a length of time; write one such as"),
        ("plugins: [{name: a, command: [a, 1.10]}]", "plugins[0].command[1]: "),
        (twice, "plugins["),
        ("budget: {qps: 1}\nbudget: {qps: 2}", "is not valid YAML"),
        ("budget: {qps: 1}\n---\nbudget: {qps: 2}", "holds 2 YAML documents"),
        ("budget:\u{a0}\n  qps: 1\n  burst: 2", "line 1 has a no-break space"),
        ("just words", "the top level: cannot be"),
        ("budget: [5, 10]", "budget: cannot be a list; use keys"),
        ("[]", "the top level: "),
    ] {
        let message = load(text).expect_err(text);
        assert!(message.starts_with("c.yaml: ") && message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn a_file_that_turns_empty_is_refused() {
    let error = Source::default().resolve_change(Ok(b"\n".into())).unwrap_err();
    assert!(error.to_string().contains("has become empty"));
}

#[test]
fn input_past_the_limits_is_refused() {
    assert!(load(&"#".repeat(2 << 20)).unwrap_err().contains("larger than 1 MiB"));
    assert!(load(&"[".repeat(100_000)).unwrap_err().contains("is not valid YAML"));
}

#[test]
fn a_mistake_under_releases_is_refused_with_its_key() {
    let sound = "releases: {limits: [{name: a, maxActive: '3', namespaces: [7], haltAfter: {failures: 2.0, within: 1h}}], \
                 windows: [{name: w, from: 2030-12-24, until: 2030-12-27T08:00:00+01:00}]}";
    assert_eq!(load(sound).unwrap().releases.unwrap().limits[0].max_active, Some(3));
    for (list, entry, message) in [
        ("windows", "deny: '0 25 * * *', duration: 1h", "[0].deny: \"0 25 * * *\" is not a cron line"),
        ("windows", "deny: '0 0 17 * * FRI', duration: 1h", "[0].deny: \"0 0 17 * * FRI\" is not a cron line"),
        ("windows", "allow: '0 0 30 2 *', duration: 1h", "[0].allow: \"0 0 30 2 *\" names no day"),
        ("windows", "deny: '@daily', duration: 1h, timeZone: Berlin", "[0].timeZone: \"Berlin\" is not a time zone"),
        ("windows", "deny: '@daily'", "[0].duration: is missing"),
        ("windows", "deny: '@daily', allow: '@daily', duration: 1h", "[0]: needs one schedule"),
        ("windows", "from: 24.12.2030, until: 2031-01-01", "[0].from: \"24.12.2030\" is not a time"),
        ("windows", "from: 2031-01-01, until: 2030-01-01", "[0].until: is too early"),
        ("limits", "maxActive: 1, selector: 'tier: prod'", "[0].selector: \"tier: prod\" is not a label selector"),
        ("limits", "maxActive: 1, selector: {tier: prod}", "[0].selector: cannot be map"),
        ("limits", "maxActive: 0", "[0].maxActive: cannot be 0"),
        ("limits", "maxactive: 1", "did you mean `maxActive`"),
        ("limits", "per: namespace", "[0]: limits nothing"),
        ("limits", "maxActive: 1}, {name: a, maxActive: 2", "[1].name: is used twice"),
    ] {
        let refusal = load(&format!("releases: {{{list}: [{{name: a, {entry}}}]}}")).unwrap_err();
        assert!(refusal.contains(&format!("releases.{list}[")) && refusal.contains(message), "{refusal}");
    }
}
