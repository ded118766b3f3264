//! Shifts a Rollout's traffic on the routers that Argo Rollouts has built in, besides Istio.

mod alb;
mod ambassador;
mod apisix;
mod aws;
mod common;
mod ingress;
mod nginx;
mod smi;
#[cfg(test)]
mod tests;
mod traefik;

use std::process::ExitCode;

use rollweir_plugin_sdk::Bundle;
use rollweir_plugin_sdk::routes::Routes;

fn main() -> ExitCode {
    let routers = Bundle::new(common::NAME, common::VERSION)
        .with::<Routes<nginx::Nginx>>("nginx")
        .with::<alb::VerifiedAlb>("alb")
        .with::<Routes<traefik::Traefik>>("traefik")
        .with::<Routes<apisix::Apisix>>("apisix")
        .with::<Routes<ambassador::Ambassador>>("ambassador")
        .with::<Routes<smi::Smi>>("smi");
    rollweir_plugin_sdk::run_bundle(routers)
}
