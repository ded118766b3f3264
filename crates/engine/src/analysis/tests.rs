//! Runs on a fake clock.
