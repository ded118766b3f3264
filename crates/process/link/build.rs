//! The build script of the programs that always run: the controller and its two default plugins.

use std::env;

fn main() {
    let layout = concat!(env!("CARGO_MANIFEST_DIR"), "/../../crates/process/link/layout.ld");
    println!("cargo::rerun-if-changed={layout}");
    let is = |name, value| env::var(name).is_ok_and(|it| it == value);
    if is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux") {
        println!("cargo::rustc-link-arg-bins=-T{layout}");
    }
}
