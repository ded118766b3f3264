//! Go's time layouts, which spell a format by showing how `Mon Jan 2 15:04:05 -0700 MST 2006` looks in it.

use jiff::Zoned;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::Named;

const fn named(number: i8, name: &'static str) -> Named {
    Named { number, name }
}

#[rustfmt::skip]
pub static MONTHS: [Named; 12] = [
    named(1, "January"), named(2, "February"), named(3, "March"), named(4, "April"), named(5, "May"),
    named(6, "June"), named(7, "July"), named(8, "August"), named(9, "September"), named(10, "October"),
    named(11, "November"), named(12, "December"),
];

#[rustfmt::skip]
pub static WEEKDAYS: [Named; 7] = [
    named(0, "Sunday"), named(1, "Monday"), named(2, "Tuesday"), named(3, "Wednesday"), named(4, "Thursday"),
    named(5, "Friday"), named(6, "Saturday"),
];

/// Each element of a layout with its `strftime` form. One that begins with another comes before it.
#[rustfmt::skip]
const ELEMENTS: [(&str, &str); 25] = [
    ("January", "%B"), ("Jan", "%b"), ("Monday", "%A"), ("Mon", "%a"), ("MST", "%Z"), ("2006", "%Y"),
    ("01", "%m"), ("02", "%d"), ("03", "%I"), ("04", "%M"), ("05", "%S"), ("06", "%y"), ("15", "%H"), ("_2", "%e"),
    ("1", "%-m"), ("2", "%-d"), ("3", "%-I"), ("4", "%-M"), ("5", "%-S"), ("PM", "%p"), ("pm", "%P"),
    ("Z07:00", "%:z"), ("Z0700", "%z"), ("-07:00", "%:z"), ("-0700", "%z"),
];

enum Piece<'a> {
    Element {
        example: &'static str,
        directive: &'static str,
    },
    /// Such as `.000`, or `.999`, which drops trailing zeros.
    Fraction(&'a str),
    Literal(char),
}

fn pieces(mut layout: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = layout.chars().next()?;
        let digits = leading_digits(&layout[first.len_utf8()..], usize::MAX);
        let repeats = |digit| !digits.is_empty() && digits.chars().all(|other| other == digit);
        let element = ELEMENTS.iter().find(|(example, _)| layout.starts_with(example) && !layout.starts_with("_2006"));
        let (piece, length) = if let Some(&(example, directive)) = element {
            (Piece::Element { example, directive }, example.len())
        } else if matches!(first, '.' | ',') && (repeats('0') || repeats('9')) {
            (Piece::Fraction(&layout[..=digits.len()]), 1 + digits.len())
        } else {
            (Piece::Literal(first), first.len_utf8())
        };
        layout = &layout[length..];
        Some(piece)
    })
}

fn leading_digits(text: &str, most: usize) -> &str {
    &text[..text.bytes().take(most.min(MAX_DIGITS)).take_while(u8::is_ascii_digit).count()]
}

const MAX_DIGITS: usize = 32;

pub fn format(time: &Zoned, layout: &str) -> String {
    let text = pieces(layout).map(|piece| match piece {
        Piece::Element { example, .. } if example.starts_with('Z') && time.offset().is_zero() => "Z".to_owned(),
        // `%y` refuses years outside the century that it would read back.
        Piece::Element { example: "06", .. } => format!("{:02}", time.year().rem_euclid(100)),
        Piece::Element { directive, .. } => time.strftime(directive).to_string(),
        Piece::Fraction(example) => {
            let mut fraction = format!("{}{:09}", &example[..1], time.subsec_nanosecond());
            fraction.truncate(example.len());
            let dropped: &[char] = if example.ends_with('9') { &['0', '.', ','] } else { &[] };
            fraction.trim_end_matches(dropped).to_owned()
        }
        Piece::Literal(character) => character.to_string(),
    });
    text.collect()
}

/// Reads `text`, as a time in `zone` unless it has an offset of its own.
pub fn parse(text: &str, layout: &str, zone: &TimeZone) -> Option<Zoned> {
    let mut reader = Reader { rest: text, month: 1, day: 1, ..Reader::default() };
    for piece in pieces(layout) {
        match piece {
            Piece::Element { example, .. } => reader.element(example)?,
            // A fraction is read with the seconds, whether or not the layout shows one.
            Piece::Fraction(_) => {}
            Piece::Literal(character) => reader.rest = reader.rest.strip_prefix(character)?,
        }
    }
    reader.finish(zone)
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: i16,
    month: i8,
    day: i8,
    hour: i8,
    minute: i8,
    second: i8,
    nanosecond: i32,
    afternoon: Option<bool>,
    offset: Option<Offset>,
}

