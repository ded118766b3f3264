//! Kubernetes' dialect of JSONPath, as far as finding a first match needs it.

mod parser;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::error::{Error, Result};
use crate::json::{Document, Json, Shape};
use crate::limits::Meter;

/// Keeps a path such as `..*..*..*` from multiplying the reply.
const MAX_MATCHES: usize = 1_000_000;

/// One list of steps for each `{…}` of the template.
pub struct JsonPath(Vec<Vec<Step>>);

#[derive(Clone)]
enum Step {
    Field(String),
    Children,
    /// Every object and array at or below a value.
    Descendants,
    Index(i64),
    Slice {
        from: i64,
        to: Option<i64>,
        stride: usize,
    },
    Union(Vec<Vec<Step>>),
    Filter(Operand, Option<(&'static [Ordering], Operand)>),
}

#[derive(Clone)]
enum Operand {
    Path(Vec<Step>),
    Literal(Document),
}

impl JsonPath {
    /// An empty template selects the whole document.
    pub fn parse(template: &str) -> Result<Self, String> {
        parser::template(template).map(Self)
    }

    pub fn first_match(&self, document: &Document, meter: Meter) -> Result<Document> {
        let mut search = Search { meter };
        let mut first = None;
        for steps in &self.0 {
            first = first.or(search.follow(steps, &[document.root()])?.first().copied());
        }
        first.map(|part| document.part(part)).ok_or_else(|| Error::Value("it matches no value".to_owned()))
    }
}

struct Search {
    meter: Meter,
}

impl Search {
    fn follow<'a>(&mut self, steps: &[Step], start: &[Json<'a>]) -> Result<Vec<Json<'a>>> {
        let mut values = Cow::Borrowed(start);
        for step in steps {
            let mut found = Vec::new();
            if let Step::Union(branches) = step {
                for branch in branches {
                    let matches = self.follow(branch, &values)?;
                    self.keep(matches, &mut found)?;
                }
            }
            for value in values.iter() {
                self.apply(step, *value, &mut found)?;
            }
            if let Step::Field(name) = step
                && found.is_empty()
                && !values.is_empty()
            {
                return Err(Error::Value(format!("{name} is not found")));
            }
            values = Cow::Owned(found);
        }
        Ok(values.into_owned())
    }

    fn visit(&mut self, value: Json<'_>) -> Result<()> {
        self.meter.spend(1)?;
        self.meter.scan(value.0.len())
    }

    fn keep<'a>(&mut self, matches: impl IntoIterator<Item = Json<'a>>, found: &mut Vec<Json<'a>>) -> Result<()> {
        for value in matches {
            self.meter.spend(1)?;
            if found.len() == MAX_MATCHES {
                return Err(Error::Value(format!("it selects more than the limit of {MAX_MATCHES} values")));
            }
            found.push(value);
        }
        Ok(())
    }

    fn apply<'a>(&mut self, step: &Step, value: Json<'a>, found: &mut Vec<Json<'a>>) -> Result<()> {
        self.visit(value)?;
        match step {
            Step::Field(name) => self.keep(value.field(name), found),
            Step::Children => self.keep(children(value), found),
            Step::Descendants => self.descend(value, found),
            // A union's matches come in the order of its branches, so `follow` finds them.
            Step::Union(_) => Ok(()),
            Step::Index(_) | Step::Slice { .. } if value.0 == "null" => Ok(()),
            Step::Index(index) => {
                let length = items(value)?.count();
                let item = items(value)?.nth(position(*index, length)?);
                self.keep([item.ok_or_else(|| out_of_bounds(*index, length))?], found)
            }
            Step::Slice { from, to, stride } => {
                let length = items(value)?.count();
                let (start, end) = (position(*from, length)?, to.map_or(Ok(length), |to| position(to, length))?);
                if start > end || end > length {
                    return Err(out_of_bounds(to.unwrap_or(*from), length));
                }
                self.keep(items(value)?.take(end).skip(start).step_by(*stride), found)
            }
            Step::Filter(left, comparison) => items(value)?.try_for_each(|item| {
                self.visit(item)?;
                let passes = self.passes(item, left, comparison.as_ref())?;
                self.keep(passes.then_some(item), found)
            }),
        }
    }

    fn descend<'a>(&mut self, value: Json<'a>, found: &mut Vec<Json<'a>>) -> Result<()> {
        self.visit(value)?;
        self.keep(value.parts().next().map(|_| value), found)?;
        children(value).try_for_each(|child| self.descend(child, found))
    }

    fn passes(&mut self, item: Json<'_>, left: &Operand, comparison: Option<&(&[Ordering], Operand)>) -> Result<bool> {
        let lefts = self.operand(left, item);
        let Some((accepted, right)) = comparison else {
            return match lefts {
                Err(Error::Value(_)) => Ok(false),
                lefts => Ok(!lefts?.is_empty()),
            };
        };
        match (lefts?.as_slice(), self.operand(right, item)?.as_slice()) {
            ([], _) | (_, []) => Ok(false),
            ([left], [right]) => Ok(accepted.contains(&compare(*left, *right)?)),
            _ => Err(Error::Value("a filter can only compare one value with one".to_owned())),
        }
    }

    fn operand<'a>(&mut self, operand: &'a Operand, item: Json<'a>) -> Result<Vec<Json<'a>>> {
        match operand {
            Operand::Path(steps) => self.follow(steps, &[item]),
            Operand::Literal(value) => Ok(vec![value.root()]),
        }
    }
}

/// An object's are in the order of their names.
fn children(value: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    value.is_array().then(|| value.parts()).into_iter().flatten().chain(value.fields().into_values())
}

fn items(value: Json<'_>) -> Result<impl Iterator<Item = Json<'_>>> {
    let items = value.is_array().then(|| value.parts());
    items.ok_or_else(|| Error::Value("brackets are applied to a value that is not an array".to_owned()))
}

/// A negative index counts from the end.
fn position(index: i64, length: usize) -> Result<usize> {
    usize::try_from(if index < 0 { index + length as i64 } else { index }).map_err(|_| out_of_bounds(index, length))
}

fn out_of_bounds(index: i64, length: usize) -> Error {
    Error::Value(format!("array index out of bounds: index {index}, length {length}"))
}

fn compare(left: Json<'_>, right: Json<'_>) -> Result<Ordering> {
    let order = match (left.shape(), right.shape()) {
        (Shape::Number(left), Shape::Number(right)) => left.partial_cmp(&right),
        (Shape::Text(left), Shape::Text(right)) => Some(left.cmp(&right)),
        (Shape::Bool(left), Shape::Bool(right)) => Some(left.cmp(&right)),
        _ => None,
    };
    order.ok_or_else(|| Error::Value("a filter compares values of different types".to_owned()))
}
