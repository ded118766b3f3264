//! Merges the plugins' own metrics with the controller's, labelling each series with its plugin.
//!
//! Prometheus refuses a whole scrape for one bad line, so a plugin's line that is not a plain sample is dropped.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

/// A name, its labels if any, and a value. Classes are spelled out to keep them ASCII, and the automaton small.
static SAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    let label = r#"[a-zA-Z_][a-zA-Z0-9_]*="(?:[^"\\]|\\[\\"n])*""#;
    Regex::new(&format!(r"^([a-zA-Z_:][a-zA-Z0-9_:]*)(?:\{{({label}(?:, ?{label})*)?,?\}})? +([^ ]+)(?: +[0-9]+)?$"))
        .expect("the pattern is constant")
});

#[derive(Default)]
struct Family<'a> {
    help: Option<&'a str>,
    kind: Option<&'a str>,
    samples: String,
}

/// The families of `own` and `plugins`, each stated once. Those that `already` holds are the controller's alone.
pub fn processes(already: &str, own: &str, plugins: &[(String, String)]) -> String {
    let taken: HashSet<_> = already.lines().filter_map(|line| Some(comment(line, "# TYPE ")?.0)).collect();
    let mut families = BTreeMap::new();
    gather(&mut families, own, None);
    for (plugin, text) in plugins {
        gather(&mut families, text, Some(plugin));
    }
    let mut merged = String::new();
    for (name, family) in families.iter().filter(|(name, family)| !taken.contains(*name) && !family.samples.is_empty())
    {
        merged.extend(family.help.map(|help| format!("# HELP {name} {help}\n")));
        merged.extend(family.kind.map(|kind| format!("# TYPE {name} {kind}\n")));
        merged += &family.samples;
    }
    merged
}

fn gather<'a>(families: &mut BTreeMap<&'a str, Family<'a>>, text: &'a str, plugin: Option<&str>) {
    let mut current = "";
    for line in text.lines() {
        if let Some((name, help)) = comment(line, "# HELP ") {
            families.entry(name).or_default().help.get_or_insert(help);
        } else if let Some((name, kind @ ("counter" | "gauge" | "histogram" | "summary"))) = comment(line, "# TYPE ") {
            families.entry(name).or_default().kind.get_or_insert(kind);
            current = name;
        } else if let Some((name, labels, value)) = sample(line) {
            let is_part = matches!(name.strip_prefix(current), Some("_bucket" | "_sum" | "_count"));
            let samples = &mut families.entry(if is_part { current } else { name }).or_default().samples;
            let _ = writeln!(samples, "{name}{} {value}", labelled(labels, plugin));
        }
    }
}

fn comment<'a>(line: &'a str, prefix: &str) -> Option<(&'a str, &'a str)> {
    line.strip_prefix(prefix)?.split_once(' ')
}

fn sample(line: &str) -> Option<(&str, &str, &str)> {
    let parts = SAMPLE.captures(line)?;
    let [name, labels, value] = [1, 2, 3].map(|index| parts.get(index).map_or("", |part| part.as_str()));
    let clashes = labels.split(',').any(|label| label.trim_start().starts_with("plugin=\""));
    (value.parse::<f64>().is_ok() && !clashes).then_some((name, labels, value))
}

fn labelled(labels: &str, plugin: Option<&str>) -> String {
    let escaped = |name: &str| name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    match (plugin.map(escaped), labels) {
        (None, "") => String::new(),
        (None, labels) => format!("{{{labels}}}"),
        (Some(plugin), "") => format!("{{plugin=\"{plugin}\"}}"),
        (Some(plugin), labels) => format!("{{plugin=\"{plugin}\",{labels}}}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(plugin: &str) -> String {
        let own = "# HELP cpu Time.\n# TYPE cpu counter\ncpu 1\n";
        processes("# TYPE rollout_info gauge\n", own, &[("org/\"p\"".into(), plugin.into())])
    }

    #[test]
    fn a_shared_family_is_stated_once_and_each_series_names_its_plugin() {
        let plugin = "# TYPE wait histogram\nwait_bucket{le=\"+Inf\",} 2\nwait_sum 0.5 1700\n\
                      # HELP cpu Other words.\n# TYPE cpu counter\ncpu{} 2\n# EOF\n";
        let expected = r#"# HELP cpu Time.
# TYPE cpu counter
cpu 1
cpu{plugin="org/\"p\""} 2
# TYPE wait histogram
wait_bucket{plugin="org/\"p\"",le="+Inf"} 2
wait_sum{plugin="org/\"p\""} 0.5
"#;
        assert_eq!(merged(plugin), expected);
    }

    #[test]
    fn a_plugins_bad_lines_and_the_controllers_names_are_dropped() {
        let plugin = "<html>\nx{a=b} 1\nx one\n9x 1\nx{plugin=\"other\"} 1\n# TYPE y nonsense\nrollout_info 1\n";
        assert_eq!(merged(plugin), merged(""));
    }
}
