//! Reads what an explanation rests on, and puts it into words.

mod surroundings;
#[cfg(test)]
mod tests;
mod text;

pub use self::surroundings::read;
pub use self::text::describe;