impl Reader<'_> {
    fn element(&mut self, example: &str) -> Option<()> {
        let fewest = if example.starts_with('0') { 2 } else { 1 };
        match example {
            "2006" => self.year = self.number(4, 4)?,
            "06" => self.year = self.number(2, 2).map(|year: i16| year + if year < 69 { 2000 } else { 1900 })?,
            "January" | "Jan" => self.month = self.name(&MONTHS, example.len() == 3)?,
            "Monday" | "Mon" => _ = self.name(&WEEKDAYS, example.len() == 3)?,
            "01" | "1" => self.month = self.number(fewest, 2)?,
            "02" | "2" => self.day = self.number(fewest, 2)?,
            "_2" => {
                self.skip(" ");
                self.day = self.number(1, 2)?;
            }
            "15" | "03" | "3" => self.hour = self.number(fewest, 2)?,
            "04" | "4" => self.minute = self.number(fewest, 2)?,
            "05" | "5" => {
                self.second = self.number(fewest, 2)?;
                self.nanosecond = self.fraction().unwrap_or(0);
            }
            "PM" | "pm" => self.afternoon = Some(self.skip("PM") || !self.skip("AM").then_some(true)?),
            "MST" => self.abbreviation()?,
            _ if example.starts_with('Z') && self.skip("Z") => self.offset = Some(Offset::UTC),
            _ => self.offset = Some(self.numeric_offset(example.contains(':'))?),
        }
        Some(())
    }

    fn skip(&mut self, expected: &str) -> bool {
        let found = self.rest.get(..expected.len()).is_some_and(|start| start.eq_ignore_ascii_case(expected));
        if found {
            self.rest = &self.rest[expected.len()..];
        }
        found
    }

    fn number<T: std::str::FromStr>(&mut self, fewest: usize, most: usize) -> Option<T> {
        let digits = Some(leading_digits(self.rest, most)).filter(|digits| digits.len() >= fewest)?;
        self.rest = &self.rest[digits.len()..];
        digits.parse().ok()
    }

    fn name(&mut self, names: &[Named], short: bool) -> Option<i8> {
        names
            .iter()
            .find(|named| self.skip(if short { &named.name[..3] } else { named.name }))
            .map(|named| named.number)
    }

    fn fraction(&mut self) -> Option<i32> {
        let after_point = self.rest.strip_prefix(['.', ','])?;
        let digits = Some(leading_digits(after_point, usize::MAX)).filter(|digits| !digits.is_empty())?;
        self.rest = &after_point[digits.len()..];
        format!("{digits:0<9.9}").parse().ok()
    }

    /// As in Go, an abbreviation other than UTC says nothing about the offset.
    fn abbreviation(&mut self) -> Option<()> {
        let length = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let (name, rest) = self.rest.split_at(length);
        self.rest = rest;
        if matches!(name, "UTC" | "GMT") {
            self.offset.get_or_insert(Offset::UTC);
        }
        (3..=5).contains(&length).then_some(())
    }

    fn numeric_offset(&mut self, colon: bool) -> Option<Offset> {
        let sign = if self.skip("-") { -1 } else { self.skip("+").then_some(1)? };
        let hours: i32 = self.number(2, 2)?;
        (!colon || self.skip(":")).then_some(())?;
        let minutes: i32 = self.number(2, 2)?;
        Offset::from_seconds(sign * (hours * 60 + minutes) * 60).ok()
    }

    fn finish(self, zone: &TimeZone) -> Option<Zoned> {
        self.rest.is_empty().then_some(())?;
        let hour = self.afternoon.map_or(self.hour, |afternoon| self.hour % 12 + if afternoon { 12 } else { 0 });
        let civil = DateTime::new(self.year, self.month, self.day, hour, self.minute, self.second, self.nanosecond);
        civil.ok()?.to_zoned(self.offset.map_or_else(|| zone.clone(), TimeZone::fixed)).ok()
    }
}
