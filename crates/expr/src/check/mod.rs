//! Finds unknown names and mismatched types before anything is evaluated.

mod operators;

use std::collections::HashMap;

use crate::builtins;
use crate::error::{Error, Result};
use crate::eval::Context;
use crate::syntax::{Access, Expr, Link, Loop, LoopKind, Operator};
use crate::value::{Type, Value};

/// `result` is absent from an expression for a time.
pub fn check(expression: &Expr<'_>, result: Option<Type>, context: &mut Context) -> Result<Type> {
    let named = context.named.iter().map(|(name, _)| (*name, Type::Any));
    let variables = named.chain(result.map(|result| ("result", result))).collect();
    Checker { variables, innermost_loop: None, context }.type_of(expression)
}

struct Checker<'a, 'c> {
    variables: HashMap<&'a str, Type>,
    /// The loop's kind, and the type of its elements.
    innermost_loop: Option<(LoopKind, Type)>,
    context: &'c mut Context,
}

impl<'a> Checker<'a, '_> {
    fn type_of(&mut self, expression: &Expr<'a>) -> Result<Type> {
        match expression {
            Expr::Literal(value) => Ok(value.type_of()),
            Expr::Name(name) => {
                self.variables.get(name).cloned().ok_or_else(|| Error::Type(format!("unknown name {name}")))
            }
            Expr::Pointer(name) => self.pointer(name),
            Expr::List(items) => {
                let types = self.types_of(items)?;
                let shared = types.first().filter(|first| types.iter().all(|other| other == *first));
                Ok(Type::list_of(shared.cloned().unwrap_or(Type::Any)))
            }
            Expr::Map(entries) => {
                self.types_of(entries.iter().flat_map(|(key, value)| [key, value])).map(|_| Type::Map)
            }
            Expr::Prefix(prefix, operand) => operators::prefix(*prefix, self.type_of(operand)?),
            Expr::Chain(first, links) => {
                let first = self.type_of(first)?;
                links.iter().try_fold(first, |left, link| self.link(left, link))
            }
            Expr::Path(base, accessors) => {
                let base = self.type_of(base)?;
                accessors.iter().try_fold(base, |base, accessor| self.access(base, &accessor.access))
            }
            Expr::If { condition, then, otherwise } => {
                let condition = self.require(condition, &Type::Bool, "a condition")?;
                let then = then.as_ref().map_or(Ok(condition), |then| self.type_of(then))?;
                Ok(then.or(self.type_of(otherwise)?))
            }
            Expr::Block(statements) => self.block(statements),
            Expr::Call(builtin, arguments) => builtin.result_type(&self.types_of(arguments)?),
            Expr::Loop(call) => self.loop_call(call),
        }
    }

    fn types_of<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr<'a>>) -> Result<Vec<Type>>
    where
        'a: 'e,
    {
        expressions.into_iter().map(|expression| self.type_of(expression)).collect()
    }

    fn require(&mut self, expression: &Expr<'a>, expected: &Type, role: &str) -> Result<Type> {
        let found = self.type_of(expression)?;
        if found.may_be(expected) {
            return Ok(found);
        }
        Err(Error::Type(format!("{role} must be of type {expected}, but is {found}")))
    }

    fn pointer(&self, name: &str) -> Result<Type> {
        match (name, &self.innermost_loop) {
            (_, None) => Err(Error::Type("# and .field are only allowed in a predicate".to_owned())),
            ("", Some((_, element))) => Ok(element.clone()),
            ("index", Some((LoopKind::Map | LoopKind::Reduce, _))) => Ok(Type::Int),
            ("acc", Some((LoopKind::Reduce, _))) => Ok(Type::Any),
            _ => Err(Error::Type(format!("unknown pointer #{name}"))),
        }
    }

    fn link(&mut self, mut left: Type, link: &Link<'a>) -> Result<Type> {
        match link {
            Link::Binary { operator, right, .. } => {
                if let (Operator::Matches, Expr::Literal(Value::Text(pattern))) = (operator, right) {
                    self.context.pattern(pattern)?;
                }
                operators::binary(*operator, &left, &self.type_of(right)?)
            }
            Link::Comparisons(comparisons) => {
                for (operator, right) in comparisons {
                    let right = self.type_of(right)?;
                    operators::binary(*operator, &left, &right)?;
                    left = right;
                }
                Ok(Type::Bool)
            }
        }
    }

    fn access(&mut self, base: Type, access: &Access<'a>) -> Result<Type> {
        match (access, &base) {
            (Access::Field(_), Type::Any | Type::Map) => Ok(Type::Any),
            (Access::Field(name), _) => Err(Error::Type(format!("type {base} has no field {}", name.text()?))),
            (Access::Method(_, arguments), Type::Any) => self.types_of(arguments).map(|_| Type::Any),
            (Access::Method(name, arguments), _) => {
                let types = [vec![base.clone()], self.types_of(arguments)?].concat();
                builtins::method(&base, name)?.result_type(&types)
            }
            (Access::Index(index), _) => builtins::element_type(&[base, self.type_of(index)?]),
            (Access::Slice(from, to), Type::Any | Type::Text | Type::List(_)) => {
                for bound in [from, to].into_iter().flatten() {
                    self.require(bound, &Type::Int, "the bound of a slice")?;
                }
                Ok(base)
            }
            (Access::Slice(..), _) => Err(Error::Type(format!("cannot slice {base}"))),
        }
    }

    fn block(&mut self, statements: &[(Option<&'a str>, Expr<'a>)]) -> Result<Type> {
        let mut last = Type::Nil;
        for (declared, value) in statements {
            last = self.type_of(value)?;
            let Some(name) = declared else { continue };
            let is_function = builtins::function(name).is_some() || LoopKind::named(name).is_some();
            if is_function || self.variables.insert(name, last.clone()).is_some() {
                return Err(Error::Type(format!("cannot redeclare {name}")));
            }
        }
        for name in statements.iter().filter_map(|(declared, _)| *declared) {
            self.variables.remove(name);
        }
        Ok(last)
    }

    fn loop_call(&mut self, call: &Loop<'a>) -> Result<Type> {
        let role = format!("the first argument of {}", call.name);
        let element = self.require(&call.list, &Type::list_of(Type::Any), &role)?.element();
        self.types_of(&call.extra)?;
        let outer = self.innermost_loop.replace((call.kind, element.clone()));
        let body = match call.kind {
            LoopKind::Map | LoopKind::Sum | LoopKind::GroupBy | LoopKind::SortBy | LoopKind::Reduce => {
                self.type_of(&call.body)?
            }
            _ => self.require(&call.body, &Type::Bool, &format!("the predicate of {}", call.name))?,
        };
        self.innermost_loop = outer;
        Ok(match call.kind {
            LoopKind::All | LoopKind::Any | LoopKind::None | LoopKind::One => Type::Bool,
            LoopKind::Count | LoopKind::Find { index: true, .. } => Type::Int,
            LoopKind::Find { index: false, .. } => element,
            LoopKind::Filter | LoopKind::SortBy => Type::list_of(element),
            LoopKind::Map => Type::list_of(body),
            LoopKind::Sum | LoopKind::Reduce => body,
            // Unlike other maps, this one may have keys of any type.
            LoopKind::GroupBy => Type::Any,
        })
    }
}
