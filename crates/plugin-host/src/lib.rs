//! Spawns, attaches to, supervises and checks plugins.
