//! The types that each operator takes and gives.

use crate::error::{Error, Result};
use crate::syntax::{Operator, Prefix};
use crate::value::Type::{self, Any, Bool, Duration, Float, Int, List, Map, Nil, Text, Time};

pub fn prefix(prefix: Prefix, operand: Type) -> Result<Type> {
    match (prefix, operand) {
        (Prefix::Not, Bool | Any) => Ok(Bool),
        (Prefix::Not, other) => Err(Error::Type(format!("invalid operation: not (mismatched type {other})"))),
        (_, number @ (Int | Float | Any)) => Ok(number),
        (_, other) => Err(Error::Type(format!("invalid operation: sign (mismatched type {other})"))),
    }
}

pub fn binary(operator: Operator, left: &Type, right: &Type) -> Result<Type> {
    let both = |expected: Type| left.may_be(&expected) && right.may_be(&expected);
    let numbers = [left, right].iter().all(|operand| matches!(operand, Int | Float | Any));
    let result = match operator {
        Operator::Or | Operator::And => both(Bool).then_some(Bool),
        Operator::Equal | Operator::NotEqual => comparable(left, right).then_some(Bool),
        Operator::Less | Operator::LessOrEqual | Operator::Greater | Operator::GreaterOrEqual => {
            (numbers || both(Text) || both(Time) || both(Duration)).then_some(Bool)
        }
        Operator::In => may_hold(right, left).then_some(Bool),
        Operator::Matches | Operator::Contains | Operator::StartsWith | Operator::EndsWith => {
            both(Text).then_some(Bool)
        }
        Operator::Range => both(Int).then(|| Type::list_of(Int)),
        Operator::Remainder => both(Int).then_some(Int),
        Operator::Divide | Operator::Power => numbers.then_some(Float),
        Operator::Add | Operator::Subtract | Operator::Multiply => arithmetic(operator, left, right),
        Operator::Coalesce => Some(left.clone().or(right.clone())),
    };
    result.ok_or_else(|| Error::Type(format!("invalid operation: {operator} (mismatched types {left} and {right})")))
}

fn comparable(left: &Type, right: &Type) -> bool {
    matches!((left, right), (Any | Nil, _) | (_, Any | Nil))
        || (left.is_number() && right.is_number())
        || left.may_be(right)
}

fn may_hold(collection: &Type, item: &Type) -> bool {
    match collection {
        Any => true,
        Map => item.may_be(&Text),
        List(element) => comparable(item, element),
        _ => false,
    }
}

fn arithmetic(operator: Operator, left: &Type, right: &Type) -> Option<Type> {
    use Operator::{Add, Multiply, Subtract};
    match (operator, left, right) {
        (_, Int, Int) => Some(Int),
        (_, Int | Float, Int | Float) => Some(Float),
        (Add, Text, Text) => Some(Text),
        (Add | Subtract, Time, Duration) | (Add, Duration, Time) => Some(Time),
        (_, Duration, Duration) | (Subtract, Time, Time) => Some(Duration),
        (Multiply, Int | Float, Duration) | (Multiply, Duration, Int | Float) => Some(Duration),
        (_, Any, other) | (_, other, Any) => {
            matches!((operator, other), (_, Any | Int | Float | Duration) | (Add | Subtract, Time) | (Add, Text))
                .then_some(Any)
        }
        _ => None,
    }
}
