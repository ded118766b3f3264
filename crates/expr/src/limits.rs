//! The limits of size, depth and work, which bound an evaluation's stack, time and memory.

use crate::error::{Error, Result};

pub const MAX_SOURCE_BYTES: usize = 65_536;
pub const MAX_NESTING: usize = 64;
pub const MAX_VALUE_DEPTH: usize = 200;
pub const MAX_STEPS: usize = 10_000_000;
/// The memory of `result`, as values.
pub const MAX_RESULT_BYTES: usize = 36 << 20;

/// Text counts as one element per this many bytes, the size of a value.
pub const BYTES_PER_ELEMENT: usize = 16;
/// Making an element costs more than reading one, so the step limit also caps memory at a million elements.
const STEPS_PER_NEW_ELEMENT: usize = 10;

/// Counts the steps of one evaluation.
#[derive(Clone)]
pub struct Meter {
    left: usize,
    /// The elements that were unpacked from a large result, and may still be in memory.
    unpacked: usize,
}

impl Meter {
    pub const FULL: Self = Self::of(MAX_STEPS);
    /// Some milliseconds of work, and enough for nearly every condition.
    pub const QUICK: Self = Self::of(400_000);

    pub const fn of(steps: usize) -> Self {
        Self { left: steps, unpacked: 0 }
    }

    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.left = self.left.checked_sub(steps).ok_or(Error::TooMuchWork)?;
        Ok(())
    }

    pub fn scan(&mut self, bytes: usize) -> Result<()> {
        self.spend(bytes / BYTES_PER_ELEMENT)
    }

    pub fn read_text(&mut self, text: &str) -> Result<()> {
        self.scan(text.len())
    }

    /// Pays for elements that are about to be made.
    pub fn allocate(&mut self, elements: usize) -> Result<()> {
        self.spend(elements.saturating_mul(STEPS_PER_NEW_ELEMENT))
    }

    pub(crate) fn unpack(&mut self, bytes: usize) -> Result<()> {
        self.allocate(bytes / BYTES_PER_ELEMENT).map(|()| self.unpacked += bytes / BYTES_PER_ELEMENT)
    }

    pub(crate) fn unpacked(&self) -> usize {
        self.unpacked
    }

    /// All that was unpacked since `earlier` has been dropped, and so has cost no more than reading it.
    pub(crate) fn drop_unpacked_since(&mut self, earlier: usize) {
        self.left += (self.unpacked - earlier) * (STEPS_PER_NEW_ELEMENT - 1);
        self.unpacked = earlier;
    }

    pub fn allocate_text(&mut self, bytes: usize) -> Result<()> {
        self.allocate(bytes.div_ceil(BYTES_PER_ELEMENT))
    }
}
