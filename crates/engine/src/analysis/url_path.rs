//! An argument in a URL's path. It may span segments and hold escapes, but cannot leave the path or climb it.

use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};

/// What a path cannot hold, or would end it. A backslash would be read as a slash.
const NOT_IN_PATH: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'?').add(b'\\').add(b'`').add(b'{').add(b'}');
/// Each proxy on the way may decode a path once more.
const DECODINGS: usize = 3;

pub(super) fn escape(value: &str) -> String {
    let mut parts = value.split('%');
    let mut escaped = utf8_percent_encode(parts.next().unwrap_or_default(), NOT_IN_PATH).to_string();
    for part in parts {
        let is_escape = part.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        escaped.push_str(if is_escape { "%" } else { "%25" });
        escaped.extend(utf8_percent_encode(part, NOT_IN_PATH));
    }
    escaped
}

/// The first of `arguments`, which are in the order of their places in `url`, that is in a segment that climbs.
pub(super) fn climber<T: Copy>(url: &str, mut arguments: &[(Range<usize>, T)]) -> Option<T> {
    let mut start = 0;
    for segment in url.split(['?', '#']).next()?.split('/') {
        arguments = &arguments[arguments.partition_point(|(place, _)| place.end < start)..];
        let (place, argument) = arguments.first()?;
        if place.start <= start + segment.len() && climbs(segment) {
            return Some(*argument);
        }
        start += segment.len() + 1;
    }
    None
}

/// Some servers take `..;anything` for `..`.
fn climbs(segment: &str) -> bool {
    let decoded = (0..DECODINGS).fold(Vec::from(segment.trim_end()), |text, _| percent_decode(&text).collect());
    decoded.split(|byte| b"/\\".contains(byte)).any(|part| part == b".." || part.starts_with(b"..;"))
}
