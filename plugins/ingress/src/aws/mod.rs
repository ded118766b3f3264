//! The little that we read of AWS's Elastic Load Balancing API. All Rollouts share the reads and their rate.

mod client;
mod elb;
mod replies;
mod shared;

pub use elb::{Balancer, Elb, Rules};
