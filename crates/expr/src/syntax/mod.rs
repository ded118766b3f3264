//! The tree that an expression is parsed into.
//!
//! Runs of operators and of accessors are flat lists, so the tree is only as deep as the source is nested.

mod lexer;
mod literal;
mod operands;
mod operator;
mod parser;

use crate::builtins::Builtin;
use crate::value::Value;
pub use operator::{Operator, Prefix};
pub use parser::parse;

pub enum Expr<'a> {
    Literal(Value),
    Name(&'a str),
    /// `#`, `#index` or `#acc`, without the `#`.
    Pointer(&'a str),
    List(Vec<Expr<'a>>),
    Map(Vec<(Expr<'a>, Expr<'a>)>),
    Prefix(Prefix, Box<Expr<'a>>),
    /// An operand, and the operations applied to it from left to right.
    Chain(Box<Expr<'a>>, Vec<Link<'a>>),
    Path(Box<Expr<'a>>, Vec<Accessor<'a>>),
    /// Without `then`, this is `condition ?: otherwise`.
    If {
        condition: Box<Expr<'a>>,
        then: Option<Box<Expr<'a>>>,
        otherwise: Box<Expr<'a>>,
    },
    /// Statements separated by `;`, each with the variable that it declares. The last gives the value.
    Block(Vec<(Option<&'a str>, Expr<'a>)>),
    Call(&'static Builtin, Vec<Expr<'a>>),
    Loop(Box<Loop<'a>>),
}

pub enum Link<'a> {
    Binary {
        operator: Operator,
        negated: bool,
        right: Expr<'a>,
    },
    /// `< b <= c`, where each operand is compared with the one before it.
    Comparisons(Vec<(Operator, Expr<'a>)>),
}

pub struct Accessor<'a> {
    /// Written with `?.`.
    pub optional: bool,
    pub access: Access<'a>,
}

pub enum Access<'a> {
    Field(Value),
    Method(&'a str, Vec<Expr<'a>>),
    Index(Expr<'a>),
    Slice(Option<Expr<'a>>, Option<Expr<'a>>),
}

/// A built-in that evaluates `body` for each element of `list`.
pub struct Loop<'a> {
    pub name: &'a str,
    pub kind: LoopKind,
    pub list: Expr<'a>,
    pub body: Expr<'a>,
    /// The order of `sortBy`, or the first value of `reduce`.
    pub extra: Option<Expr<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoopKind {
    All,
    Any,
    None,
    One,
    Count,
    Filter,
    Find { last: bool, index: bool },
    Map,
    Sum,
    GroupBy,
    SortBy,
    Reduce,
}

impl LoopKind {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "all" => Self::All,
            "any" => Self::Any,
            "none" => Self::None,
            "one" => Self::One,
            "count" => Self::Count,
            "filter" => Self::Filter,
            "find" => Self::Find { last: false, index: false },
            "findIndex" => Self::Find { last: false, index: true },
            "findLast" => Self::Find { last: true, index: false },
            "findLastIndex" => Self::Find { last: true, index: true },
            "map" => Self::Map,
            "sum" => Self::Sum,
            "groupBy" => Self::GroupBy,
            "sortBy" => Self::SortBy,
            "reduce" => Self::Reduce,
            _ => return None,
        })
    }
}
