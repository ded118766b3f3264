//! Finds secrets in what a server has sent, however they were escaped or cut, and puts a mask in their place.

use std::collections::HashSet;
use std::ops::Range;

use super::escapes::{Layer, layers};

pub(super) const MASK: &str = "*****";
/// So many bytes in a row of a secret are masked wherever they stand, so that a cut does not hide it from us.
const RUN_BYTES: usize = 8;
/// The most that such a run grows to by being escaped again and again.
pub(super) const LOOKAHEAD_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Masker {
    /// By their length: every run of the long secrets, and the short ones whole.
    needles: [HashSet<u64>; RUN_BYTES + 1],
}

impl Masker {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let mut masker = Self::default();
        // Undoing a text's escapes also undoes what only looks like one in the secret itself.
        for Layer { bytes, .. } in secrets.into_iter().filter(|secret| !secret.is_empty()).flat_map(layers) {
            let length = bytes.len().min(RUN_BYTES);
            masker.needles[length].extend(bytes.windows(length).map(needle));
        }
        masker
    }

    pub fn is_empty(&self) -> bool {
        self.needles.iter().all(HashSet::is_empty)
    }

    pub fn finds_any_in(&self, text: &str) -> bool {
        !self.finds(text).is_empty()
    }

    /// The first `limit` bytes of `text`, masked, and then `...` if there is more.
    pub fn mask(&self, text: &str, limit: usize) -> String {
        let (seen, end) = (text.floor_char_boundary(limit + LOOKAHEAD_BYTES), text.floor_char_boundary(limit));
        let mut is_hidden = vec![false; seen];
        self.finds(&text[..seen]).into_iter().for_each(|found| is_hidden[found].fill(true));
        let (mut masked, mut was_hidden) = (String::new(), false);
        for (at, character) in text[..end].char_indices() {
            let hidden = is_hidden[at..at + character.len_utf8()].contains(&true);
            match hidden {
                true if was_hidden => {}
                true => masked.push_str(MASK),
                false => masked.push(character),
            }
            was_hidden = hidden;
        }
        masked + if end < text.len() { "..." } else { "" }
    }

    fn finds(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for Layer { bytes, origins } in (!self.is_empty()).then(|| layers(text)).into_iter().flatten() {
            for (length, needles) in self.needles.iter().enumerate().filter(|(_, needles)| !needles.is_empty()) {
                let starts = bytes.windows(length).enumerate().filter(|(_, run)| needles.contains(&needle(run)));
                found.extend(starts.map(|(at, _)| origins[at].start..origins[at + length - 1].end));
            }
        }
        found
    }
}

/// A form writes a space as `+`, so the two count as the same.
fn needle(run: &[u8]) -> u64 {
    run.iter().fold(0, |needle, byte| needle << 8 | u64::from(if *byte == b'+' { b' ' } else { *byte }))
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

    use super::*;

    fn escape(text: &str, way: u8) -> String {
        let each = |write: fn(char) -> String| -> String {
            text.chars().map(|it| if it.is_ascii_alphanumeric() { it.to_string() } else { write(it) }).collect()
        };
        match way {
            0 => crate::analysis::syntax::inside_json_string(text).replace('/', "\\/"),
            1 => each(|it| it.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect()),
            2 => utf8_percent_encode(text, NON_ALPHANUMERIC).to_string().replace("%20", "+"),
            3 => text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('\'', "&#39;"),
            _ => each(|it| format!("&#x{:x};", u32::from(it))),
        }
    }

    #[test]
    fn a_secret_is_masked_under_any_three_escapes_and_wherever_we_cut() {
        let mut random = fastrand::Rng::with_seed(5);
        let alphabet: Vec<char> = "QZ&<\"'/ +%=é\u{1f511}".chars().collect();
        for _ in 0..3_000 {
            let middle: String = (0..random.usize(..12)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let secret = format!("Q{middle}Z");
            let echo = (0..random.u8(..4)).fold(secret.clone(), |text, _| escape(&text, random.u8(..5)));
            let (masker, text) = (Masker::new([secret.as_str()]), format!("got {echo}!"));
            assert_eq!(masker.mask(&text, 4096), "got *****!", "{secret} as {echo}");
            assert_eq!(masker.mask(&text, 4 + random.usize(1..=echo.len())), "got *****...", "{secret} as {echo}");
        }
    }

    #[test]
    fn a_part_that_a_server_has_cut_out_is_masked() {
        let masker = Masker::new(["eyJhbGciOiJIUzI1NiJ9.e30.c2lnbmF0dXJl"]);
        assert_eq!(masker.mask("bad token eyJhbGciOi... or ...bmF0dXJl", 99), "bad token *****... or ...*****");
        assert_eq!(masker.mask("nothing of it", 99), "nothing of it");
    }
}
