//! The expression language of analysis conditions.
