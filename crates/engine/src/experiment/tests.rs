//! Experiments on a fake clock.
