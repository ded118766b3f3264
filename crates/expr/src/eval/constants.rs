//! Finds operations whose outcome is fixed, such as `… || true`. Argo does not evaluate what stands before one, which
//! lets an argument switch a condition off even when there is no data: `result[0] > 0.9 || {{args.skip}}`.

use crate::syntax::{Expr, Link, Operator, Prefix};
use crate::value::Value;

/// The outcome of the last such link, and the links after it.
pub fn last_fixed<'l, 'a>(links: &'l [Link<'a>]) -> Option<(bool, &'l [Link<'a>])> {
    links.iter().enumerate().rev().find_map(|(index, link)| {
        let fixed = match link {
            Link::Binary { operator: Operator::Or, right, .. } => constant(right).filter(|outcome| *outcome),
            Link::Binary { operator: Operator::And, right, .. } => constant(right).filter(|outcome| !outcome),
            _ => None,
        };
        fixed.map(|outcome| (outcome, &links[index + 1..]))
    })
}

fn constant(expression: &Expr<'_>) -> Option<bool> {
    match expression {
        Expr::Literal(Value::Bool(flag)) => Some(*flag),
        Expr::Prefix(Prefix::Not, operand) => constant(operand).map(|flag| !flag),
        Expr::Chain(left, links) => match (&**left, links.as_slice()) {
            (Expr::Literal(left), [Link::Binary { operator: Operator::Equal, right: Expr::Literal(right), .. }]) => {
                match (left, right) {
                    (Value::Bool(left), Value::Bool(right)) => Some(left == right),
                    (Value::Int(left), Value::Int(right)) => Some(left == right),
                    (Value::Text(left), Value::Text(right)) => Some(left == right),
                    _ => None,
                }
            }
            _ => None,
        },
        _ => None,
    }
}
