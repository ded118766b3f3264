//! Metric providers that take a measurement over HTTP.
