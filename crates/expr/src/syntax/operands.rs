//! Parses what operators work on: literals, names, calls, and the accessors after them.

use super::lexer::{Kind, word};
use super::parser::Parser;
use super::{Access, Accessor, Expr, Loop, LoopKind, Prefix};
use crate::builtins;
use crate::error::{Error, Result};
use crate::value::Value;

impl<'a> Parser<'a> {
    pub fn operand(&mut self) -> Result<Expr<'a>> {
        if let Some((prefix, precedence)) = Prefix::spelled(self.token().text) {
            self.advance();
            return Ok(Expr::Prefix(prefix, Box::new(self.binding(precedence)?)));
        }
        let base = self.atom()?;
        let mut accessors = Vec::new();
        while let Some(accessor) = self.accessor()? {
            accessors.push(accessor);
        }
        Ok(if accessors.is_empty() { base } else { Expr::Path(Box::new(base), accessors) })
    }

    fn atom(&mut self) -> Result<Expr<'a>> {
        match self.token().kind.clone() {
            Kind::Literal(value) => {
                self.advance();
                Ok(Expr::Literal(value))
            }
            Kind::Pointer => Ok(Expr::Pointer(&self.advance()[1..])),
            Kind::Name => self.named(),
            // `.field` is short for `#.field`.
            _ if self.at(".") => Ok(Expr::Pointer("")),
            _ if self.eat("::") => self.name().and_then(|name| self.call(name, None)),
            _ if self.eat("(") => {
                let inner = self.block()?;
                self.expect(")").map(|()| inner)
            }
            _ if self.eat("[") => self.separated("]", Self::expression).map(Expr::List),
            _ if self.eat("{") => self.separated("}", Self::entry).map(Expr::Map),
            _ => Err(self.unexpected()),
        }
    }

    fn named(&mut self) -> Result<Expr<'a>> {
        match self.advance() {
            "true" => Ok(Expr::Literal(Value::Bool(true))),
            "false" => Ok(Expr::Literal(Value::Bool(false))),
            "nil" => Ok(Expr::Literal(Value::Nil)),
            name if self.at("(") => self.call(name, None),
            name => Ok(Expr::Name(name)),
        }
    }

    /// Items up to and including `close`. A trailing comma is allowed.
    fn separated<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.at(close) {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    fn entry(&mut self) -> Result<(Expr<'a>, Expr<'a>)> {
        let key = match self.token().kind {
            Kind::Literal(Value::Text(_)) => self.atom()?,
            Kind::Literal(_) | Kind::Name => Expr::Literal(self.advance().into()),
            _ if self.at("(") => self.expression()?,
            _ => return Err(self.unexpected()),
        };
        self.expect(":")?;
        Ok((key, self.expression()?))
    }

    fn accessor(&mut self) -> Result<Option<Accessor<'a>>> {
        let optional = self.eat("?.");
        let access = if self.eat("[") {
            self.subscript()?
        } else if optional || self.eat(".") {
            self.member()?
        } else {
            return Ok(None);
        };
        Ok(Some(Accessor { optional, access }))
    }

    /// A keyword can name a field.
    fn member(&mut self) -> Result<Access<'a>> {
        if matches!(self.token().kind, Kind::Literal(_)) || word(self.token().text).is_empty() {
            return Err(self.unexpected());
        }
        let name = self.advance();
        Ok(if self.eat("(") {
            Access::Method(name, self.separated(")", Self::expression)?)
        } else {
            Access::Field(name.into())
        })
    }

    fn subscript(&mut self) -> Result<Access<'a>> {
        let from = if self.at(":") { None } else { Some(self.expression()?) };
        let access = match from {
            Some(index) if !self.at(":") => Access::Index(index),
            from => {
                self.expect(":")?;
                Access::Slice(from, if self.at("]") { None } else { Some(self.expression()?) })
            }
        };
        self.expect("]").map(|()| access)
    }

    /// `piped` is the left side of `|`, which becomes the first argument.
    pub fn call(&mut self, name: &'a str, piped: Option<Expr<'a>>) -> Result<Expr<'a>> {
        let loop_kind = LoopKind::named(name);
        let mut position = usize::from(piped.is_some());
        self.expect("(")?;
        let written = self.separated(")", |parser| {
            position += 1;
            let is_body = loop_kind.is_some() && position == 2;
            if is_body && parser.at("{") { parser.braced_block() } else { parser.expression() }
        })?;
        let arguments = piped.into_iter().chain(written).collect();
        match (loop_kind, builtins::function(name)) {
            (Some(kind), _) => loop_call(name, kind, arguments),
            (None, Some(builtin)) => Ok(Expr::Call(builtin, arguments)),
            (None, None) => Err(Error::Type(format!("unknown function {name}"))),
        }
    }
}

fn loop_call<'a>(name: &'a str, kind: LoopKind, arguments: Vec<Expr<'a>>) -> Result<Expr<'a>> {
    let allowed = match kind {
        LoopKind::Count | LoopKind::Sum => 1..=2,
        LoopKind::SortBy | LoopKind::Reduce => 2..=3,
        _ => 2..=2,
    };
    builtins::check_count(name, allowed, arguments.len())?;
    let mut arguments = arguments.into_iter();
    let mut next = || arguments.next().unwrap_or(Expr::Pointer(""));
    let (list, body) = (next(), next());
    Ok(Expr::Loop(Box::new(Loop { name, kind, list, body, extra: arguments.next() })))
}
