//! Compact JSON exactly as Go's `encoding/json` writes it.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

pub(crate) fn write(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    // Writing to memory cannot fail, and all our maps have text keys.
    let _ = value.serialize(&mut Serializer::with_formatter(out, Go));
}

struct Go;

impl Formatter for Go {
    fn write_f64<W: ?Sized + Write>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        match number.abs() {
            1e21.. => out.write_all(format!("{number:e}").replace('e', "e+").as_bytes()),
            size if size != 0.0 && size < 1e-6 => write!(out, "{number:e}"),
            _ => write!(out, "{number}"),
        }
    }

    /// Go escapes what is unsafe inside an HTML script.
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        fragment.chars().try_for_each(|character| match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => write!(out, "\\u{:04x}", u32::from(character)),
            _ => out.write_all(character.encode_utf8(&mut [0; 4]).as_bytes()),
        })
    }
}
