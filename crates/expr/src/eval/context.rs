//! What operators and built-ins can reach besides their operands.

use std::collections::HashMap;

use jiff::Timestamp;

use super::pattern::{self, Pattern};
use crate::error::Result;
use crate::limits::Meter;
use crate::value::Value;

/// The price of compiling a pattern, which allows an expression a hundred different ones.
const STEPS_PER_PATTERN: usize = 100_000;

pub struct Context {
    pub result: Option<Value>,
    pub now: Timestamp,
    pub meter: Meter,
    patterns: HashMap<String, Pattern>,
}

impl Context {
    pub fn new(result: Option<Value>, now: Timestamp) -> Self {
        Self { result, now, meter: Meter::default(), patterns: HashMap::new() }
    }

    pub fn pattern(&mut self, source: &str) -> Result<&Pattern> {
        if !self.patterns.contains_key(source) {
            self.meter.spend(STEPS_PER_PATTERN)?;
            self.meter.allocate(source.len().saturating_mul(10))?;
            self.patterns.insert(source.to_owned(), pattern::compile(source)?);
        }
        Ok(&self.patterns[source])
    }
}
