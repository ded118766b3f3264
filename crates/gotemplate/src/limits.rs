//! What one rendering may spend. The library gives functions no context, so the account is kept per thread.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, Instant};

use gotmpl::{Result, Value};
use jiff::Timestamp;

use crate::arguments::fault;

pub const MAX_SOURCE_BYTES: usize = 64 << 10;
pub const MAX_ELSE_IFS: usize = 64;
const MAX_OUTPUT_BYTES: usize = 256 << 10;
/// All that functions read and make, and all that is written.
const MAX_WORK_BYTES: usize = 16 << 20;
const MAX_TIME: Duration = Duration::from_secs(1);
const MAX_DEPTH: usize = 100;
/// What a value or a step costs beside its text.
pub const ELEMENT_BYTES: usize = 32;

#[derive(Clone, Copy)]
struct Account {
    left: usize,
    began: Instant,
    now: Timestamp,
}

thread_local! {
    static ACCOUNT: Cell<Account> = Cell::new(Account { left: 0, began: Instant::now(), now: Timestamp::UNIX_EPOCH });
}

pub fn begin(now: Timestamp) {
    ACCOUNT.set(Account { left: MAX_WORK_BYTES, began: Instant::now(), now });
}

/// The time that the template is to see.
pub fn now() -> Timestamp {
    ACCOUNT.get().now
}

pub fn spend(bytes: usize) -> Result<()> {
    let account = ACCOUNT.get();
    let left = account.left.checked_sub(bytes);
    let left = left.ok_or_else(|| fault(format!("it handles more than the limit of {} MiB", MAX_WORK_BYTES >> 20)))?;
    ACCOUNT.set(Account { left, ..account });
    Ok(())
}

pub fn check_time() -> Result<()> {
    let is_late = ACCOUNT.get().began.elapsed() > MAX_TIME;
    if is_late { Err(fault(format!("it takes longer than the limit of {MAX_TIME:?}"))) } else { Ok(()) }
}

/// Pays for a walk over the whole value, and gives the price.
pub fn spend_on(value: &Value) -> Result<usize> {
    let before = ACCOUNT.get().left;
    walk(value, 0).map(|()| before - ACCOUNT.get().left)
}

fn walk(value: &Value, depth: usize) -> Result<()> {
    spend(ELEMENT_BYTES + value.as_str().map_or(0, str::len))?;
    match value {
        _ if depth > MAX_DEPTH => Err(fault(format!("a value is nested more than {MAX_DEPTH} deep"))),
        Value::List(items) => items.iter().try_for_each(|item| walk(item, depth + 1)),
        Value::Map(fields) => {
            fields.iter().try_for_each(|(key, it)| spend(key.len()).and_then(|()| walk(it, depth + 1)))
        }
        _ => Ok(()),
    }
}

#[derive(Default)]
pub struct Output {
    pub text: String,
    pub refusal: Option<gotmpl::TemplateError>,
}

impl fmt::Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.refusal = spend(ELEMENT_BYTES).and_then(|()| check_time()).err();
        if self.text.len() + text.len() > MAX_OUTPUT_BYTES {
            self.refusal = Some(fault(format!("it prints more than the limit of {} KiB", MAX_OUTPUT_BYTES >> 10)));
        }
        if self.refusal.is_some() {
            return Err(fmt::Error);
        }
        self.text.push_str(text);
        Ok(())
    }
}
