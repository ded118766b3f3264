//! Reads a label selector in its query form, such as `team=shop,tier in (web,api),!legacy`.

use rollweir_api::{LabelRequirement, LabelSelector, selector_term, selector_terms};

pub fn parse(text: &str) -> Result<LabelSelector, String> {
    let rules = selector_terms(text).map(str::trim).filter(|term| !term.is_empty());
    let rules =
        rules.map(|term| requirement(term).ok_or_else(|| format!("{term:?} is not a term of a label selector")));
    Ok(LabelSelector { match_expressions: rules.collect::<Result<_, _>>()?, ..LabelSelector::default() })
}

fn requirement(term: &str) -> Option<LabelRequirement> {
    let rule = selector_term(term, |letter| letter == ' ')?;
    let is_plain = |word: &String| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    (!rule.key.is_empty() && is_plain(&rule.key) && rule.values.iter().all(is_plain)).then_some(rule)
}
