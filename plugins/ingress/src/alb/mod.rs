//! The AWS Load Balancer Controller: actions in an Ingress's annotations, and AWS's word that they are in force.
//!
//! ```text
//! router ──→ editor: config, action, header, mark ──→ the Ingress
//!    └─────→ inquiries ──→ inspector: weights, targets ──→ AWS
//! ```

mod action;
mod config;
mod editor;
mod header;
mod inquiries;
mod inspector;
mod mark;
mod question;
mod router;
mod targets;
mod weights;

#[cfg(test)]
pub use editor::Alb;
pub use router::VerifiedAlb;
