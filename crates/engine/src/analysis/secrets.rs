//! The Secret values that one measurement uses, and all else that must be kept out of what it reports.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rollweir_api::analysis::{Argument, SecretKeyRef};

use super::masking::{MASK, Masker};
use super::placeholders::{PlaceholderError, Values};

/// Of all the Secret values of one metric.
pub(super) const MAX_SECRET_BYTES: usize = 64 << 10;
const SHORTEST_PIECE: usize = 4;
/// The base64 of less could stand anywhere by chance, and more is no key.
const ENCODED_BYTES: std::ops::RangeInclusive<usize> = 8..=4096;

/// Held only while a measurement is taken, and never printed.
#[derive(Clone, Default)]
pub struct Secrets {
    values: BTreeMap<SecretKeyRef, String>,
    /// What was made of them, and other credentials.
    derived: BTreeSet<String>,
}

impl Secrets {
    pub fn insert(&mut self, reference: SecretKeyRef, value: String) {
        self.values.insert(reference, value);
    }

    pub(super) fn bytes(&self) -> usize {
        self.values.values().map(String::len).sum()
    }

    pub(super) fn hide(&mut self, credentials: impl IntoIterator<Item = String>) {
        self.derived.extend(credentials);
    }

    /// A parser quotes single tokens, so a Secret that is part of a query can come back in still smaller pieces.
    pub(super) fn hide_tokens(&mut self) {
        self.derived.extend(self.values.values().flat_map(|value| pieces(value, "_")).map(str::to_owned));
    }

    pub(super) fn masker(&self) -> Masker {
        // The pieces are what is left whole by an escape that we do not know.
        let spellings = self.values.values().flat_map(|value| pieces(value, "-._").chain([value, value.trim()]));
        let encoded =
            Vec::from_iter(self.values.values().chain(&self.derived).flat_map(|value| in_base64(value.trim())));
        Masker::new(spellings.chain(self.derived.iter().chain(&encoded).map(String::as_str)))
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

/// Base64 takes three bytes at a time, so a text inside another has three spellings.
fn in_base64(text: &str) -> impl Iterator<Item = String> {
    (0..3).filter(|_| ENCODED_BYTES.contains(&text.len())).map(|skipped| {
        let rest = &text.as_bytes()[skipped..];
        STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3])
    })
}

fn pieces<'a>(text: &'a str, joiners: &'static str) -> impl Iterator<Item = &'a str> {
    let pieces = text.split(move |character: char| !character.is_alphanumeric() && !joiners.contains(character));
    pieces.filter(|piece| piece.len() >= SHORTEST_PIECE)
}

pub(super) fn placeholder(arg: &Argument) -> String {
    format!("args.{}", arg.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_a_value_with_or_without_its_newline_and_the_words_of_an_unknown_escape() {
        let mut secrets = Secrets::default();
        secrets.insert(SecretKeyRef::default(), "p&ss \"word\"\n".to_owned());
        let mask = |text: &str| secrets.masker().mask(text, 100);
        for echo in [r#"p\u0026ss \"word\"\n"#, "p%26ss+%22word%22%0A", r#"p&amp;ss \\\"word\\\""#] {
            assert_eq!(mask(&format!("got {echo}.")), "got *****.");
        }
        assert_eq!(mask("p=26ss =22word=22"), "p=26ss =22*****=22");
    }

    #[test]
    fn masks_a_key_inside_base64_wherever_it_starts() {
        let mut secrets = Secrets::default();
        secrets.hide(["0123456789abcdefghij".to_owned()]);
        for before in ["", "k", "k:"] {
            let masked = secrets.masker().mask(&STANDARD_NO_PAD.encode(format!("{before}0123456789abcdefghij")), 100);
            assert!(masked.contains(MASK) && masked.len() <= MASK.len() + 7, "{masked}");
        }
    }
}
