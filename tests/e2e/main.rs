//! End-to-end tests: real binaries against one shared sandbox, a module per topic.

mod sandbox;
