//! The bridge: to the controller it is a plugin like any other, and to one of Argo's plugins it is Argo.
//!
//! ```text
//! controller ─ gRPC ─▶ traffic, metric, step ─▶ rpc (gob over yamux) ─▶ Argo's plugin
//!                      keeper: download, spawn, watch, start again  ─┘
//! ```

mod bridge;
mod brief;
mod download;
mod gob;
mod keeper;
mod metric;
mod process;
mod rpc;
mod step;
mod traffic;

use rollweir_plugin_sdk::{Bundle, Router};

fn main() -> std::process::ExitCode {
    let bundle = Bundle::new(traffic::Traffic::NAME, traffic::Traffic::VERSION).with_router::<traffic::Traffic>();
    rollweir_plugin_sdk::run_bundle(bundle.with_metric::<metric::Metric>().with_step::<step::Steps>())
}
