//! Compiles proto/ with protox, so that building needs no `protoc`.

const ROOT: &str = "../../proto";
const FILES: [&str; 4] = ["session", "traffic", "metric", "step"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={ROOT}/rollweir");
    let files = FILES.map(|name| format!("rollweir/plugin/v1/{name}.proto"));
    tonic_prost_build::configure().compile_fds(protox::compile(files, [ROOT])?)?;
    Ok(())
}
