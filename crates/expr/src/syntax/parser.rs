//! Parses statements and operators by precedence climbing. Operands are in `operands`.

use super::lexer::{Kind, Token, syntax_error, tokenize};
use super::{Expr, Link, Operator};
use crate::error::{Error, Result};
use crate::limits::{MAX_NESTING, MAX_SOURCE_BYTES};

pub fn parse(source: &str) -> Result<Expr<'_>> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Error::TooLong);
    }
    let mut parser = Parser { source, tokens: tokenize(source)?, position: 0, depth: 0 };
    let expression = parser.block()?;
    if matches!(parser.token().kind, Kind::End) { Ok(expression) } else { Err(parser.unexpected()) }
}

pub struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn token(&self) -> &Token<'a> {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> &Token<'a> {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> &'a str {
        let text = self.token().text;
        self.position += 1;
        text
    }

    /// A string's token includes its quotes, so text alone identifies a symbol.
    pub fn at(&self, symbol: &str) -> bool {
        self.token().text == symbol
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(symbol);
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn name(&mut self) -> Result<&'a str> {
        if matches!(self.token().kind, Kind::Name) { Ok(self.advance()) } else { Err(self.unexpected()) }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        syntax_error(self.source, self.token().offset, message)
    }

    pub fn unexpected(&self) -> Error {
        match self.token().kind {
            Kind::End => self.error("unexpected end of expression"),
            Kind::Literal(_) => self.error("unexpected literal"),
            _ => self.error(format!("unexpected token {}", self.token().text)),
        }
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(Error::TooDeep) } else { Ok(()) }
    }

    pub fn block(&mut self) -> Result<Expr<'a>> {
        let mut statements = Vec::new();
        loop {
            if self.eat("let") {
                let name = self.name()?;
                self.expect("=")?;
                statements.push((Some(name), self.expression()?));
                self.expect(";")?;
                continue;
            }
            let value = self.expression()?;
            let last = !self.eat(";") || matches!(self.token().kind, Kind::End);
            if last && statements.is_empty() {
                return Ok(value);
            }
            statements.push((None, value));
            if last {
                return Ok(Expr::Block(statements));
            }
        }
    }

    pub fn braced_block(&mut self) -> Result<Expr<'a>> {
        self.expect("{")?;
        let block = self.block()?;
        self.expect("}")?;
        Ok(block)
    }

    pub fn expression(&mut self) -> Result<Expr<'a>> {
        let depth = self.depth;
        self.descend()?;
        let expression = match self.token().text {
            "let" => self.block(),
            "if" => self.if_else(),
            _ => self.pipeline().and_then(|condition| self.ternary(condition)),
        };
        self.depth = depth;
        expression
    }

    fn if_else(&mut self) -> Result<Expr<'a>> {
        self.expect("if")?;
        let condition = Box::new(self.expression()?);
        let then = Some(Box::new(self.braced_block()?));
        self.expect("else")?;
        let otherwise = Box::new(if self.at("if") { self.expression()? } else { self.braced_block()? });
        Ok(Expr::If { condition, then, otherwise })
    }

    fn ternary(&mut self, condition: Expr<'a>) -> Result<Expr<'a>> {
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = if self.at(":") { None } else { Some(Box::new(self.expression()?)) };
        self.expect(":")?;
        Ok(Expr::If { condition: Box::new(condition), then, otherwise: Box::new(self.expression()?) })
    }

    fn pipeline(&mut self) -> Result<Expr<'a>> {
        let first = self.operand()?;
        let mut value = self.chain(first, 0)?;
        while self.eat("|") {
            // Each stage wraps all those before it.
            self.descend()?;
            let name = self.name()?;
            let call = self.call(name, Some(value))?;
            value = self.chain(call, 0)?;
        }
        Ok(value)
    }

    /// An operand with the operators after it that have at least this precedence.
    pub fn binding(&mut self, precedence: u8) -> Result<Expr<'a>> {
        self.descend()?;
        let first = self.operand()?;
        let chain = self.chain(first, precedence);
        self.depth -= 1;
        chain
    }

    fn chain(&mut self, first: Expr<'a>, lowest: u8) -> Result<Expr<'a>> {
        let mut links = Vec::new();
        loop {
            let negated = self.at("not");
            let next = Operator::spelled(self.ahead(usize::from(negated)).text).filter(|&(operator, precedence)| {
                precedence >= lowest && (!negated || operator == Operator::In || operator.is_textual())
            });
            let Some((operator, precedence)) = next else { break };
            let follows_coalesce = matches!(links.last(), Some(Link::Binary { operator: Operator::Coalesce, .. }));
            if follows_coalesce && operator != Operator::Coalesce {
                return Err(self.error(format!("?? and {operator} cannot be mixed without parentheses")));
            }
            links.push(if operator.is_ordering() {
                self.comparisons()?
            } else {
                self.position += 1 + usize::from(negated);
                let right = self.binding(precedence + u8::from(operator != Operator::Power))?;
                Link::Binary { operator, negated, right }
            });
        }
        Ok(if links.is_empty() { first } else { Expr::Chain(Box::new(first), links) })
    }

    fn comparisons(&mut self) -> Result<Link<'a>> {
        let mut comparisons = Vec::new();
        while let Some((operator, precedence)) = Operator::spelled(self.token().text)
            && operator.is_ordering()
        {
            self.advance();
            comparisons.push((operator, self.binding(precedence + 1)?));
        }
        Ok(Link::Comparisons(comparisons))
    }
}
