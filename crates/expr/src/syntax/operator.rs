//! The operators, their spellings and how tightly they bind.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Prefix {
    Not,
    Minus,
    Plus,
}

impl Prefix {
    /// The operator with this spelling, and its precedence.
    pub fn spelled(symbol: &str) -> Option<(Self, u8)> {
        match symbol {
            "!" | "not" => Some((Self::Not, 6)),
            "-" => Some((Self::Minus, 8)),
            "+" => Some((Self::Plus, 8)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    Matches,
    Contains,
    StartsWith,
    EndsWith,
    Range,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Coalesce,
}

const SPELLINGS: [(&str, Operator, u8); 24] = [
    ("||", Operator::Or, 1),
    ("or", Operator::Or, 1),
    ("&&", Operator::And, 2),
    ("and", Operator::And, 2),
    ("==", Operator::Equal, 3),
    ("!=", Operator::NotEqual, 3),
    ("<", Operator::Less, 3),
    ("<=", Operator::LessOrEqual, 3),
    (">", Operator::Greater, 3),
    (">=", Operator::GreaterOrEqual, 3),
    ("in", Operator::In, 3),
    ("matches", Operator::Matches, 3),
    ("contains", Operator::Contains, 3),
    ("startsWith", Operator::StartsWith, 3),
    ("endsWith", Operator::EndsWith, 3),
    ("..", Operator::Range, 4),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("*", Operator::Multiply, 7),
    ("/", Operator::Divide, 7),
    ("%", Operator::Remainder, 7),
    ("**", Operator::Power, 9),
    ("^", Operator::Power, 9),
    ("??", Operator::Coalesce, 10),
];

impl Operator {
    /// The operator with this spelling, and its precedence.
    pub fn spelled(symbol: &str) -> Option<(Self, u8)> {
        SPELLINGS.iter().find(|entry| entry.0 == symbol).map(|entry| (entry.1, entry.2))
    }

    pub fn is_ordering(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual)
    }

    pub fn is_textual(self) -> bool {
        matches!(self, Self::Matches | Self::Contains | Self::StartsWith | Self::EndsWith)
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(SPELLINGS.iter().find(|entry| entry.1 == *self).map_or("", |entry| entry.0))
    }
}
