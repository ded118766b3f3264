//! End-to-end tests: real binaries against one shared sandbox, a module per topic.

mod analysis;
mod argo_plugins;
mod bench;
mod budget;
mod conformance;
mod dashboard;
mod hostile;
mod ingress;
mod kubectl;
mod notifications;
mod operations;
mod quantities;
mod rollouts;
mod routers;
mod sandbox;
