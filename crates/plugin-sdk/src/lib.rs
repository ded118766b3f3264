//! All that a traffic plugin in Rust needs.
