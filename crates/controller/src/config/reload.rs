//! Puts the settings in force, and again whenever the file changes.
//!
//! The file is read by its path every second. That sees the kubelet's swap of a ConfigMap's symlinks, an editor's
//! rename and a plain write alike.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rollweir_plugin_host::{Host, ProcessConfig};
use tokio::sync::watch;
use tokio::time::sleep;

use super::{Settings, Source};
use crate::metrics::Metrics;

const POLL: Duration = Duration::from_secs(1);

/// A change counts once it has stood this long, so that a half-written file is not taken for the new one.
const STEADY: Duration = Duration::from_millis(250);

/// Returns the settings in force, which start as `settings`.
pub fn follow(source: Source, settings: Settings, host: Host, metrics: Metrics) -> watch::Receiver<Arc<Settings>> {
    source.warn_if_starved(settings.budget);
    if settings.process != ProcessConfig::default() {
        settings.process.priority.apply();
    }
    let (in_force, receiver) = watch::channel(Arc::new(settings));
    if source.flags.file.is_some() {
        tokio::spawn(Reloader { source, in_force, host, metrics }.run());
    }
    receiver
}

struct Reloader {
    source: Source,
    in_force: watch::Sender<Arc<Settings>>,
    host: Host,
    metrics: Metrics,
}

type Contents = Result<Vec<u8>, io::ErrorKind>;

impl Reloader {
    async fn run(self) {
        // A file that starts empty has not been emptied. Any other is read again, as it may have changed already.
        let mut seen = self.read().ok().filter(|bytes| bytes.trim_ascii().is_empty()).map(Ok);
        loop {
            sleep(POLL).await;
            let contents = self.read();
            if seen.as_ref() == Some(&contents) {
                continue;
            }
            sleep(STEADY).await;
            if contents == self.read() {
                self.reload(contents.clone());
                seen = Some(contents);
            }
        }
    }

    fn read(&self) -> Contents {
        self.source.read().map_err(|error| error.kind())
    }

    fn reload(&self, contents: Contents) {
        let resolved = self.source.resolve_change(contents.map_err(io::Error::from));
        self.metrics.config_read(resolved.as_ref().err().map(ToString::to_string));
        match resolved {
            Ok(settings) if settings == **self.in_force.borrow() => {}
            Ok(settings) => self.apply(settings),
            Err(error) => tracing::error!("the new config is refused, and the old one stays in force: {error}"),
        }
    }

    fn apply(&self, settings: Settings) {
        if settings.process != self.in_force.borrow().process {
            settings.process.priority.apply();
        }
        self.source.warn_if_starved(settings.budget);
        self.host.reconfigure(settings.budget, settings.plugins.clone());
        tracing::info!(qps = settings.budget.qps, burst = settings.budget.burst, "the new config is in force");
        self.in_force.send_replace(Arc::new(settings));
    }
}
