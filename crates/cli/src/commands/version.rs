//! `version`: this program's version. It asks no cluster.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::output::Printer;

#[derive(Args)]
pub struct Version {
    /// Leave out the platform
    #[arg(long)]
    short: bool,
}

impl Version {
    pub fn print(self, printer: &Printer) -> Result<()> {
        let (program, version) = (env!("CARGO_PKG_NAME"), concat!("v", env!("CARGO_PKG_VERSION")));
        let platform = format!("{}/{}", std::env::consts::OS, std::env::consts::ARCH);
        let more = if self.short { String::new() } else { format!("  Platform: {platform}\n") };
        printer.show(&json!({"version": version, "platform": platform}), || format!("{program}: {version}\n{more}"))
    }
}
