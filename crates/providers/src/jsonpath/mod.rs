//! Kubernetes' dialect of JSONPath, as far as finding a first match needs it.

mod parser;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use serde_json::Value;

/// Keeps a path such as `..*..*..*` from multiplying the reply.
const MAX_VISITS: usize = 5_000_000;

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
    Literal(Value),
}

type Matches<'a> = Result<Vec<&'a Value>, String>;

impl JsonPath {
    /// An empty template selects the whole document.
    pub fn parse(template: &str) -> Result<Self, String> {
        parser::template(template).map(Self)
    }

    pub fn first_match<'a>(&self, document: &'a Value) -> Result<&'a Value, String> {
        let mut search = Search { visits: 0 };
        let mut first = None;
        for steps in &self.0 {
            first = first.or(search.follow(steps, vec![document])?.first().copied());
        }
        first.ok_or_else(|| "it matches no value".to_owned())
    }
}

struct Search {
    visits: usize,
}

impl Search {
    fn visit(&mut self, count: usize) -> Result<(), String> {
        self.visits += count;
        if self.visits > MAX_VISITS {
            return Err(format!("it visits more than the limit of {MAX_VISITS} values"));
        }
        Ok(())
    }

    fn follow<'a>(&mut self, steps: &[Step], mut values: Vec<&'a Value>) -> Matches<'a> {
        for step in steps {
            let mut found = Vec::new();
            if let Step::Union(branches) = step {
                for branch in branches {
                    found.extend(self.follow(branch, values.clone())?);
                }
            }
            for value in &values {
                let matches = self.apply(step, value)?;
                self.visit(1 + matches.len())?;
                found.extend(matches);
            }
            if let Step::Field(name) = step
                && found.is_empty()
                && !values.is_empty()
            {
                return Err(format!("{name} is not found"));
            }
            values = found;
        }
        Ok(values)
    }

    fn apply<'a>(&mut self, step: &Step, value: &'a Value) -> Matches<'a> {
        match step {
            Step::Field(name) => Ok(value.get(name).into_iter().collect()),
            Step::Children => Ok(children(value)),
            Step::Descendants => self.descendants(value),
            // A union's matches come in the order of its branches, so `follow` finds them.
            Step::Union(_) => Ok(Vec::new()),
            Step::Index(_) | Step::Slice { .. } if value.is_null() => Ok(Vec::new()),
            Step::Index(index) => {
                let items = array(value)?;
                Ok(vec![items.get(position(*index, items)?).ok_or_else(|| out_of_bounds(*index, items))?])
            }
            Step::Slice { from, to, stride } => {
                let items = array(value)?;
                let range = position(*from, items)?..to.map_or(Ok(items.len()), |to| position(to, items))?;
                let slice = items.get(range).ok_or_else(|| out_of_bounds(to.unwrap_or(*from), items))?;
                Ok(slice.iter().step_by(*stride).collect())
            }
            Step::Filter(left, comparison) => {
                let mut kept = Vec::new();
                for item in array(value)? {
                    self.visit(1)?;
                    kept.extend(self.passes(item, left, comparison.as_ref())?.then_some(item));
                }
                Ok(kept)
            }
        }
    }

    fn descendants<'a>(&mut self, value: &'a Value) -> Matches<'a> {
        let mut found = Vec::new();
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            let below = children(value);
            self.visit(below.len())?;
            found.extend((!below.is_empty()).then_some(value));
            pending.extend(below.into_iter().rev());
        }
        Ok(found)
    }

    fn passes(
        &mut self,
        item: &Value,
        left: &Operand,
        comparison: Option<&(&[Ordering], Operand)>,
    ) -> Result<bool, String> {
        let lefts = self.operand(left, item);
        let Some((accepted, right)) = comparison else { return Ok(lefts.is_ok_and(|found| !found.is_empty())) };
        match (lefts?.as_slice(), self.operand(right, item)?.as_slice()) {
            ([], _) | (_, []) => Ok(false),
            ([left], [right]) => Ok(accepted.contains(&compare(left, right)?)),
            _ => Err("a filter can only compare one value with one".to_owned()),
        }
    }

    fn operand<'a>(&mut self, operand: &'a Operand, item: &'a Value) -> Matches<'a> {
        match operand {
            Operand::Path(steps) => self.follow(steps, vec![item]),
            Operand::Literal(value) => Ok(vec![value]),
        }
    }
}

fn children(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        _ => Vec::new(),
    }
}

fn array(value: &Value) -> Result<&Vec<Value>, String> {
    value.as_array().ok_or_else(|| "brackets are applied to a value that is not an array".to_owned())
}

/// A negative index counts from the end.
fn position(index: i64, items: &[Value]) -> Result<usize, String> {
    usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).map_err(|_| out_of_bounds(index, items))
}

fn out_of_bounds(index: i64, items: &[Value]) -> String {
    format!("array index out of bounds: index {index}, length {}", items.len())
}

fn compare(left: &Value, right: &Value) -> Result<Ordering, String> {
    let order = match (left, right) {
        (Value::Number(left), Value::Number(right)) => left.as_f64().partial_cmp(&right.as_f64()),
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        _ => None,
    };
    order.ok_or_else(|| "a filter compares values of different types".to_owned())
}
