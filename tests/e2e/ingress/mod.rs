//! The ingress plugin on a real API server, behind a real Traefik, and against moto in place of AWS.

mod aws;
mod lifecycle;
pub mod moto;
mod process;
mod traffic;

use rollweir_tests::IngressRouter::*;
use rollweir_tests::*;

use crate::routers::{
    hasty, header_step, pause_at, plugin_requests, until_waiting_for, update_until_paused, with_managed_routes,
};
