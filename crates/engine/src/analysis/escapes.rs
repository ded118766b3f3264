//! Undoes the escapes of JSON, URLs and HTML, and remembers where each byte came from.

use std::ops::Range;

/// How often a text may have been escaped, such as a URL in a page in JSON that we print.
const DEPTH: usize = 4;
const ENTITIES: [(&str, char); 5] = [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')];
const LONGEST_ENTITY: usize = "&#x0010FFFF;".len();

pub(super) struct Layer {
    pub bytes: Vec<u8>,
    /// For each byte, its place in the original text.
    pub origins: Vec<Range<usize>>,
}

/// The text as it is, and then with one more round of escapes undone each time, for as long as that changes it.
pub(super) fn layers(text: &str) -> impl Iterator<Item = Layer> {
    let whole = Layer { bytes: text.into(), origins: (0..text.len()).map(|at| at..at + 1).collect() };
    let next = |layer: &Layer| Some(layer.unescaped()).filter(|next| next.bytes.len() < layer.bytes.len());
    std::iter::successors(Some(whole), next).take(1 + DEPTH)
}

impl Layer {
    fn unescaped(&self) -> Self {
        let mut next = Self { bytes: Vec::new(), origins: Vec::new() };
        let mut at = 0;
        while at < self.bytes.len() {
            let rest = &self.bytes[at..];
            let length = match (escaped_byte(rest), escaped_character(rest)) {
                (Some((byte, length)), _) => {
                    next.bytes.push(byte);
                    length
                }
                (None, Some((character, length))) => {
                    next.bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                    length
                }
                (None, None) => {
                    next.bytes.push(rest[0]);
                    1
                }
            };
            next.origins.resize(next.bytes.len(), self.origins[at].start..self.origins[at + length - 1].end);
            at += length;
        }
        next
    }
}

/// The byte that the escape at the start of `text` stands for, and the escape's length.
fn escaped_byte(text: &[u8]) -> Option<(u8, usize)> {
    match text {
        [b'%', digits @ ..] => Some((number(digits.get(..2)?, 16)? as u8, 3)),
        [b'\\', b'x', digits @ ..] => Some((number(digits.get(..2)?, 16)? as u8, 4)),
        [b'\\', b'n', ..] => Some((b'\n', 2)),
        [b'\\', b'r', ..] => Some((b'\r', 2)),
        [b'\\', b't', ..] => Some((b'\t', 2)),
        [b'\\', mark, ..] if mark.is_ascii_punctuation() => Some((*mark, 2)),
        _ => None,
    }
}

fn escaped_character(text: &[u8]) -> Option<(char, usize)> {
    if text.starts_with(b"&") {
        let end = text.iter().take(LONGEST_ENTITY).position(|byte| *byte == b';')?;
        let character = match &text[1..end] {
            [b'#', b'x' | b'X', digits @ ..] => char::from_u32(number(digits, 16)?),
            [b'#', digits @ ..] => char::from_u32(number(digits, 10)?),
            name => ENTITIES.iter().find(|(known, _)| known.as_bytes() == name).map(|(_, character)| *character),
        };
        return Some((character?, end + 1));
    }
    let units = text.chunks_exact(6).take(2).map_while(|unit| Some(number(unit.strip_prefix(b"\\u")?, 16)? as u16));
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((character, 6 * character.len_utf16()))
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    let digit = |number: u32, digit: &u8| number.checked_mul(radix)?.checked_add(char::from(*digit).to_digit(radix)?);
    digits.iter().try_fold(0, digit)
}
