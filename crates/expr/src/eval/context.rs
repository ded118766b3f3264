//! What operators and built-ins can reach besides their operands.

use std::collections::HashMap;
use std::rc::Rc;

use jiff::Timestamp;

use crate::error::Result;
use crate::limits::Meter;
use crate::pattern::Pattern;
use crate::value::Value;

pub struct Context {
    pub result: Option<Value>,
    /// Variables other than `result`.
    pub named: Vec<(&'static str, Value)>,
    pub now: Timestamp,
    pub meter: Meter,
    patterns: HashMap<String, Rc<Pattern>>,
}

impl Context {
    pub fn new(result: Option<Value>, now: Timestamp, meter: Meter) -> Self {
        Self { result, named: Vec::new(), now, meter, patterns: HashMap::new() }
    }

    pub fn pattern(&mut self, source: &str) -> Result<Rc<Pattern>> {
        if !self.patterns.contains_key(source) {
            self.patterns.insert(source.to_owned(), Rc::new(Pattern::compile(source, &mut self.meter)?));
        }
        Ok(self.patterns[source].clone())
    }
}
