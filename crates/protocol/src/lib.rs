//! The plugin contract, generated from proto/.
