//! The grammar of a label selector in its query form. Callers decide which keys and values they take.

use crate::{LabelOperator, LabelRequirement};

/// Splits at the commas outside parentheses.
pub fn selector_terms(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_set = false;
    text.split(move |letter| {
        is_in_set = (is_in_set || letter == '(') && letter != ')';
        letter == ',' && !is_in_set
    })
}

/// `is_gap` tells what may part a key from `in` or `notin`.
pub fn selector_term(term: &str, is_gap: fn(char) -> bool) -> Option<LabelRequirement> {
    let (key, operator, values) = if let Some((head, set)) = term.split_once('(') {
        let (key, word) = head.trim().split_once(is_gap)?;
        let operator = match word.trim() {
            "in" => LabelOperator::In,
            "notin" => LabelOperator::NotIn,
            _ => return None,
        };
        (key, operator, set.strip_suffix(')')?.split(',').collect())
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, LabelOperator::NotIn, vec![value])
    } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
        (key, LabelOperator::In, vec![value])
    } else if let Some(key) = term.strip_prefix('!') {
        (key, LabelOperator::DoesNotExist, Vec::new())
    } else {
        (term, LabelOperator::Exists, Vec::new())
    };
    let values = values.into_iter().map(|value| value.trim().to_owned()).collect();
    Some(LabelRequirement { key: key.trim().to_owned(), operator, values })
}
