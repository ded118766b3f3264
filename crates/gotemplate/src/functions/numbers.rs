//! Arithmetic.

use gotmpl::{Result, Value};

use super::{Function, at_least, exact, int};
use crate::arguments::{Arguments, fault, float_of, int_of};
use crate::json::list;
use crate::limits::{ELEMENT_BYTES, spend};

pub const FUNCTIONS: &[Function] = &[
    exact("int", 1, |it| int(it.int(0))),
    exact("int64", 1, |it| int(it.int(0))),
    exact("atoi", 1, |it| int(it.text(0).parse::<i64>().unwrap_or(0))),
    exact("float64", 1, |it| Ok(Value::Float(it.float(0)))),
    at_least("add", 0, |it| whole(it, i64::wrapping_add)),
    exact("add1", 1, |it| int(it.int(0).wrapping_add(1))),
    exact("sub", 2, |it| whole(it, i64::wrapping_sub)),
    at_least("mul", 1, |it| whole(it, i64::wrapping_mul)),
    exact("div", 2, |it| int(it.int(0).checked_div(it.int(1)).ok_or_else(|| fault("division by zero"))?)),
    exact("mod", 2, |it| int(it.int(0).checked_rem(it.int(1)).ok_or_else(|| fault("division by zero"))?)),
    at_least("max", 1, |it| whole(it, i64::max)),
    at_least("min", 1, |it| whole(it, i64::min)),
    at_least("addf", 0, |it| fractional(it, |left, right| left + right)),
    at_least("subf", 1, |it| fractional(it, |left, right| left - right)),
    at_least("mulf", 1, |it| fractional(it, |left, right| left * right)),
    at_least("divf", 1, |it| fractional(it, |left, right| left / right)),
    at_least("maxf", 1, |it| fractional(it, f64::max)),
    at_least("minf", 1, |it| fractional(it, f64::min)),
    exact("floor", 1, |it| Ok(Value::Float(it.float(0).floor()))),
    exact("ceil", 1, |it| Ok(Value::Float(it.float(0).ceil()))),
    exact("round", 2, |it| {
        let scale = 10_f64.powf(it.float(1));
        Ok(Value::Float((it.float(0) * scale).round() / scale))
    }),
    exact("until", 1, |it| steps(0, it.int(0), it.int(0).signum())),
    exact("untilStep", 3, |it| steps(it.int(0), it.int(1), it.int(2))),
];

fn whole(Arguments(values): Arguments, combine: fn(i64, i64) -> i64) -> Result<Value> {
    int(values.iter().map(int_of).reduce(combine).unwrap_or(0))
}

/// sprig reckons in decimals, where 0.1 and 0.2 make 0.3. Fifteen digits give the same.
fn fractional(Arguments(values): Arguments, combine: fn(f64, f64) -> f64) -> Result<Value> {
    let exact = values.iter().map(float_of).reduce(combine).unwrap_or(0.0);
    Ok(Value::Float(format!("{exact:.14e}").parse().unwrap_or(exact)))
}

fn steps(start: i64, end: i64, step: i64) -> Result<Value> {
    let next = |at: &i64| at.checked_add(step);
    let all = std::iter::successors(Some(start), next).take_while(|at| step != 0 && end.cmp(at) == step.cmp(&0));
    all.map(|at| spend(ELEMENT_BYTES).map(|()| Value::Int(at))).collect::<Result<Vec<_>>>().map(list)
}
