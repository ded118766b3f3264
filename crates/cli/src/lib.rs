//! The kubectl plugin for Rollweir.
