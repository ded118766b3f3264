//! Rounding, statistics and bit operations.

use std::cmp::Ordering;

use super::collections::leaves;
use super::{Builtin, LIKE_FIRST, Parameter as P, Returns, builtin};
use crate::error::{Error, Result};
use crate::eval::operators::order;
use crate::syntax::Operator;
use crate::value::{Type, Value};

const TWO_INTS: &[P] = &[P::Int, P::Int];

const STATISTIC: Returns = Returns::Derived(|types| {
    Ok(match types {
        _ if !types.iter().all(Type::is_number) => Type::Any,
        _ if types.contains(&Type::Float) => Type::Float,
        _ => Type::Int,
    })
});

pub const FUNCTIONS: &[Builtin] = &[
    builtin("isNaN", &[P::Number], Returns::Bool, |args, _| Ok(Value::Bool(float(&args[0])?.is_nan()))),
    builtin("isInf", &[P::Number], Returns::Bool, |args, _| Ok(Value::Bool(float(&args[0])?.is_infinite()))),
    builtin("abs", &[P::Number], LIKE_FIRST, |args, _| match &args[0] {
        Value::Int(int) => Ok(Value::Int(int.wrapping_abs())),
        other => Ok(Value::Float(other.number()?.abs())),
    }),
    builtin("ceil", &[P::Number], Returns::Float, |args, _| Ok(Value::Float(args[0].number()?.ceil()))),
    builtin("floor", &[P::Number], Returns::Float, |args, _| Ok(Value::Float(args[0].number()?.floor()))),
    builtin("round", &[P::Number], Returns::Float, |args, _| Ok(Value::Float(args[0].number()?.round()))),
    builtin("max", &[P::Numbers], STATISTIC, |args, _| extreme(args, Ordering::Greater)).last_repeated(),
    builtin("min", &[P::Numbers], STATISTIC, |args, _| extreme(args, Ordering::Less)).last_repeated(),
    builtin("mean", &[P::Numbers], STATISTIC, |args, _| mean(leaves(args))).last_repeated(),
    builtin("median", &[P::Numbers], STATISTIC, |args, context| {
        context.meter.allocate(args.iter().map(Value::weight).sum())?;
        median(args)
    })
    .last_repeated(),
    builtin("bitand", TWO_INTS, Returns::Int, |args, _| Ok(Value::Int(int(&args[0])? & int(&args[1])?))),
    builtin("bitor", TWO_INTS, Returns::Int, |args, _| Ok(Value::Int(int(&args[0])? | int(&args[1])?))),
    builtin("bitxor", TWO_INTS, Returns::Int, |args, _| Ok(Value::Int(int(&args[0])? ^ int(&args[1])?))),
    builtin("bitnand", TWO_INTS, Returns::Int, |args, _| Ok(Value::Int(int(&args[0])? & !int(&args[1])?))),
    builtin("bitnot", &[P::Int], Returns::Int, |args, _| Ok(Value::Int(!int(&args[0])?))),
    builtin("bitshl", TWO_INTS, Returns::Int, |args, _| shift(args, i64::unbounded_shl)),
    builtin("bitshr", TWO_INTS, Returns::Int, |args, _| shift(args, i64::unbounded_shr)),
    builtin("bitushr", TWO_INTS, Returns::Int, |args, _| {
        shift(args, |bits, by| (bits as u64).unbounded_shr(by) as i64)
    }),
];

fn float(value: &Value) -> Result<f64> {
    if let Value::Float(float) = value { Ok(*float) } else { Err(value.is_not("a float")) }
}

pub fn int(value: &Value) -> Result<i64> {
    if let Value::Int(int) = value { Ok(*int) } else { Err(value.is_not("an int")) }
}

/// Nil for no numbers. A NaN is the answer only if it comes first.
fn extreme(args: &[Value], wanted: Ordering) -> Result<Value> {
    if let [only] = args
        && only.depth() == 0
    {
        return Ok(only.clone());
    }
    let mut best = &Value::Nil;
    for candidate in leaves(args) {
        candidate.number()?;
        if best.is_nil() || order(Operator::Less, candidate, best)? == Some(wanted) {
            best = candidate;
        }
    }
    Ok(best.clone())
}

/// Zero for no numbers.
fn mean<'a>(mut numbers: impl Iterator<Item = &'a Value>) -> Result<Value> {
    let (total, count) = numbers
        .try_fold((0.0, 0.0), |(total, count), number| Ok::<_, Error>((total + number.number()?, count + 1.0)))?;
    Ok(Value::Float(total / f64::max(count, 1.0)))
}

/// Zero for no numbers. NaN sorts first.
fn median(args: &[Value]) -> Result<Value> {
    let mut numbers = leaves(args).map(Value::number).collect::<Result<Vec<_>>>()?;
    numbers.sort_by(|left, right| right.is_nan().cmp(&left.is_nan()).then(left.total_cmp(right)));
    let middle = numbers.len() / 2;
    Ok(Value::Float(match numbers.len() {
        0 => 0.0,
        odd if odd % 2 == 1 => numbers[middle],
        _ => numbers[middle - 1].midpoint(numbers[middle]),
    }))
}

fn shift(args: &[Value], apply: fn(i64, u32) -> i64) -> Result<Value> {
    let count = u32::try_from(int(&args[1])?.min(64)).map_err(|_| Error::Value("negative shift count".to_owned()))?;
    Ok(Value::Int(apply(int(&args[0])?, count)))
}
