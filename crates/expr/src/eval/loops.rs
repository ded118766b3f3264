//! The built-ins that take a predicate.

use std::collections::BTreeMap;

use super::{Evaluator, operators};
use crate::builtins::sort_by_key;
use crate::error::{Error, Result};
use crate::syntax::{Loop, LoopKind, Operator};
use crate::value::{Key, Value};

/// Where the innermost loop stands.
#[derive(Default)]
pub struct Cursor {
    element: Option<Value>,
    index: usize,
    accumulator: Option<Value>,
}

impl Cursor {
    pub fn pointer(&self, name: &str) -> Value {
        match name {
            "index" => self.index.into(),
            "acc" => self.accumulator.clone().unwrap_or(Value::Nil),
            _ => self.element.clone().unwrap_or(Value::Nil),
        }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn loop_call(&mut self, call: &Loop<'a>) -> Result<Value> {
        let list = self.value(&call.list)?;
        let extra = call.extra.as_ref().map(|extra| self.value(extra)).transpose()?;
        let outer = std::mem::take(&mut self.cursor);
        let value = self.run(call, list.list()?, extra);
        self.cursor = outer;
        value
    }

    fn run(&mut self, call: &Loop<'a>, items: &[Value], extra: Option<Value>) -> Result<Value> {
        let forwards = 0..items.len();
        match call.kind {
            LoopKind::All => Ok(Value::Bool(self.first(call, items, forwards, false)?.is_none())),
            LoopKind::Any => Ok(Value::Bool(self.first(call, items, forwards, true)?.is_some())),
            LoopKind::None => Ok(Value::Bool(self.first(call, items, forwards, true)?.is_none())),
            LoopKind::One => Ok(Value::Bool(self.matching(call, items)?.len() == 1)),
            LoopKind::Count => Ok(self.matching(call, items)?.len().into()),
            LoopKind::Filter => {
                let kept = self.matching(call, items)?;
                self.context.meter.allocate(kept.len() + 1)?;
                Ok(kept.into_iter().cloned().collect())
            }
            LoopKind::Find { last, index } => {
                let order = forwards.map(|at| if last { items.len() - 1 - at } else { at });
                let found = self.first(call, items, order, true)?;
                Ok(found.map_or(Value::Nil, |at| if index { at.into() } else { items[at].clone() }))
            }
            LoopKind::Map => Ok(self.mapped(call, items)?.into_iter().collect()),
            LoopKind::Sum => forwards.into_iter().try_fold(Value::Int(0), |total, at| {
                let term = self.body(call, items, at)?;
                operators::arithmetic(Operator::Add, &term, &total, &mut self.context.meter)
            }),
            LoopKind::GroupBy => self.groups(call, items),
            LoopKind::SortBy => sort_by_key(items, &self.mapped(call, items)?, extra.as_ref(), &mut self.context.meter),
            LoopKind::Reduce => self.reduce(call, items, extra),
        }
    }

    fn body(&mut self, call: &Loop<'a>, items: &[Value], index: usize) -> Result<Value> {
        self.cursor.element = Some(items[index].clone());
        self.cursor.index = index;
        self.value(&call.body)
    }

    /// Nothing that a predicate reads outlives it.
    fn holds(&mut self, call: &Loop<'a>, items: &[Value], index: usize) -> Result<bool> {
        let earlier = self.context.meter.unpacked();
        let holds = self.body(call, items, index)?.bool();
        self.context.meter.drop_unpacked_since(earlier);
        holds
    }

    /// The first index, in the given order, for which the predicate gives `wanted`.
    fn first(
        &mut self,
        call: &Loop<'a>,
        items: &[Value],
        order: impl Iterator<Item = usize>,
        wanted: bool,
    ) -> Result<Option<usize>> {
        for index in order {
            if self.holds(call, items, index)? == wanted {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn matching<'v>(&mut self, call: &Loop<'a>, items: &'v [Value]) -> Result<Vec<&'v Value>> {
        let mut kept = Vec::new();
        for (index, item) in items.iter().enumerate() {
            if self.holds(call, items, index)? {
                kept.push(item);
            }
        }
        Ok(kept)
    }

    fn mapped(&mut self, call: &Loop<'a>, items: &[Value]) -> Result<Vec<Value>> {
        self.context.meter.allocate(items.len() + 1)?;
        (0..items.len()).map(|index| self.body(call, items, index)).collect()
    }

    fn groups(&mut self, call: &Loop<'a>, items: &[Value]) -> Result<Value> {
        let mut groups = BTreeMap::<Key, Vec<Value>>::new();
        for (key, item) in self.mapped(call, items)?.iter().zip(items) {
            self.context.meter.allocate(key.weight() + 4)?;
            groups.entry(key.key()?).or_default().push(item.clone());
        }
        Ok(groups.into_iter().map(|(key, members)| (key, Value::from_iter(members))).collect())
    }

    fn reduce(&mut self, call: &Loop<'a>, items: &[Value], initial: Option<Value>) -> Result<Value> {
        let start = usize::from(initial.is_none());
        let mut accumulator = initial
            .or_else(|| items.first().cloned())
            .ok_or_else(|| Error::Value("reduce of an empty array with no initial value".to_owned()))?;
        for index in start..items.len() {
            self.cursor.accumulator = Some(accumulator);
            accumulator = self.body(call, items, index)?;
        }
        Ok(accumulator)
    }
}
