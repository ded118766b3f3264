//! Walks a checked expression to its value.

pub mod access;
mod constants;
mod context;
mod loops;
pub mod operators;

use std::collections::HashMap;

use crate::builtins;
use crate::error::{Error, Result};
use crate::limits::MAX_VALUE_DEPTH;
use crate::syntax::{Access, Accessor, Expr, Link, Operator};
use crate::value::{Key, Value};
pub use context::Context;

pub fn evaluate(expression: &Expr<'_>, context: Context) -> Result<Value> {
    let result = context.result.clone().map(|result| ("result", result));
    let variables = context.named.iter().cloned().chain(result).collect();
    Evaluator { context, variables, cursor: loops::Cursor::default() }.value(expression)
}

struct Evaluator<'a> {
    context: Context,
    /// The checker has ruled out shadowing and use out of scope, so one table serves every block.
    variables: HashMap<&'a str, Value>,
    cursor: loops::Cursor,
}

impl<'a> Evaluator<'a> {
    fn value(&mut self, expression: &Expr<'a>) -> Result<Value> {
        self.context.meter.spend(1)?;
        let value = match expression {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Name(name) => {
                self.context.meter.read_text(name)?;
                Ok(self.variables.get(name).cloned().unwrap_or(Value::Nil))
            }
            Expr::Pointer(name) => Ok(self.cursor.pointer(name)),
            Expr::List(items) => self.list(items),
            Expr::Map(entries) => self.map(entries),
            Expr::Prefix(prefix, operand) => operators::prefix(*prefix, self.value(operand)?),
            Expr::Chain(first, links) => self.chain(first, links),
            Expr::Path(base, accessors) => self.path(base, accessors),
            Expr::If { condition, then, otherwise } => match (self.value(condition)?.bool()?, then) {
                (true, Some(then)) => self.value(then),
                (true, None) => Ok(Value::Bool(true)),
                (false, _) => self.value(otherwise),
            },
            Expr::Block(statements) => self.block(statements),
            Expr::Call(builtin, arguments) => builtin.call(&self.values(arguments)?, &mut self.context),
            Expr::Loop(call) => self.loop_call(call),
        }?;
        if value.depth() > MAX_VALUE_DEPTH { Err(Error::ValueTooDeep) } else { Ok(value) }
    }

    fn values(&mut self, expressions: &[Expr<'a>]) -> Result<Vec<Value>> {
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    fn list(&mut self, items: &[Expr<'a>]) -> Result<Value> {
        self.context.meter.allocate(items.len() + 1)?;
        items.iter().map(|item| self.value(item)).collect()
    }

    fn map(&mut self, entries: &[(Expr<'a>, Expr<'a>)]) -> Result<Value> {
        // Even one entry takes a whole node of the tree.
        self.context.meter.allocate(2 * entries.len() + 24)?;
        let entries = entries.iter().map(|(key, value)| match self.value(key)? {
            Value::Text(name) => {
                self.context.meter.read_text(&name)?;
                Ok((Key::Text(name), self.value(value)?))
            }
            other => Err(other.is_not("a string as key")),
        });
        entries.collect()
    }

    fn block(&mut self, statements: &[(Option<&'a str>, Expr<'a>)]) -> Result<Value> {
        let mut last = Value::Nil;
        for (declared, value) in statements {
            last = self.value(value)?;
            if let Some(name) = declared {
                self.context.meter.read_text(name)?;
                self.variables.insert(name, last.clone());
            }
        }
        Ok(last)
    }

    fn chain(&mut self, first: &Expr<'a>, links: &[Link<'a>]) -> Result<Value> {
        self.context.meter.spend(links.len())?;
        let (first, links) = match constants::last_fixed(links) {
            Some((outcome, rest)) => (Value::Bool(outcome), rest),
            None => (self.value(first)?, links),
        };
        links.iter().try_fold(first, |left, link| self.link(left, link))
    }

    fn link(&mut self, mut left: Value, link: &Link<'a>) -> Result<Value> {
        match link {
            Link::Binary { operator, negated: false, right } => self.binary(*operator, left, right),
            Link::Binary { operator, negated: true, right } => {
                Ok(Value::Bool(!self.binary(*operator, left, right)?.bool()?))
            }
            Link::Comparisons(comparisons) => {
                for (operator, right) in comparisons {
                    let right = self.value(right)?;
                    if !operators::binary(*operator, &left, &right, &mut self.context)?.bool()? {
                        return Ok(Value::Bool(false));
                    }
                    left = right;
                }
                Ok(Value::Bool(true))
            }
        }
    }

    fn binary(&mut self, operator: Operator, left: Value, right: &Expr<'a>) -> Result<Value> {
        let settled = match operator {
            Operator::Or => left.bool()?,
            Operator::And => !left.bool()?,
            Operator::Coalesce => !left.is_nil(),
            Operator::In => return self.membership(&left, right),
            _ => false,
        };
        if settled { Ok(left) } else { operators::binary(operator, &left, &self.value(right)?, &mut self.context) }
    }

    fn membership(&mut self, item: &Value, collection: &Expr<'a>) -> Result<Value> {
        if let (Value::Int(int), Expr::Chain(from, links)) = (item, collection)
            && let [Link::Binary { operator: Operator::Range, right: to, .. }] = links.as_slice()
        {
            return Ok(Value::Bool((self.value(from)?.int()?..=self.value(to)?.int()?).contains(int)));
        }
        // Argo refuses `result.code not in ["500"]` for a numeric code, where a pass would mislead.
        if let Expr::List(items) = collection
            && !matches!(item, Value::Text(_) | Value::Nil)
            && !items.is_empty()
            && items.iter().all(|item| matches!(item, Expr::Literal(Value::Text(_))))
        {
            return Err(item.is_not("a string to look for among strings"));
        }
        operators::binary(Operator::In, item, &self.value(collection)?, &mut self.context)
    }

    fn path(&mut self, base: &Expr<'a>, accessors: &[Accessor<'a>]) -> Result<Value> {
        let mut value = self.value(base)?;
        let mut skipping = false;
        for Accessor { optional, access } in accessors {
            self.context.meter.spend(1)?;
            // A nil before `?.` skips the dotted names that follow, up to the next bracket.
            let dotted = matches!(access, Access::Field(_) | Access::Method(..));
            skipping = (*optional && value.is_nil()) || (skipping && dotted);
            if !skipping {
                value = self.access(value, access)?;
            }
        }
        Ok(value)
    }

    fn access(&mut self, base: Value, access: &Access<'a>) -> Result<Value> {
        match access {
            Access::Field(name) => {
                self.context.meter.read_text(name.text()?)?;
                access::fetch(&base, name, &mut self.context.meter)
            }
            Access::Index(index) => {
                let index = self.value(index)?;
                self.context.meter.spend(index.weight())?;
                access::fetch(&base, &index, &mut self.context.meter)
            }
            Access::Method(name, arguments) => {
                if let Some(function) = builtins::of_time_package(&base, name) {
                    return function.call(&self.values(arguments)?, &mut self.context);
                }
                let method = builtins::method(&base.type_of(), name)?;
                method.call(&[vec![base], self.values(arguments)?].concat(), &mut self.context)
            }
            Access::Slice(from, to) => {
                let from = from.as_ref().map_or(Ok(0), |from| self.value(from)?.int())?;
                let to = to.as_ref().map_or(Ok(i64::MAX), |to| self.value(to)?.int())?;
                access::slice(&base, from, to, &mut self.context.meter)
            }
        }
    }
}
