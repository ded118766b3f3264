//! Reads a label selector in its query form, such as `team=shop,tier in (web,api),!legacy`.

use rollweir_api::{LabelOperator, LabelRequirement, LabelSelector};

pub fn parse(text: &str) -> Result<LabelSelector, String> {
    let mut is_in_set = false;
    let terms = text.split(|letter| {
        is_in_set = letter == '(' || (is_in_set && letter != ')');
        letter == ',' && !is_in_set
    });
    let rules = terms.map(str::trim).filter(|term| !term.is_empty());
    let rules =
        rules.map(|term| requirement(term).ok_or_else(|| format!("{term:?} is not a term of a label selector")));
    Ok(LabelSelector { match_expressions: rules.collect::<Result<_, _>>()?, ..LabelSelector::default() })
}

fn requirement(term: &str) -> Option<LabelRequirement> {
    let (key, operator, values) = if let Some((head, set)) = term.split_once('(') {
        let (key, word) = head.trim().split_once(' ')?;
        let operator = match word.trim() {
            "in" => LabelOperator::In,
            "notin" => LabelOperator::NotIn,
            _ => return None,
        };
        (key, operator, set.strip_suffix(')')?.split(',').collect())
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, LabelOperator::NotIn, vec![value])
    } else if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
        (key, LabelOperator::In, vec![value])
    } else if let Some(key) = term.strip_prefix('!') {
        (key, LabelOperator::DoesNotExist, Vec::new())
    } else {
        (term, LabelOperator::Exists, Vec::new())
    };
    let (key, values) = (key.trim().to_owned(), values.into_iter().map(|it| it.trim().to_owned()).collect::<Vec<_>>());
    let is_plain = |word: &String| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    (!key.is_empty() && is_plain(&key) && values.iter().all(is_plain)).then_some(LabelRequirement {
        key,
        operator,
        values,
    })
}
