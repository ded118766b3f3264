//! Parses a JSONPath template into steps.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use serde_json::Value;

use super::{Operand, Step};

const MAX_TEMPLATE_BYTES: usize = 1024;
const COMPARISONS: [(&str, &[Ordering]); 6] = [
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];

/// The paths of a template's actions. One inside `{range …}` starts with the range's own path.
pub fn template(text: &str) -> Result<Vec<Vec<Step>>, String> {
    if text.len() > MAX_TEMPLATE_BYTES {
        return Err(format!("it is longer than the limit of {MAX_TEMPLATE_BYTES} bytes"));
    }
    let mut parser = Parser { rest: Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or("{$}") };
    if !parser.rest.starts_with('{') {
        return Err("it must be in braces, such as {$.status}".to_owned());
    }
    let mut ranges: Vec<Vec<Step>> = Vec::new();
    let mut paths = Vec::new();
    while let Some((_, action)) = parser.rest.split_once('{') {
        parser.rest = action;
        if parser.eat("range") {
            ranges.push(parser.path(false)?);
        } else if parser.eat("end") {
            ranges.pop().ok_or("{end} has no {range}")?;
        } else if parser.quoted().is_none() {
            paths.push([ranges.concat(), parser.path(false)?].concat());
        }
        parser.expect("}")?;
    }
    Ok(paths)
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected {token} with {} bytes left", self.rest.len())) }
    }

    /// The text before the first unescaped character that `ends` it, with its backslashes.
    fn until(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let mut escaped = false;
        let end = self.rest.find(|character| {
            let literal = escaped;
            escaped = !literal && character == '\\';
            !literal && ends(character)
        });
        let (text, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        text
    }

    fn quoted(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote))?;
        let text = self.until(|character| quote.starts_with(character));
        self.eat(quote).then_some(text)
    }

    fn path(&mut self, in_filter: bool) -> Result<Vec<Step>, String> {
        let ends_name = |character: char| {
            character.is_whitespace() || ".,[]$@{}".contains(character) || (in_filter && "!<>=)".contains(character))
        };
        let mut steps = Vec::new();
        loop {
            if self.eat("..") {
                steps.push(Step::Descendants);
                steps.extend(field(self.until(ends_name)));
            } else if self.eat(".") {
                steps.extend(field(self.until(ends_name)));
            } else if !in_filter && self.eat("[?(") {
                steps.push(self.filter()?);
            } else if self.eat("[") {
                steps.extend(self.brackets()?);
            } else if !self.eat("$") && !self.eat("@") {
                return Ok(steps);
            }
        }
    }

    fn brackets(&mut self) -> Result<Vec<Step>, String> {
        let mut branches = vec![self.selector()?];
        while self.eat(",") {
            branches.push(self.selector()?);
        }
        self.expect("]")?;
        Ok(if branches.len() == 1 { branches.concat() } else { vec![Step::Union(branches)] })
    }

    fn selector(&mut self) -> Result<Vec<Step>, String> {
        if let Some(names) = self.quoted() {
            // Even in quotes, Kubernetes takes an unescaped dot as a separator.
            let mut names = Parser { rest: names };
            let mut steps = Vec::from_iter(field(names.until(|character| character == '.')));
            while names.eat(".") {
                steps.extend(field(names.until(|character| character == '.')));
            }
            return Ok(steps);
        }
        let text = self.until(|character| ",]".contains(character)).trim();
        subscript(if text == "*" { ":" } else { text })
            .map(|step| vec![step])
            .ok_or_else(|| "brackets must hold an index, a slice, * or a name in quotes".to_owned())
    }

    fn filter(&mut self) -> Result<Step, String> {
        let left = self.operand()?;
        let comparison = match COMPARISONS.into_iter().find(|(symbol, _)| self.eat(symbol)) {
            Some((_, accepted)) => Some((accepted, self.operand()?)),
            None => None,
        };
        self.expect(")]").map(|()| Step::Filter(left, comparison))
    }

    fn operand(&mut self) -> Result<Operand, String> {
        if let Some(text) = self.quoted() {
            return Ok(Operand::Literal(Value::from(unescape(text)).into()));
        }
        if self.rest.trim_start().starts_with(['@', '$', '.', '[']) {
            return self.path(true).map(Operand::Path);
        }
        let literal = serde_json::from_str::<Value>(self.until(|character| "!<>=)".contains(character)));
        literal
            .map(|literal| Operand::Literal(literal.into()))
            .map_err(|_| "a filter must compare paths, numbers, bools or quoted text".to_owned())
    }
}

fn field(name: &str) -> Option<Step> {
    match name {
        "" => None,
        "*" => Some(Step::Children),
        _ => Some(Step::Field(unescape(name))),
    }
}

fn unescape(text: &str) -> String {
    text.split(r"\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join(r"\")
}

fn subscript(text: &str) -> Option<Step> {
    let bounds = text.split(':').map(|bound| if bound.is_empty() { Some(None) } else { bound.parse().ok().map(Some) });
    let (from, to, stride) = match bounds.collect::<Option<Vec<Option<i64>>>>()?[..] {
        [index] => return index.map(Step::Index),
        [from, to] => (from, to, None),
        [from, to, stride] => (from, to, stride),
        _ => return None,
    };
    let stride = usize::try_from(stride.unwrap_or(1)).ok().filter(|stride| *stride > 0)?;
    Some(Step::Slice { from: from.unwrap_or(0), to, stride })
}
