//! Header routes as NGINX can express them: one header, against one value or one pattern.

use rollweir_plugin_sdk::routes::Problem;
use rollweir_plugin_sdk::v1::string_match::Kind;
use rollweir_plugin_sdk::v1::{HeaderMatch, HeaderRule};

use crate::common::escaped;

pub const NAME_KEY: &str = "canary-by-header";

/// What ingress-nginx lets through besides letters and digits, in any annotation and in a pattern.
const PLAIN: &str = "-._~/:";
const IN_PATTERNS: &str = r"^$[](){}*+?|&=\";

/// Without their prefix. A request that fits any of the rules goes to the canary.
pub fn annotations(rules: &[HeaderRule]) -> Result<Vec<(&'static str, String)>, Problem> {
    let matches: Vec<&HeaderMatch> = rules.iter().flat_map(|rule| &rule.matches).collect();
    let Some(HeaderMatch { name, .. }) = matches.first() else { return Ok(Vec::new()) };
    let refuse =
        |why: &str| Err(Problem::invalid("", format!("setHeaderRoute {}: {why}", rules[rules.len() - 1].name)));
    if matches.len() > rules.len() || matches.iter().any(|other| !other.name.eq_ignore_ascii_case(name)) {
        return refuse("NGINX matches one header, so each route must have one match, and all on the same header");
    }
    if name.is_empty() || !consists_of(name, "-_") {
        return refuse("NGINX can match a header whose name has only letters, digits, - and _");
    }
    let values: Vec<&Kind> = matches.iter().filter_map(|it| it.value.as_ref()?.kind.as_ref()).collect();
    let value = match values[..] {
        [] => return refuse("the match has no value"),
        [Kind::Exact(text)] if consists_of(text, PLAIN) => ("canary-by-header-value", text.clone()),
        _ => ("canary-by-header-pattern", Vec::from_iter(values.into_iter().map(pattern)).join("|")),
    };
    Ok(vec![(NAME_KEY, name.clone()), value])
}

fn pattern(value: &Kind) -> String {
    match value {
        Kind::Exact(text) => format!("^{}$", literal(text)),
        Kind::Prefix(text) => format!("^{}", literal(text)),
        // It must match the whole value, as on Istio.
        Kind::Regex(regex) => format!("^(?:{regex})$"),
    }
}

/// A character that ingress-nginx would refuse, such as a space, is given by its code.
fn literal(text: &str) -> String {
    let is_refused =
        |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !PLAIN.contains(c) && !IN_PATTERNS.contains(c);
    escaped(text).chars().map(|c| if is_refused(c) { format!(r"\x{:02x}", u32::from(c)) } else { c.into() }).collect()
}

fn consists_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
