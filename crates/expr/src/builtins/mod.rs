//! Functions and methods, each declared once with its signature, its cost and its work.

mod collections;
mod conversions;
mod numbers;
mod strings;
mod time;

use std::ops::RangeInclusive;

use crate::error::{Error, Result};
use crate::eval::Context;
use crate::value::{Type, Value};
pub use collections::{element_type, sort_by_key};
pub use time::{TIME_PACKAGE, named_zone, of_time_package};

/// Is given as many arguments as the signature allows, but of types that it must still check.
type Run = fn(&[Value], &mut Context) -> Result<Value>;

pub struct Builtin {
    name: &'static str,
    parameters: &'static [Parameter],
    counts: RangeInclusive<usize>,
    returns: Returns,
    /// Whether it reads its arguments whole, and so pays for their size.
    walks_arguments: bool,
    run: Run,
}

#[derive(Clone, Copy)]
enum Parameter {
    Any,
    Int,
    Number,
    /// A number or a string.
    Numeric,
    /// A number or an array of them.
    Numbers,
    Text,
    List,
    Map,
    /// A string, an array or a map.
    Sized,
    Time,
    Duration,
    Zone,
}

enum Returns {
    Any,
    Bool,
    Int,
    Float,
    Text,
    List,
    Time,
    Duration,
    Derived(fn(&[Type]) -> Result<Type>),
}

const LIKE_FIRST: Returns = Returns::Derived(|types| Ok(types[0].clone()));

const fn builtin(name: &'static str, parameters: &'static [Parameter], returns: Returns, run: Run) -> Builtin {
    Builtin { name, parameters, counts: parameters.len()..=parameters.len(), returns, walks_arguments: true, run }
}

pub fn function(name: &str) -> Option<&'static Builtin> {
    let tables =
        [conversions::FUNCTIONS, numbers::FUNCTIONS, strings::FUNCTIONS, collections::FUNCTIONS, time::FUNCTIONS];
    tables.into_iter().flatten().find(|builtin| builtin.name == name)
}

/// A method takes its receiver as its first argument.
pub fn method(receiver: &Type, name: &str) -> Result<&'static Builtin> {
    let table = match receiver {
        Type::Time => time::TIME_METHODS,
        Type::Duration => time::DURATION_METHODS,
        Type::Named | Type::Zone => time::NAME_METHODS,
        _ => &[],
    };
    let found = table.iter().find(|method| method.name == name);
    found.ok_or_else(|| Error::Type(format!("type {receiver} has no method {name}")))
}

pub fn check_count(name: &str, allowed: RangeInclusive<usize>, count: usize) -> Result<()> {
    if allowed.contains(&count) {
        return Ok(());
    }
    let fault = if count < *allowed.start() { "not enough" } else { "too many" };
    Err(Error::Type(format!("{fault} arguments to call {name}")))
}

impl Builtin {
    const fn last_optional(mut self, count: usize) -> Self {
        self.counts = self.parameters.len() - count..=self.parameters.len();
        self
    }

    const fn last_repeated(mut self) -> Self {
        self.counts = self.parameters.len()..=usize::MAX;
        self
    }

    const fn constant_cost(mut self) -> Self {
        self.walks_arguments = false;
        self
    }

    pub fn result_type(&self, arguments: &[Type]) -> Result<Type> {
        check_count(self.name, self.counts.clone(), arguments.len())?;
        let parameters = self.parameters.iter().chain(self.parameters.last().into_iter().cycle());
        if let Some((_, argument)) = parameters.zip(arguments).find(|(parameter, argument)| !parameter.takes(argument))
        {
            return Err(Error::Type(format!("invalid argument for {} (type {argument})", self.name)));
        }
        Ok(match self.returns {
            Returns::Any => Type::Any,
            Returns::Bool => Type::Bool,
            Returns::Int => Type::Int,
            Returns::Float => Type::Float,
            Returns::Text => Type::Text,
            Returns::List => Type::list_of(Type::Any),
            Returns::Time => Type::Time,
            Returns::Duration => Type::Duration,
            Returns::Derived(derive) => derive(arguments)?,
        })
    }

    pub fn call(&self, arguments: &[Value], context: &mut Context) -> Result<Value> {
        // A method of a value whose type was not known has not been checked.
        check_count(self.name, self.counts.clone(), arguments.len())?;
        if self.walks_arguments {
            arguments.iter().try_for_each(|argument| context.meter.spend(argument.weight()))?;
        }
        let value = (self.run)(arguments, context).map_err(|error| match error {
            Error::Type(message) => Error::Type(format!("{}: {message}", self.name)),
            Error::Value(message) => Error::Value(format!("{}: {message}", self.name)),
            other => other,
        })?;
        // Those that can outgrow their arguments have also paid beforehand.
        match &value {
            Value::Text(text) if self.walks_arguments => context.meter.allocate_text(text.len())?,
            Value::List(list) if self.walks_arguments => context.meter.allocate(list.items.len() + 1)?,
            Value::Map(map) if self.walks_arguments => context.meter.allocate(2 * map.items.len())?,
            _ => {}
        }
        Ok(value)
    }
}

impl Parameter {
    fn takes(self, argument: &Type) -> bool {
        matches!(
            (self, argument),
            (Self::Any, _)
                | (_, Type::Any)
                | (Self::Int, Type::Int)
                | (Self::Number | Self::Numeric | Self::Numbers, Type::Int | Type::Float)
                | (Self::Numeric, Type::Duration | Type::Named)
                | (Self::Text | Self::Numeric | Self::Sized, Type::Text)
                | (Self::List | Self::Numbers | Self::Sized, Type::List(_))
                | (Self::Map | Self::Sized, Type::Map)
                | (Self::Time, Type::Time)
                | (Self::Duration, Type::Duration)
                | (Self::Zone, Type::Zone)
        )
    }
}
