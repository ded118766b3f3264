//! Compiles proto/ with protox, so that building needs no `protoc`.

const ROOT: &str = "../../proto";
const FILES: [&str; 2] = ["rollweir/plugin/v1/session.proto", "rollweir/plugin/v1/traffic.proto"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={ROOT}/rollweir");
    tonic_prost_build::configure().compile_fds(protox::compile(FILES, [ROOT])?)?;
    Ok(())
}
