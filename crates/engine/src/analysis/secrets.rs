//! The Secret values that one measurement uses, and how they are kept out of what it reports.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::utf8_percent_encode;
use rollweir_api::analysis::{Argument, SecretKeyRef};

use super::placeholders::{PlaceholderError, Values};
use super::syntax::{URL_TEXT, inside_json_string};

const MASK: &str = "*****";
const SHORTEST_PIECE: usize = 4;
const MAX_PIECES: usize = 100;

/// Held only while a measurement is taken, and never printed.
#[derive(Clone, Default)]
pub struct Secrets {
    values: BTreeMap<SecretKeyRef, String>,
    /// Every way in which a value may come back to us, longest first.
    spellings: BTreeSet<(Reverse<usize>, String)>,
}

impl Secrets {
    pub fn insert(&mut self, reference: SecretKeyRef, value: String) {
        for text in [value.as_str(), value.trim()] {
            let json = inside_json_string(text);
            let url = utf8_percent_encode(text, URL_TEXT).to_string();
            self.hide(json.replace('&', "\\u0026").replace('<', "\\u003c").replace('>', "\\u003e"));
            self.hide(url.replace("%20", "+"));
            [json, url, text.to_owned()].into_iter().for_each(|spelling| self.hide(spelling));
        }
        // Escapes can nest to any depth, but none touches these characters.
        self.hide_pieces(&value, "-._");
        self.values.insert(reference, value);
    }

    /// A parser quotes single tokens, so a Secret that is part of a query can come back in still smaller pieces.
    pub(super) fn hide_tokens_in(&mut self, query: &str) {
        let in_query: Vec<String> = self.spellings().filter(|it| query.contains(it)).map(str::to_owned).collect();
        in_query.iter().for_each(|spelling| self.hide_pieces(spelling, "_"));
    }

    fn hide_pieces(&mut self, text: &str, joiners: &str) {
        let pieces = text.split(|character: char| !character.is_alphanumeric() && !joiners.contains(character));
        pieces.filter(|piece| piece.len() >= SHORTEST_PIECE).take(MAX_PIECES).for_each(|it| self.hide(it.to_owned()));
    }

    pub(super) fn hide(&mut self, spelling: String) {
        if !spelling.is_empty() {
            self.spellings.insert((Reverse(spelling.len()), spelling));
        }
    }

    fn spellings(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().map(|(_, spelling)| spelling.as_str())
    }

    pub(super) fn appear_in(&self, text: &str) -> bool {
        self.spellings().any(|spelling| text.contains(spelling))
    }

    pub(super) fn mask(&self, text: &str) -> String {
        // A stand-in that no spelling holds, so that a Secret made of `*` cannot grow the text at each round.
        let hidden = self.spellings().fold(text.to_owned(), |text, spelling| text.replace(spelling, "\u{fffc}"));
        hidden.replace('\u{fffc}', MASK)
    }

    /// The values of `args` by placeholder. A Secret that has not been read stands masked.
    pub(super) fn values_of(&self, args: &[Argument]) -> Result<Values, PlaceholderError> {
        let entry = |arg: &Argument| {
            let secret = arg.secret().map(|reference| self.values.get(reference).map_or(MASK, String::as_str));
            let value =
                secret.or(arg.value.as_deref()).ok_or_else(|| PlaceholderError::NotSupplied(arg.name.clone()))?;
            Ok((placeholder(arg), value.to_owned()))
        };
        args.iter().map(entry).collect()
    }
}

pub(super) fn placeholder(arg: &Argument) -> String {
    format!("args.{}", arg.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_a_value_however_it_was_escaped() {
        let mut secrets = Secrets::default();
        secrets.insert(SecretKeyRef::default(), "p&ss \"word\"\n".to_owned());
        for echo in [r#"p&ss "word""#, r#"p\u0026ss \"word\""#, r#"p&ss \"word\"\n"#, "p%26ss+%22word%22%0A"] {
            assert_eq!(secrets.mask(&format!("got {echo}.")), "got *****.");
        }
        assert_eq!(secrets.mask(r#"p&amp;ss \\\"word\\\""#), r#"p&amp;ss \\\"*****\\\""#);
    }
}
